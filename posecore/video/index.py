"""Which frames a video has, when they are shown, and where decoding can begin."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from av import Packet, VideoFrame

from posecore.errors import InputError
from posecore.video.clip import DEFAULT_FPS, made_ahead
from posecore.video.container import truncated
from posecore.video.decoder import Decoder, Source
from posecore.video.limits import MAX_PIXELS, check_length, check_size
from posecore.video.picture import Geometry

_ONE_FRAME_A_PACKET = frozenset(
    {"h264", "hevc", "vp8", "vp9", "av1", "mpeg4", "mjpeg", "prores", "dnxhd", "ffv1", "gif", "png", "rawvideo"}
)
_TRIAL_PACKETS = 4
_MOST_REORDERING = 16


@dataclass(frozen=True)
class FrameIndex:
    geometry: Geometry
    times: np.ndarray
    fps: float
    entries: dict[int, int]
    """The packet stamps of keyframes, by frame number."""
    unplaced: frozenset[int] = frozenset()
    """The stamps of keyframes whose numbers only decoding can tell."""


@dataclass(frozen=True)
class Survey:
    """What a video's packets and first few frames tell, without decoding the rest."""

    source: Source
    geometry: Geometry
    stamps: np.ndarray
    """Of the packets that are to be shown, in file order."""
    keys: np.ndarray
    """Which of those are keyframes with a stamp of their own, as places in `stamps`."""
    tick: float
    """Seconds in one unit of a stamp."""
    stated_fps: float
    regular: bool
    """Whether each of those packets gives one frame."""
    stamps_give_order: bool

    def foretold_index(self) -> FrameIndex:
        """The index of a regular video."""
        keys = self.stamps[self.keys]
        if not self.stamps_give_order:
            return replace(self._index(self.stamps, {}), unplaced=frozenset(keys.tolist()))
        numbers = np.searchsorted(np.sort(self.stamps), keys)
        return self._index(self.stamps, dict(zip(numbers.tolist(), keys.tolist(), strict=True)))

    def decoded_index(self, on_frame: Callable[[int, VideoFrame], None] = lambda number, frame: None) -> FrameIndex:
        """The index of any video, from decoding all of it."""
        stamps: list[int] = []
        entries, keys = {}, set(self.stamps[self.keys].tolist())
        with (
            closing(Decoder(self.source)) as decoder,
            closing(made_ahead(frame for frame in iter(decoder.step, None))) as frames,
        ):
            for number, frame in enumerate(frames):
                check_length(self.source.name, number + 1)
                stamps.append(frame.pts if frame.pts is not None else max(stamps[-_MOST_REORDERING:], default=0))
                if frame.key_frame and frame.pts in keys:
                    entries[number] = stamps[-1]
                on_frame(number, frame)
        if self.regular and len(stamps) < len(self.stamps):
            lost = np.flatnonzero(~np.isin(np.sort(self.stamps), stamps))
            raise self.source.damaged(int(lost.min(initial=len(stamps))))
        return self._index(np.array(stamps), entries)

    def _index(self, stamps: np.ndarray, entries: dict[int, int]) -> FrameIndex:
        times = (np.sort(stamps) - stamps.min()) * self.tick
        fps = (len(times) - 1) / times[-1] if times[-1] > 0 else self.stated_fps
        if abs(fps - self.stated_fps) < 0.01 * fps:  # stamps are often rounded to milliseconds
            fps = self.stated_fps
        return FrameIndex(self.geometry, times, float(fps), entries)


def survey(source: Source) -> Survey:
    """Read every packet, and decode the first few."""
    with closing(Decoder(source)) as decoder:
        stream, codec = decoder.stream, decoder.stream.codec_context
        check_size(source.name, codec.width, codec.height)
        sized = codec.width > 0
        regular = codec.codec.canonical_name in _ONE_FRAME_A_PACKET
        stamps, keys, trial_length = [], [], 0
        for count, packet in enumerate(decoder.packets(), 1):
            check_length(source.name, count)
            if packet.is_corrupt:
                raise truncated(source.name)
            if not packet.is_discard:  # an edit list hides these
                stamps.append(packet.pts)
                keys.append(packet.is_keyframe)
                regular = regular and not _may_give_no_frame(codec.name, packet)
                trial_length = count if len(stamps) <= _TRIAL_PACKETS else trial_length

        decoder.rewind()
        trial = list(decoder.decode(islice(decoder.packets(), trial_length)))
        regular = regular and len(trial) == min(len(stamps), _TRIAL_PACKETS)
        if not trial:
            decoder.rewind()
        if (first := trial[0] if trial else decoder.step()) is None:
            # FFmpeg gives no size for a picture that is far too large.
            guess = "" if sized else f"; its picture may be over the limit of {MAX_PIXELS // 10**6} megapixels"
            raise InputError(f"{source.name}: none of its frames can be decoded{guess}")
        stream = decoder.stream
        geometry = Geometry.of(first, float(stream.sample_aspect_ratio or 1))
        check_size(source.name, geometry.width, geometry.height)

        stamped = np.array(stamps, np.int64)
        _, rank, repeats = np.unique(stamped, return_inverse=True, return_counts=True)
        reordered_avi = source.kind == "avi" and stream.codec_context.has_b_frames
        in_order = repeats.max() == 1 and np.abs(rank - np.arange(len(rank))).max() <= _MOST_REORDERING
        return Survey(
            source,
            geometry,
            stamped,
            keys=np.flatnonzero(np.array(keys) & (repeats[rank] == 1)),
            tick=float(stream.time_base or 1 / DEFAULT_FPS),
            stated_fps=float(stream.average_rate or DEFAULT_FPS),
            regular=regular and not first.interlaced_frame,  # fields can have a packet each
            stamps_give_order=bool(in_order) and not reordered_avi,
        )


def _may_give_no_frame(codec: str, packet: Packet) -> bool:
    if codec == "vp8":
        return not memoryview(packet)[0] & 0x10  # the header's show_frame bit
    return codec == "mpeg4" and packet.size <= 8  # a "not coded" picture
