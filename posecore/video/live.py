"""Frames of a camera or a stream, as they come. A reader who is slower than the source gets the newest one."""

import re
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from posecore.errors import InputError
from posecore.video.limits import check_size
from posecore.video.picture import Geometry

SILENCE_SECONDS = 10.0
"""A stream that sends nothing for this long is given up."""
_CAMERA = re.compile(r"(?:camera:|/dev/video)([0-9]{1,3})")
_ADDRESS = re.compile(r"[a-zA-Z][a-zA-Z0-9+]+://")
_PROBE_MICROSECONDS = 500_000
_CATCH_UP = 2.0
"""A stream that comes in bursts is played at most this much faster than it was recorded."""

_Arrival = tuple[float, Callable[[], np.ndarray]]
"""A frame's time, and the way to its picture, which a dropped frame is spared."""


@dataclass(frozen=True, eq=False)
class LiveFrame:
    number: int
    """Its place among all that the source sent, the dropped ones included."""
    time: float
    """Seconds since the first frame."""
    image: np.ndarray


def is_live(source: str) -> bool:
    """Whether this names a camera (`camera:0`), a stream's address, a named pipe, or standard input (`-`)."""
    return source == "-" or bool(_CAMERA.fullmatch(source) or _ADDRESS.match(source)) or Path(source).is_fifo()


def live_frames(source: str) -> Generator[LiveFrame, None, None]:
    """Until the source ends. Its last frame is never dropped."""
    camera = _CAMERA.fullmatch(source)
    return newest_of(_camera(source, int(camera[1])) if camera else _stream(source))


def newest_of(arrivals: Generator[_Arrival, None, None]) -> Generator[LiveFrame, None, None]:
    """Drain `arrivals` on a thread of its own, keeping only the latest."""
    changed, stop = threading.Condition(), threading.Event()
    latest: list[tuple[int, _Arrival]] = []
    ended: list[Exception | None] = []

    def drain() -> None:
        failure = None
        try:
            with closing(arrivals):
                for numbered in enumerate(arrivals):
                    with changed:
                        latest[:] = [numbered]
                        changed.notify()
                    if stop.is_set():
                        break
        except Exception as error:
            failure = error
        with changed:
            ended.append(failure)
            changed.notify()

    reader = threading.Thread(target=drain, name="live", daemon=True)
    reader.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: latest or ended)
                if not latest:
                    break
                number, (seconds, picture) = latest.pop()
            yield LiveFrame(number, seconds, picture())
        if ended[0] is not None:
            raise ended[0]
    finally:
        stop.set()
        reader.join(1)  # long enough to hand a camera back


def _camera(name: str, index: int) -> Generator[_Arrival, None, None]:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # each backend that it tries would complain
    camera, first = cv2.VideoCapture(index), None
    try:
        if not camera.isOpened():
            raise InputError(f"{name}: the camera cannot be opened; check that it is there, free, and allowed")
        while (image := camera.read()[1]) is not None:
            now = time.monotonic()
            first = first or now
            yield now - first, partial(cv2.cvtColor, image, cv2.COLOR_BGR2RGB)
        raise InputError(f"{name}: the camera stopped sending pictures")
    finally:
        camera.release()


def _stream(source: str) -> Generator[_Arrival, None, None]:
    # A camera's address often holds its password.
    name = "Standard input" if source == "-" else re.sub(r"(?<=://).*@|\?.*", "", source)
    address = "pipe:0" if source == "-" else source if _ADDRESS.match(source) else f"file:{source}"
    options = {"analyzeduration": str(_PROBE_MICROSECONDS)}
    try:
        with av.open(address, container_options=options, timeout=SILENCE_SECONDS) as container:
            if not container.streams.video:
                raise InputError(f"{name}: it holds no video")
            yield from _paced(name, container, 1.0 if container.duration else _CATCH_UP)
    except av.ExitError:
        raise InputError(f"{name}: it sent nothing for {SILENCE_SECONDS:g} seconds") from None
    except av.FFmpegError as error:
        raise InputError(f"{name}: the stream cannot be read ({error.strerror})") from None


def _paced(name: str, container: av.container.InputContainer, speed: float) -> Generator[_Arrival, None, None]:
    stream, converter = container.streams.video[0], VideoReformatter()
    usual_gap = 1 / float(stream.guessed_rate or 30)
    geometry, stamp, seconds, due = None, None, 0.0, time.monotonic()
    for packet in container.demux(stream):
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError:
            continue  # networks lose packets, and the next keyframe mends the picture
        for frame in frames:
            check_size(name, frame.width, frame.height)
            if geometry is None:
                geometry = Geometry.of(frame, float(stream.sample_aspect_ratio or 1))
            else:
                gap = frame.time - stamp if frame.time is not None and stamp is not None else 0
                gap = gap if 0 < gap < SILENCE_SECONDS else usual_gap  # a sender's clock may restart
                seconds, due = seconds + gap, max(due + gap / speed, time.monotonic())
                time.sleep(max(due - time.monotonic(), 0))
            stamp = frame.time
            yield seconds, partial(geometry.picture, frame, converter)
    if geometry is None:
        raise InputError(f"{name}: it ended before its first frame")
