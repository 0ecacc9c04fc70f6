"""Python's own pauses, in the processes that a labeller waits for."""

import gc
import sys
import threading
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

_LONGEST_DELAY = 0.05


def keep_pauses_short() -> None:
    """Call once the modules are loaded."""
    # A full collection would walk every object of every library, which takes longer than three saves.
    gc.freeze()
    gc.set_threshold(20_000)
    # A save gives up the GIL at each of its queries, and would wait 5 ms each time for a thread that is computing.
    sys.setswitchinterval(0.001)


def saves_first(app: WSGIApplication) -> WSGIApplication:
    """Hold other requests back for a moment while a save runs. Sharing the GIL with them, it would hold up the next."""
    saves, none_left = 0, threading.Condition()

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        nonlocal saves
        is_save = environ["REQUEST_METHOD"] == "POST" and environ["PATH_INFO"].endswith("/edits")
        with none_left:
            saves += is_save
            none_left.wait_for(lambda: is_save or not saves, _LONGEST_DELAY)
        try:
            return app(environ, start_response)
        finally:
            with none_left:
                saves -= is_save
                if not saves:
                    none_left.notify_all()

    return serve
