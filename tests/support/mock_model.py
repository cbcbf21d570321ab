"""A model server for real agents to talk to, which answers as a test's script says."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.mock_model_apis import Refuse, Say, Shell, Tool, Turn, api_for

__all__ = ["MockModel", "Refuse", "Say", "Shell", "Tool", "Turn"]


class MockModel:
    """`script` gets each request of a conversation as a `Turn`, on its own thread, and may block.

    Side requests, such as one for a title, get a fixed answer and are not among `turns`.
    """

    def __init__(self, host="127.0.0.1"):
        self.script = lambda turn: Say("ok")
        self.turns: list[Turn] = []
        self._arrived = threading.Condition()
        self._server = ThreadingHTTPServer((host, 0), _Handler)
        self._server.answer = self._answer
        self.url = f"http://{host}:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def wait_for(self, wanted, timeout=60) -> Turn:
        """The first turn, past or coming, for which `wanted(turn)` is true."""
        with self._arrived:
            turn = self._arrived.wait_for(lambda: next(filter(wanted, self.turns), None), timeout)
        assert turn, f"no such turn among {[(t.text[-200:], t.tool_result) for t in self.turns]}"
        return turn

    def _answer(self, turn):
        with self._arrived:
            self.turns.append(turn)
            self._arrived.notify_all()
        return self.script(turn)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        api = api_for(self.path)
        if api is None:
            self._send(404, "application/json", "{}")
            return
        request = json.loads(body)
        turn = api.read(request, self.path)
        action = Say("Mock") if api.is_side_request(request) else self.server.answer(turn)
        if isinstance(action, Refuse):
            headers = action.headers | (
                {} if action.retry_after is None else {"Retry-After": action.retry_after}
            )
            self._send(action.status, "application/json", json.dumps(api.refusal(action)), headers.items())
        elif request.get("stream") or "alt=sse" in self.path:
            self._send(200, "text/event-stream", "".join(map(_event, api.stream(action, turn))))
        else:
            self._send(200, "application/json", json.dumps(api.whole(action)))

    def do_GET(self):
        self._send(404, "application/json", "{}")

    def _send(self, status, content_type, text, headers=()):
        body = text.encode()
        with suppress(ConnectionError):  # an interrupted agent hangs up
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("X-Should-Retry", "false")
            for name, value in headers:
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def _event(data):
    if isinstance(data, str):
        return f"data: {data}\n\n"
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"
