import socket
import subprocess
import sys
import time
from urllib.request import ProxyHandler, build_opener

import psutil


def test_the_app_starts_from_an_empty_folder_on_loopback_only(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_HEADLESS", "true")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = psutil.Popen(
        [sys.executable, "-m", "evalcore", "app", "--port", str(port)], cwd=tmp_path, stdin=subprocess.DEVNULL
    )
    try:
        deadline = time.monotonic() + 120
        while not (
            listening := [c.laddr for c in server.net_connections() if c.status == psutil.CONN_LISTEN]
        ):
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        assert set(listening) <= {("127.0.0.1", port), ("::1", port)}
        with build_opener(ProxyHandler({})).open(
            f"http://localhost:{port}/_stcore/health", timeout=120
        ) as reply:
            assert reply.read() == b"ok"
    finally:
        server.kill()
        server.wait()
    assert list(tmp_path.iterdir()) == []
