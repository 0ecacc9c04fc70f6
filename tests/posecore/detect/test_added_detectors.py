import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from posecore.detect import load_detector
from posecore.detect.catalogue import detector_names
from posecore.detect.plain import PlainDetector
from posecore.errors import InputError
from posecore.formats.coco import read_coco
from posecore.skeleton import BODY14
from webapp.cli import main

MANUAL = Path(__file__).parents[3] / "docs/trackers.md"
FRAMES, AWAY = 40, range(15, 26)


def install(folder, monkeypatch, entry_point):
    listing = folder / "markers-1.0.dist-info"
    listing.mkdir()
    (listing / "METADATA").write_text("Metadata-Version: 2.1\nName: markers\nVersion: 1.0\n")
    (listing / "entry_points.txt").write_text(f"[posemend.detectors]\n{entry_point}\n")
    monkeypatch.syspath_prepend(folder)


@pytest.fixture
def markers(tmp_path, monkeypatch):
    """The manual's example, installed as the manual says."""
    section = MANUAL.read_text("utf-8").partition("## Adding a detector")[2]
    (tmp_path / "markers.py").write_text(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1])
    group, entry_point = re.search(r'entry-points\."(.*)"\]\n(.*)', section).groups()
    assert group == "posemend.detectors"
    install(tmp_path, monkeypatch, entry_point.replace('"', ""))


def arm_at(frame):
    return np.array([[60, 50], [90 + frame, 110], [120 + 2 * frame, 150 - frame]])


@pytest.fixture
def footage(tmp_path):
    (tmp_path / "arm").mkdir()
    for frame in range(FRAMES):
        image = np.full((200, 260, 3), 128, np.uint8)
        for xy, colour in zip(arm_at(frame).tolist(), 255 * np.eye(3)[::-1], strict=True):
            if frame not in AWAY:
                cv2.circle(image, xy, 5, colour.tolist(), cv2.FILLED)
        cv2.imwrite(str(tmp_path / f"arm/{frame:03d}.png"), image)
    return tmp_path / "arm"


@pytest.mark.parametrize("options", [[], ["--box", "40,30,110,140"], ["--correct", "double"]], ids=str)
def test_the_manuals_example_tracks_and_loses_and_finds_again(markers, footage, tmp_path, options):
    out = tmp_path / "arm.json"
    result = CliRunner().invoke(main, ["track", str(footage), "-o", str(out), "--detector", "markers", *options])
    assert result.exit_code == 0, result.output
    track = read_coco(out).tracks(FRAMES)[1]
    assert track.skeleton.joints == ("right_shoulder", "right_elbow", "right_wrist")
    assert np.flatnonzero(~track.present).tolist() == list(AWAY)
    assert np.nanmax(np.abs(track.xy - [arm_at(frame) for frame in range(FRAMES)])) < 4


def test_an_added_detector_is_listed_and_detects_stills(markers, footage, tmp_path):
    assert detector_names() == ["yang", "modec", "blazepose", "markers"]
    out = tmp_path / "stills.json"
    assert CliRunner().invoke(main, ["detect", str(footage), "-o", str(out), "--detector", "markers"]).exit_code == 0
    found = read_coco(out)
    assert len(found.poses) == FRAMES - len(AWAY) and np.allclose(found.poses.xy[0], arm_at(0))


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="no detector called Yolo; choose one of yang, modec, blazepose"):
        load_detector("Yolo")


def test_a_broken_package_is_named_and_harms_no_other(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, "markers = not_there:load")
    with pytest.raises(InputError, match=r"markers: the detector's package cannot be loaded .*not_there"):
        load_detector("markers")
    assert load_detector("yang").joints.joints == BODY14.joints


def test_a_wrong_shape_is_refused():
    with pytest.raises(InputError, match=r"\(1, 14, 2\), not of \(people, 14, 3\)"):
        PlainDetector(BODY14, lambda image: np.zeros((1, 14, 2))).search(np.zeros((9, 9, 3), np.uint8), 1)
