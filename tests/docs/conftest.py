"""The files and projects that the examples name, all made of the sample clip."""

import shutil

import cv2
import pytest
from click.testing import CliRunner

from posecore.formats.coco import read_coco, write_coco
from posecore.formats.writing import Settings, write_file
from posecore.poses import PoseSet, Track
from posecore.sample import sample_clip, write_sample
from posecore.skeleton import BODY14
from tests.webapp.fixtures import dask, postgres  # noqa: F401
from webapp.cli import main

FRAMES = 11
PASSWORD = "long enough to pass"


def posemend(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), input=PASSWORD)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="session")
def examples_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for name in "clips", "keys", "photos", "stills", "videos":
        (folder / name).mkdir()
    truth, clip = write_sample(folder / "walk.mp4", FRAMES), sample_clip(1)[0]
    for name in "interview.mp4", "talk.mp4", "clips/walk.mp4", "videos/walk.mp4":
        shutil.copy(folder / "walk.mp4", folder / name)
    for name in "photos", "stills":
        cv2.imwrite(str(folder / name / "1.jpg"), clip.read(0)[..., ::-1])

    keys, guesses = Track.empty(BODY14, FRAMES), truth.copy()
    keys[::10] = truth[::10]
    guesses.xy[:] += 2
    guesses.score[:] = 0.9
    files = {"labels": truth, "keys": keys, "keys/walk": keys, "tracked": guesses, "corrected": guesses}
    for name, track in files.items():
        write_coco(PoseSet.from_tracks(BODY14, {1: track}, FRAMES, clip.width, clip.height), folder / f"{name}.json")
    write_file(read_coco(folder / "labels.json"), folder / "annotations.xml", Settings("cvat"))
    write_file(read_coco(folder / "tracked.json"), folder / "predictions.csv", Settings("dlc-predictions"))

    project = folder / "my-project"
    for name in "walk.mp4", "interview.mp4", "talk.mp4":
        posemend("add", project, folder / name, "--no-track")
        posemend("import", project, folder / "keys.json", "--clip", name, "--as", "labels")
    for name in "dance", "lab":
        shutil.copytree(project, folder / name)
    posemend("backup", folder / "dance", "-o", folder / "kept.zip")
    posemend("user", "add", folder / "lab", "admin", "--password-stdin")
    (folder / "token").write_text(posemend("user", "token", folder / "lab", "admin").strip())
    return folder
