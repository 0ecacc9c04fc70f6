"""`posemend serve` in a process of its own, with its real workers."""

import json
import re
import subprocess
import sys
import time
from urllib.request import ProxyHandler, Request, build_opener

PATIENCE_SECONDS = 400
"""Long enough to compile every kernel on a slow machine. No test waits this long unless it fails."""


def eventually(read, seconds=PATIENCE_SECONDS):
    """The first true value that `read()` gives."""
    deadline = time.monotonic() + seconds
    while not (value := read()):
        assert time.monotonic() < deadline, "it did not come about"
        time.sleep(0.1)
    return value


class Server:
    def __init__(self, folder, port=0):
        command = [sys.executable, "-m", "webapp", "serve", str(folder), "--port", str(port), "--no-browser"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        found = re.search(r"http://[^/]+:(\d+)", self.process.stdout.readline())
        assert found, "the server did not start"
        self.address, self.port = found[0], int(found[1])
        self._opener = build_opener(ProxyHandler({}))

    def call(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        with self._opener.open(Request(f"{self.address}/api{path}", data, {"Content-Type": "application/json"})) as got:
            return json.load(got)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        self.process.communicate()
