"""One open decoder that counts its frames.

A frame's number is its place in the decoder's output, so timestamps never number a frame. They only name packets:
to jump, the decoder starts at a keyframe whose number is known, waits for that very frame, and counts on from it.
"""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
from av import Packet, VideoFrame
from av.video.reformatter import VideoReformatter

from posecore.errors import InputError
from posecore.video.container import open_stream
from posecore.video.limits import MAX_PIXELS

RECENT_PIXELS = 25_000_000
"""A decoder keeps this much of its latest output (12 frames of 1080p), so that stepping back costs no decoding."""
_THREADED_FROM_PIXELS = 500_000


@dataclass(frozen=True)
class Source:
    """A video file, the demuxer for it, and what to call it in messages."""

    path: Path
    kind: str
    name: str

    def damaged(self, frame: int) -> InputError:
        return InputError(f"{self.name}: the video is damaged near frame {frame}; copy or export it again")


class Decoder:
    """Not for two threads at once."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.converter = VideoReformatter()
        self._open()

    def _open(self) -> None:
        self._container, self.stream = open_stream(self.source.path, self.source.kind, self.source.name)
        codec = self.stream.codec_context
        pixels = max(1, codec.width * codec.height)
        codec.options = {"max_pixels": str(2 * MAX_PIXELS)}  # with room for the codec's padding
        codec.thread_type = "AUTO"
        codec.thread_count = min(4, os.cpu_count() or 1) if pixels >= _THREADED_FROM_PIXELS else 1
        self.position = 0
        """The number of the frame that comes next."""
        self.recent: deque[VideoFrame] = deque(maxlen=min(max(RECENT_PIXELS // pixels, 2), 32))
        self._frames = self.decode(self.packets())

    def close(self) -> None:
        self._frames = iter(())
        self.recent.clear()
        self._container.close()

    def packets(self) -> Iterator[Packet]:
        """The packets from here on, each with its stamp in `pts`, which its frame inherits."""
        try:
            for packet in self._container.demux(self.stream):
                if packet.size:
                    if self.source.kind == "avi" or packet.pts is None:  # AVI stores no display times
                        packet.pts = packet.dts or 0
                    yield packet
        except av.FFmpegError as error:
            raise InputError(f"{self.source.name}: the video cannot be read ({error.strerror})") from error

    def decode(self, packets: Iterable[Packet]) -> Iterator[VideoFrame]:
        started = False
        for packet in chain(packets, [None]):
            try:
                frames = self.stream.codec_context.decode(packet)
            except av.FFmpegError as error:
                if started:
                    raise self.source.damaged(self.position) from error
                continue  # a recording may begin with packets that lean on frames from before it
            started |= bool(frames)
            yield from frames

    def step(self) -> VideoFrame | None:
        """The next frame, or None after the last."""
        frame = next(self._frames, None)
        if frame is not None:
            self.recent.append(frame)
            self.position += 1
        return frame

    def rewind(self) -> None:
        """Go to frame 0 by opening the file anew, which gives the same frames whatever its start looks like."""
        self.close()
        self._open()

    def jump(self, number: int, stamp: int) -> bool:
        """Go to the keyframe with that stamp and call it `number`. After a failure, jump elsewhere or rewind."""
        self.recent.clear()
        self.position = number
        try:
            self._container.seek(stamp, stream=self.stream)
        except av.FFmpegError:
            return False
        packets = self.packets()
        first = next((p for p in packets if p.is_keyframe and not p.is_discard and (p.pts or 0) >= stamp), None)
        if first is None or first.pts != stamp:
            return False
        frames = self.decode(chain([first], packets))
        keyframe = next((frame for frame in frames if frame.key_frame), None)  # an open GOP shows others before it
        if keyframe is None or keyframe.pts != stamp:
            return False
        self._frames = chain([keyframe], frames)
        return True
