"""Fixtures for all tests that need a project."""

import atexit
import os
import shutil
from contextlib import closing
from functools import cache
from importlib.util import find_spec

import pytest
from servers import Dask, Postgres

from posecore.progress import no_progress
from posecore.sample import sample_track, write_sample
from tests.posecore.video.making import write_video
from tests.webapp.making import NUMBERED_FRAMES, SAMPLE_FRAMES, Api, ClipApi, add_video
from webapp.actions.backup import back_up
from webapp.actions.restore import restore
from webapp.store.project import Project

__all__ = ["api", "clip", "dask", "database", "postgres", "project", "project_template", "sample", "truth"]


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


@cache
def _postgres_server():
    atexit.register((server := Postgres()).close)
    return server


@pytest.fixture
def postgres(monkeypatch):
    """A PostgreSQL server, whose password every process of the test finds in its environment."""
    if not (Postgres.programs() and find_spec("psycopg")):
        pytest.skip("needs PostgreSQL's server programs, and the extra `postgres`")
    monkeypatch.setenv("PGPASSWORD", _postgres_server().password)
    return _postgres_server()


@cache
def _on_postgres(template):
    """The template again, with its tables in a database that others can be cloned from."""
    url, backup = _postgres_server().new_database(), template.with_name("template.zip")
    back_up(template, backup, no_progress)
    restore(backup, folder := template.with_name("on-postgres"), no_progress, database=url)
    return folder, url.rpartition("/")[2]


@pytest.fixture
def database():
    """The kind of database of `project`. POSEMEND_TEST_DATABASE=postgres puts every test on that."""
    return os.environ.get("POSEMEND_TEST_DATABASE", "sqlite")


on_both_databases = pytest.mark.parametrize("database", ["sqlite", "postgres"])
on_sqlite = pytest.mark.parametrize("database", ["sqlite"])
on_postgres = pytest.mark.parametrize("database", ["postgres"])


@pytest.fixture
def project(project_template, tmp_path, database, request):
    url = None
    if database == "postgres":
        server = request.getfixturevalue("postgres")
        project_template, name = _on_postgres(project_template)
        url = server.new_database(like=name)
    with Project(shutil.copytree(project_template, tmp_path / "project"), create=True, database=url) as opened:
        yield opened


@pytest.fixture
def dask():
    """A scheduler with no worker yet."""
    pytest.importorskip("distributed", reason="needs the extra `cluster`")
    with closing(Dask()) as cluster:
        with cluster.client():
            pass
        yield cluster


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
