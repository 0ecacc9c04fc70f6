import cv2
import numpy as np

from posecore.poses import torso_sizes
from posecore.sample import sample_clip, sample_track, write_sample
from posecore.sample.drawing import room
from posecore.skeleton import BODY14
from posecore.video import open_clip


def test_the_known_joints_lie_on_the_drawn_figure():
    clip, track = sample_clip(90)
    for frame in range(0, 90, 11):
        figure = np.abs(clip.read(frame).astype(int) - room()).max(axis=2) > 12
        off_figure = cv2.distanceTransform((~figure).astype(np.uint8), cv2.DIST_L2, 3)
        x, y = track.xy[frame].round().astype(int).T
        assert off_figure[y, x].max() <= 2
        assert figure.mean() < 0.15


def test_the_figure_moves_smoothly_and_stays_in_view_however_long_the_sample():
    track = sample_track(400)
    assert ((track.xy > 0) & (track.xy < (480, 360))).all()
    steps = np.linalg.norm(np.diff(track.xy, axis=0), axis=2) / torso_sizes(BODY14, track.xy)[1:, None]
    assert 0.05 < steps.max() < 0.3


def test_sides_are_the_persons_own():
    facing_us = sample_track(90).xy[75]
    assert facing_us[BODY14.index("left_shoulder"), 0] > facing_us[BODY14.index("right_shoulder"), 0]


def test_the_file_shows_what_was_drawn(tmp_path):
    drawn, track = sample_clip(12)
    assert np.array_equal(write_sample(tmp_path / "sample.mp4", 12).xy, track.xy)
    with open_clip(tmp_path / "sample.mp4") as clip:
        assert (len(clip), clip.fps) == (12, 30)
        assert min(map(cv2.PSNR, clip.frames(), drawn.frames())) > 32
