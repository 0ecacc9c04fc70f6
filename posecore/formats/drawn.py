"""An MP4 with the poses drawn on the clip."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
from av import VideoFrame

from posecore.formats.dataset import Dataset
from posecore.formats.text import file_pieces
from posecore.poses import ABSENT, VISIBLE
from posecore.progress import Progress
from posecore.video import Clip
from posecore.video.encoder import Encoder

LEFT, RIGHT, MIDDLE = (230, 159, 0), (86, 180, 233), (240, 240, 240)
_SHIFT = 4
"""OpenCV draws between pixels if coordinates have this many more bits."""
_FAR = 10**6


def write(data: Dataset, clip: Clip, progress: Progress) -> Iterator[bytes]:
    """Every frame of the clip, at its mean rate."""
    frame_of = np.array([image.frame_id for image in data.images])[data.image_index]
    order = np.argsort(frame_of, kind="stable")
    starts = np.searchsorted(frame_of[order], np.arange(len(clip) + 1))
    colours = [MIDDLE] * len(data.skeleton)
    for left, right in data.skeleton.mirror_pairs:
        colours[left], colours[right] = LEFT, RIGHT
    several = len(np.unique(data.track_id)) > 1
    rate = Fraction(clip.fps).limit_denominator(1001) or Fraction(1, 1001)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "drawn.mp4")
        with (
            closing(Encoder(path, rate, {"preset": "veryfast", "crf": "20"})) as encoder,
            closing(clip.frames()) as frames,
        ):
            for frame, picture in enumerate(frames):
                for row in order[starts[frame] : starts[frame + 1]]:
                    _draw(picture, data, row, colours, several)
                # Most players take only even sizes.
                even = cv2.copyMakeBorder(picture, 0, clip.height % 2, 0, clip.width % 2, cv2.BORDER_REPLICATE)
                encoder.write(VideoFrame.from_ndarray(np.asarray(even, np.uint8), "rgb24"))
                progress(frame + 1, len(clip))
        yield from file_pieces(path)


def _draw(picture: np.ndarray, data: Dataset, row: int, colours: list[tuple[int, int, int]], numbered: bool) -> None:
    """An occluded joint is a ring."""
    state, width = data.poses.state[row], max(1, round(max(picture.shape) / 400))
    at = (np.nan_to_num(data.poses.xy[row]).clip(-_FAR, _FAR) * 2**_SHIFT).round().astype(int).tolist()
    for a, b in data.skeleton.bones:
        if state[a] and state[b]:
            colour = (
                colours[b] if colours[a] in (MIDDLE, colours[b]) else colours[a] if colours[b] == MIDDLE else MIDDLE
            )
            cv2.line(picture, at[a], at[b], colour, width, cv2.LINE_AA, _SHIFT)
    shown = np.flatnonzero(state != ABSENT).tolist()
    for joint in shown:
        filling = cv2.FILLED if state[joint] == VISIBLE else width
        cv2.circle(picture, at[joint], (2 * width + 1) << _SHIFT, colours[joint], filling, cv2.LINE_AA, _SHIFT)
    if numbered and shown:
        x, y = (value >> _SHIFT for value in min((at[joint] for joint in shown), key=lambda point: point[1]))
        place = x + 4 * width, y - 4 * width
        cv2.putText(
            picture, str(data.track_id[row]), place, cv2.FONT_HERSHEY_SIMPLEX, width / 2, MIDDLE, width, cv2.LINE_AA
        )
