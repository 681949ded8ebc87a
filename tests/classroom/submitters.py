"""A real server, and students who use its Submit page without a browser, for tests and benchmarks.

A student sends what Streamlit's front end does: the socket's messages, the upload, the click, and the
refreshes of a waiting receipt. Static files are not fetched and nothing is drawn.
"""

import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

DROPPED = (OSError, WebSocketException)


class Server:
    """On loopback, for the home folder that EVALCORE_HOME names."""

    def __init__(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url, self.process = f"http://127.0.0.1:{self.port}", None

    def start(self):
        command = [sys.executable, "-m", "streamlit", "run", "app.py", f"--server.port={self.port}"]
        self.process = psutil.Popen(
            [*command, "--server.headless=true"], cwd=Path(__file__).parents[2], stdout=subprocess.DEVNULL
        )
        while self.process.poll() is None:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.1)
        raise RuntimeError("the app did not start")

    def kill(self):
        """The server and its workers, with no chance to tidy up. Returns how many processes that was."""
        if self.process is None or self.process.poll() is not None:
            return 0
        self.process.suspend()
        family = [*self.process.children(recursive=True), self.process]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        return len(family)


class Submitter(ExitStack):
    """One tab, signed in and on the Submit page."""

    def open(self, url, code):
        self.url, self.http = url, self.enter_context(requests.Session())
        self.http.trust_env, self.page, self.session, self.refresh = False, "", "", None
        self.http.post(
            f"{url}/sign-in", {"secret": code}, allow_redirects=False, timeout=90
        ).raise_for_status()
        self.http.get(f"{url}/_stcore/health", timeout=90)
        self.xsrf = self.http.cookies["_streamlit_xsrf"]
        cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in self.http.cookies.items())}
        address = f"ws{url.removeprefix('http')}/_stcore/stream"
        options = {"origin": url, "proxy": None, "open_timeout": 90, "ping_interval": None, "max_queue": None}
        self.socket = self.enter_context(
            connect(address, subprotocols=["streamlit"], additional_headers=cookies, **options)
        )
        self._run()
        return self

    def submit(self, name, content):
        """The receipt that the page shows."""
        asked = BackMsg(
            file_urls_request={"request_id": "1", "file_names": [name], "session_id": self.session}
        )
        self.socket.send(asked.SerializeToString())
        while not (reply := self._next()).HasField("file_urls_response"):
            pass
        [urls] = reply.file_urls_response.file_urls
        files, headers = {"file": (name, content)}, {"X-Xsrftoken": self.xsrf}
        self.http.put(self.url + urls.upload_url, files=files, headers=headers, timeout=90).raise_for_status()
        info = {"name": name, "size": len(content), "file_id": urls.file_id, "file_urls": urls}
        [uploader] = [e.file_uploader.id for e in self.elements if e.HasField("file_uploader")]
        chosen = WidgetState(id=uploader, file_uploader_state_value={"uploaded_file_info": [info]})
        self._run(chosen)
        buttons = [e.button.id for e in self.elements if e.button.label == "Submit"]
        assert buttons, self.text
        self._run(chosen, WidgetState(id=buttons[0], trigger_value=True))
        found = re.search(r"Your receipt is (\w+)", self.text)
        assert found, self.text
        return found[1]

    def watch(self):
        """Stay on the page until nothing is waiting."""
        while self.refresh and re.search("in the queue|Being scored|Waiting", self.text):
            time.sleep(self.refresh.interval)
            self._run(fragment=self.refresh.fragment_id)

    @property
    def text(self):
        return "".join(element.html.body for element in self.elements if "<style>" not in element.html.body)

    def _run(self, *widgets, fragment=""):
        state = {"page_name": "submit", "page_script_hash": self.page, "widget_states": {"widgets": widgets}}
        state |= {"fragment_id": fragment, "is_auto_rerun": bool(fragment)}
        self.socket.send(BackMsg(rerun_script=state).SerializeToString())
        while True:
            message = self._next()
            match message.WhichOneof("type"):
                case "new_session":
                    self.session, self.elements = (
                        message.new_session.initialize.session_id or self.session,
                        [],
                    )
                case "navigation":
                    self.page = message.navigation.page_script_hash
                case "auto_rerun":
                    self.refresh = message.auto_rerun
                case "delta":
                    self.elements.append(message.delta.new_element)
                case "script_finished" if message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                    return

    def _next(self):
        return ForwardMsg.FromString(self.socket.recv(timeout=120))
