"""Fixtures for all tests that need a project."""

import shutil

import pytest

from posecore.sample import sample_track, write_sample
from tests.posecore.video.making import write_video
from tests.webapp.making import NUMBERED_FRAMES, SAMPLE_FRAMES, Api, ClipApi, add_video
from webapp.store.project import Project

__all__ = ["api", "clip", "project", "project_template", "sample", "truth"]


@pytest.fixture(scope="session")
def project_template(tmp_path_factory):
    """A project with two clips, each with one person and no pose. Beside it lie the videos."""
    folder = tmp_path_factory.getbasetemp() / "template"
    if not folder.exists():  # each folder of tests has its own instance of this fixture
        folder.mkdir()
        write_video(folder / "numbered.mp4", NUMBERED_FRAMES)
        write_sample(folder / "sample.mp4", SAMPLE_FRAMES)
        with Project(folder / "project", create=True) as made:
            add_video(made, folder / "numbered.mp4")
            add_video(made, folder / "sample.mp4")
    return folder / "project"


@pytest.fixture
def project(project_template, tmp_path):
    with Project(shutil.copytree(project_template, tmp_path / "project")) as opened:
        yield opened


@pytest.fixture
def api(project):
    return Api(project)


@pytest.fixture
def clip(api):
    """A tiny clip whose frames show their numbers."""
    return ClipApi(api, 1)


@pytest.fixture
def sample(api):
    """The drawn person."""
    return ClipApi(api, 2)


@pytest.fixture
def truth():
    """The true joints of `sample`."""
    return sample_track(SAMPLE_FRAMES)
