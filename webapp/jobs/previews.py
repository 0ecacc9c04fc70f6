"""Live poses for the page's webcam. Each viewer has a process of their own, so that no edit waits for a tracker."""

import multiprocessing
import secrets
import signal
import threading
import time
from contextlib import suppress
from io import BytesIO
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any

from posecore.errors import InputError
from posecore.skeleton import Skeleton

if TYPE_CHECKING:
    import numpy as np

    from posecore.track.choice import Tracker

MOST_AT_ONCE = 4
IDLE_SECONDS = 20
LONGEST_SIDE = 1920


class Preview:
    def __init__(self, owner: str, tracker: "Tracker | None", skeleton: Skeleton) -> None:
        self.owner, self._turn = owner, threading.Lock()
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_answer_frames, args=(theirs, tracker, skeleton), daemon=True)
        self._process.start()
        theirs.close()

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    def pose(self, jpeg: bytes) -> dict[str, Any]:
        if not self._turn.acquire(blocking=False):  # waiting would let one viewer hold all the server's threads
            raise InputError("The live tracker is still busy with the last frame")
        try:
            self._pipe.send_bytes(jpeg)
            answer: dict[str, Any] = self._pipe.recv()
        except (EOFError, OSError):
            raise InputError("The live tracker has stopped") from None
        finally:
            self._turn.release()
        if "failure" in answer:
            raise InputError(answer["failure"])
        return answer

    def stop(self) -> None:
        self._process.kill()
        self._process.join()


class Previews:
    def __init__(self) -> None:
        self._open: dict[str, Preview] = {}
        self._lock = threading.Lock()

    def start(self, owner: str, tracker: "Tracker | None", skeleton: Skeleton) -> str:
        """It takes the place of the owner's earlier one."""
        with self._lock:
            for name, preview in list(self._open.items()):
                if preview.owner == owner or not preview.alive:
                    self._open.pop(name).stop()
            if len(self._open) >= MOST_AT_ONCE:
                raise InputError(f"The server shows live poses to at most {MOST_AT_ONCE} people at once")
            self._open[name := secrets.token_hex(8)] = Preview(owner, tracker, skeleton)
        return name

    def get(self, name: str, owner: str) -> Preview | None:
        preview = self._open.get(name)
        return preview if preview and preview.owner == owner else None


def _answer_frames(pipe: Connection, tracker: "Tracker | None", skeleton: Skeleton) -> None:
    """Until the viewer or the server is gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server
    from posecore.track.online import LiveTracker, named_joints
    from webapp.failures import explain

    live = None
    with suppress(EOFError, ConnectionError):
        while pipe.poll(IDLE_SECONDS):
            jpeg = pipe.recv_bytes()
            try:
                live = live or LiveTracker(tracker)
                pose = live.step(_decoded(jpeg), time.monotonic())
                joints = named_joints(None if pose is None else pose.as_skeleton(skeleton))
                answer = {"joints": joints, "tracker": str(live.tracker)}
            except Exception as error:
                answer = {"failure": explain(error)}
            pipe.send(answer)


def _decoded(jpeg: bytes) -> "np.ndarray":
    import numpy as np
    from PIL import Image

    try:
        with Image.open(BytesIO(jpeg), formats=["JPEG"]) as picture:
            if max(picture.size) > LONGEST_SIDE:
                raise InputError(f"A live frame may have at most {LONGEST_SIDE} pixels a side")
            return np.array(picture.convert("RGB"))
    except (OSError, Image.DecompressionBombError):
        raise InputError("A live frame must be a whole JPEG picture") from None
