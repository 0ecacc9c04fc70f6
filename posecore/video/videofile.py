"""A video file as a clip."""

import threading
import weakref
from collections.abc import Generator

import numpy as np
from av import VideoFrame

from posecore.video.clip import Clip
from posecore.video.decoder import Decoder, Source
from posecore.video.index import FrameIndex

_IDLE_DECODERS = 2


class VideoFile(Clip):
    """Each reader borrows a decoder, and the next reader takes the one that stopped nearest to its frame."""

    def __init__(self, source: Source, index: FrameIndex) -> None:
        self.width, self.height = index.geometry.width, index.geometry.height
        self.fps, self.times = index.fps, index.times
        self._source, self._geometry = source, index.geometry
        self._entries = dict(index.entries)
        self._unplaced = index.unplaced
        self._idle: list[Decoder] = []
        self._closed = False
        self._lock = threading.Lock()
        weakref.finalize(self, _close_all, self._idle).atexit = False

    def _decode(self, start: int, stop: int) -> Generator[np.ndarray, None, None]:
        decoder = self._borrow(start)
        try:
            for number in range(start, stop):
                yield self._geometry.picture(self._frame(decoder, number), decoder.converter)
        except GeneratorExit:
            self._give_back(decoder)
            raise
        except BaseException:
            decoder.close()
            raise
        self._give_back(decoder)

    def _borrow(self, number: int) -> Decoder:
        with self._lock:
            if self._idle:
                nearest = min(self._idle, key=lambda decoder: _steps(decoder, number))
                self._idle.remove(nearest)
                return nearest
        return Decoder(self._source)

    def _give_back(self, decoder: Decoder) -> None:
        with self._lock:
            self._idle.append(decoder)
            if self._closed or len(self._idle) > _IDLE_DECODERS:
                self._idle.pop(0).close()

    def _frame(self, decoder: Decoder, number: int) -> VideoFrame:
        if _steps(decoder, number) > 1:
            self._approach(decoder, number)
        while decoder.position <= number:
            frame = decoder.step()
            if frame is None:
                raise self._source.damaged(decoder.position)
            if frame.key_frame and frame.pts in self._unplaced:
                self._entries[decoder.position - 1] = frame.pts
        return decoder.recent[number - decoder.position]

    def _approach(self, decoder: Decoder, number: int) -> None:
        """Bring the decoder to the last usable keyframe up to `number`, unless it is past that and on its way."""
        on_its_way = decoder.position <= number
        for entry in range(number, 0, -1):
            if on_its_way and entry <= decoder.position:
                return
            if (stamp := self._entries.get(entry)) is not None:
                if decoder.jump(entry, stamp):
                    return
                self._entries.pop(entry, None)
                on_its_way = False
        if not on_its_way:
            decoder.rewind()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            _close_all(self._idle)


def _close_all(decoders: list[Decoder]) -> None:
    while decoders:
        decoders.pop().close()


def _steps(decoder: Decoder, number: int) -> float:
    """How many frames it has to decode to hold that one; infinite if it is too far past it."""
    if number < decoder.position - len(decoder.recent):
        return np.inf
    return max(0, number + 1 - decoder.position)
