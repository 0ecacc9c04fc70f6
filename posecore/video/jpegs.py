"""Frames as JPEG, made ahead of a person who is stepping through them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import cv2
import numpy as np

from posecore.errors import InputError
from posecore.video.clip import Clip

_QUALITY = 88
_KEPT = 48
_STEPS_AHEAD = 6


def encode_jpeg(picture: np.ndarray, quality: int = _QUALITY) -> bytes:
    """An RGB picture as a JPEG file's contents."""
    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


class JpegFrames:
    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._made: dict[int, bytes] = {}
        self._making = threading.Lock()  # in turn, so that requests for neighbours share one decoder
        self._latest: int | None = None
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="jpeg")

    def get(self, index: int) -> bytes:
        previous, self._latest = self._latest, index
        jpeg = self._make(index)
        step = None if previous is None else index - previous
        coming = [index + step * n for n in range(1, _STEPS_AHEAD + 1)] if step in (1, -1) else [index + 1, index - 1]
        with suppress(RuntimeError):  # closed meanwhile
            self._worker.submit(self._make_ahead, index, coming)
        return jpeg

    def _make(self, index: int) -> bytes:
        if jpeg := self._made.get(index):
            return jpeg
        with self._making:
            if index not in self._made:
                self._made[index] = encode_jpeg(self._clip.read(index))
                if len(self._made) > _KEPT:
                    del self._made[next(iter(self._made))]
            return self._made[index]

    def _make_ahead(self, asked: int, coming: list[int]) -> None:
        with suppress(InputError):  # whoever asks for that frame is told
            for index in coming:
                if self._latest == asked and 0 <= index < len(self._clip):
                    self._make(index)

    def close(self) -> None:
        self._latest = None
        self._worker.shutdown(cancel_futures=True)
