"""The sample clip: a drawn person who walks and waves, and whose joints are therefore known exactly."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from av import VideoFrame

from posecore.files import replacing
from posecore.poses import VISIBLE, Track
from posecore.sample.drawing import draw_person, room
from posecore.sample.motion import FPS, joints_at
from posecore.skeleton import BODY14
from posecore.video import MemoryClip
from posecore.video.encoder import Encoder


def sample_track(frames: int = 90) -> Track:
    """The true body14 joints. A longer sample begins as a shorter one does."""
    track = Track.empty(BODY14, frames)
    for frame in range(frames):
        joints = joints_at(frame)
        track.xy[frame] = [joints[name][:2] for name in BODY14.joints]
    track.state[:], track.score[:] = VISIBLE, 1
    return track


def _pictures(frames: int) -> Iterator[np.ndarray]:
    background = room()
    return (draw_person(background, joints_at(frame)) for frame in range(frames))


def sample_clip(frames: int = 90) -> tuple[MemoryClip, Track]:
    """The sample in memory, 480x360, and its true joints."""
    return MemoryClip(list(_pictures(frames)), FPS), sample_track(frames)


def write_sample(path: Path, frames: int = 90) -> Track:
    """Write the sample as an MP4 file, and return its true joints."""
    with replacing(path) as scratch, closing(Encoder(scratch, FPS, {"preset": "veryfast", "crf": "16"})) as encoder:
        for picture in _pictures(frames):
            encoder.write(VideoFrame.from_ndarray(picture, "rgb24"))
    return sample_track(frames)
