"""A small chat-completions server on loopback, for the real SDK to talk to.

`server.reply` is a function from a request's body to (status, body) or (status, body, headers). Build one
from `completion`, `failure` and `DROP`, and wrap it in `in_turn`, `refusing` or `slow`.
"""

import json
import math
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = (0, None)
"""Closes the connection without a reply."""


def completion(content, finish="stop", refusal=None, usage=None, tokens=None, **message):
    """`usage` is (prompt tokens, answer tokens). `tokens` holds texts, or (text, {text: probability})."""
    message |= {"role": "assistant", "content": content, "refusal": refusal}
    logprobs = tokens and {"content": [_token(*((t, {t: 1}) if isinstance(t, str) else t)) for t in tokens]}
    choice = {"index": 0, "message": message, "finish_reason": finish, "logprobs": logprobs}
    body = {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return 200, body


def _token(text, chances):
    top = [{"token": token, "logprob": math.log(chance)} for token, chance in chances.items()]
    return {"token": text, "logprob": math.log(chances.get(text, 1e-9)), "top_logprobs": top}


def failure(status, message="no", **details):
    return status, {"error": {"message": message, **details}}


def ollama_tags(digest, name="m:latest"):
    """For `server.tags`."""
    return 200, {"models": [{"name": name, "model": name, "digest": digest}]}


def in_turn(*replies):
    """Each of the replies once, and the last for ever."""
    left = list(replies)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


def refusing(parameters, reply, status=400):
    def refuse(request):
        name = next((name for name in parameters if name in request), None)
        return failure(status, f"Unsupported parameter: '{name}'.") if name else reply(request)

    return refuse


def slow(seconds, reply):
    return lambda request: time.sleep(seconds) or reply(request)


def by_the_reference(request):
    """Level 5 for an answer that holds a reference, and 1 for any other."""
    material = json.loads(request["messages"][-1]["content"])
    right = any(reference in material["answer"] for reference in material.get("reference", []))
    return completion(json.dumps({"reason": "right" if right else "wrong", "score": 5 if right else 1}))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.keys.add(self.headers["Authorization"])
        self._send(*(self.server.tags if self.path == "/api/tags" else self.server.models))

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request)
            server.headers.append(self.headers)
            server.keys.add(self.headers["Authorization"])
            server.busy += 1
            server.most_at_once = max(server.most_at_once, server.busy)
        try:
            reply = server.reply(request)
        finally:
            with server.lock:
                server.busy -= 1
        if reply != DROP:
            # A client that timed out has gone.
            with suppress(ConnectionError):
                self._send(*reply)

    def _send(self, status, body, headers=None):
        page = isinstance(body, str)
        content = (body if page else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if page else "application/json")
        self.send_header("Content-Length", str(len(content)))
        for name, value in ({"Retry-After-Ms": "1"} if headers is None else headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def running():
    """Set its `reply`, `models` and `tags`; read `url`, `requests`, `headers`, `keys` and `most_at_once`."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.requests, server.headers, server.keys = [], [], set()
        server.lock, server.busy, server.most_at_once = threading.Lock(), 0, 0
        server.reply, server.models = by_the_reference, (200, {"data": [{"id": "m"}]})
        server.tags = failure(404)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def serving(monkeypatch):
    """A `running` server that `openai:NAME` reaches."""
    with running() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "test-key")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
