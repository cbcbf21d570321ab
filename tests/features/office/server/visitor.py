"""A client of the office's server, as its page is."""

import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit

import msgspec
from websockets.sync.client import connect

from host_agent.features.office.frames import LiveFrame
from tests.support.servers import PATIENCE


class Visitor:
    def __init__(self, host, *flags, link=None):
        link = link or host.json("office", "--no-open", *flags)
        self.url, self.token, self.address = link["url"], link["token"], urlsplit(link["url"]).netloc

    def fetch(self, path, body=None, **headers):
        """The status, headers and body. A header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        with closing(http.client.HTTPConnection(self.address, timeout=PATIENCE)) as connection:
            given = {name: value for name, value in headers.items() if value is not None}
            connection.request("GET" if body is None else "POST", path, body, given)
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def call(self, operation, body="", **args):
        return json.loads(self.fetch(f"/api/op/{operation}", json.dumps({"args": args, "body": body}))[2])

    def socket(self, path, query="", **options):
        address = f"ws://{self.address}{path}?token={self.token}{query}"
        return connect(address, proxy=None, max_size=None, open_timeout=PATIENCE, **options)

    def page(self):
        return Page(self.socket("/api/live"))


class Page:
    """What a page knows, from the frames so far."""

    def __init__(self, socket):
        self._socket = socket
        self.state, self.messages, self.changes, self.complete = {}, {}, [], False

    def __enter__(self):
        self._socket = self._socket.__enter__()
        self.hello = self._receive()
        self.until(lambda: self.complete)
        return self

    def __exit__(self, *_):
        self._socket.close()

    def until(self, holds):
        while not (result := holds()):
            frame = self._receive()
            if frame.pop("type") == "history":
                self.messages |= {message["id"]: message for message in frame["messages"]}
                self.changes += frame["changes"]
                self.complete = frame["complete"]
                continue
            for name, part in frame.items():
                if isinstance(part, dict):
                    part = {k: v for k, v in (self.state.get(name, {}) | part).items() if v is not None}
                self.state[name] = part
        return result

    def _receive(self):
        frame = json.loads(self._socket.recv(PATIENCE))
        msgspec.convert(frame, LiveFrame)  # the page's types are generated from this one
        return frame

    def statuses(self, message):
        return [step["status"] for step in self.messages.get(message["id"], {"steps": []})["steps"]]

    def course(self, type, id, since=0):
        """What a thing has been, oldest first."""
        changes = sorted(
            (each for each in self.changes if each["time"] >= since), key=lambda each: each["time"]
        )
        return [change["value"] for change in changes if (change["type"], change["id"]) == (type, id)]

    def host(self, name):
        return next(host for host in self.state["hosts"].values() if host["name"] == name)
