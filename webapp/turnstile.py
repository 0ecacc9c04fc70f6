"""Letting saves go first. All requests share the GIL, so a save takes as long as everything that runs beside it."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

_KEY = "posemend.turnstile"
_PLACES = 4
_LEASE_SECONDS = 0.05
"""A request that has run for so long, such as a report, counts no more. Nor does the first in line wait longer."""


class Turnstile:
    """WSGI middleware. A save starts at once and takes all places. Any other request waits for one."""

    def __init__(self, app: WSGIApplication) -> None:
        self._app, self._line, self._room = app, threading.Lock(), threading.Condition()
        self._running: dict[int, tuple[float, int]] = {}
        """By thread: when its lease ends, and how many places it takes."""

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ[_KEY] = self
        if environ["REQUEST_METHOD"] == "POST" and environ["PATH_INFO"].endswith("/edits"):
            self._take(_PLACES)
        else:
            self.queue()
        try:
            return self._app(environ, start_response)
        finally:
            self.leave()

    def queue(self) -> None:
        with self._line, self._room:
            self._room.wait_for(self._has_room, _LEASE_SECONDS)
            self._take(1)

    def leave(self) -> None:
        with self._room:
            del self._running[threading.get_ident()]
            self._room.notify()

    def _take(self, places: int) -> None:
        with self._room:
            self._running[threading.get_ident()] = time.monotonic() + _LEASE_SECONDS, places

    def _has_room(self) -> bool:
        now = time.monotonic()
        return sum(places for until, places in self._running.values() if until > now) < _PLACES


@contextmanager
def standing_aside(environ: WSGIEnvironment) -> Iterator[None]:
    """Give up the request's place while it only waits."""
    turnstile: Turnstile | None = environ.get(_KEY)
    if turnstile:
        turnstile.leave()
    try:
        yield
    finally:
        if turnstile:
            turnstile.queue()
