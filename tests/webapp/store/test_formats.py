"""Projects that earlier versions saved. `stored/making.py` stores one of the present format."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic import op
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from posecore.errors import InputError
from posecore.poses import ABSENT
from posecore.progress import no_progress
from tests.webapp.making import ELBOW, NUMBERED_FRAMES, WRIST, Api, ClipApi, flat_track
from tests.webapp.store.stored.making import AUTHOR, logged_in
from webapp.actions.restore import restore
from webapp.assets import asset_folder
from webapp.store.database import without_a_server
from webapp.store.project import FORMAT, Project
from webapp.store.sqlite import DATABASE
from webapp.store.tables import Base

FORMATS = sorted(script.revision for script in ScriptDirectory(str(asset_folder("migrations"))).walk_revisions())


def unpacked(version, folder):
    stored = Path(__file__).with_name("stored") / f"{version}.zip"
    assert stored.exists(), f"no project of format {version} is stored: run pytest on stored/making.py"
    shutil.unpack_archive(stored, folder)
    assert format_of(folder / "project" / DATABASE) == version
    return folder / "project"


def format_of(file):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute("SELECT version_num FROM alembic_version").fetchone()[0]


def dump(file):
    with closing(sqlite3.connect(file)) as connection:
        return list(connection.iterdump())


def assert_still_there(then, now, where):
    """A later version may show more."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_still_there(value, now[name], f"{where} {name}")
    elif isinstance(then, list):
        for value, other in zip(then, now, strict=True):
            assert_still_there(value, other, where)
    else:
        assert now == then, where


@pytest.mark.parametrize("version", FORMATS)
def test_a_project_of_each_format_opens_whole_and_work_goes_on(version, database, tmp_path, monkeypatch, request):
    monkeypatch.setenv("LOGNAME", AUTHOR)
    folder = unpacked(version, tmp_path)
    before = dump(folder / DATABASE)
    if database == "postgres":
        backup = Path(shutil.make_archive(tmp_path / "backup", "zip", folder))
        url = request.getfixturevalue("postgres").new_database()
        restore(backup, folder := tmp_path / "moved/project", no_progress, database=url)
    with Project(folder) as project:
        with project.engine.connect() as connection:
            assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
        api = logged_in(project)
        for path, then in json.loads((tmp_path / "shown.json").read_text()).items():
            assert_still_there(then, api.client.get(f"/api{path}").json, path)
        clip, counted = ClipApi(api, 1), api.get("/exports/choices")["totals"]
        there = sum(clip.shown(person).state.any(axis=1).sum() for person in clip.people())
        assert counted == {"clips": 1, "human": 2, "reviewed": 3, "all": there}
        assert api.client.get(f"/api{clip.path}/frames/23.jpg").status_code == 200
        assert api.client.get("/api/exports/3.zip").status_code == 200
        clip.edit("redo")
        assert clip.shown().xy[16, ELBOW].tolist() == [50, 60]
        clip.edit("undo")
        clip.edit("undo")
        assert clip.shown().source[15, WRIST] != "placed"
        assert api.post("/sample")["id"] > 5
    if database == "sqlite":
        kept = [(file.name, dump(file)) for file in folder.glob("backups/*")]
        assert kept == [(f"format-{version}.sqlite", before)] * (version != FORMAT)


def test_an_upgrade_counts_no_pose_where_every_label_is_out_of_frame(project, api, clip):
    whole, gone = dict.fromkeys(range(14), (5, 5)), {"state": ABSENT}
    clip.label(0, whole)
    clip.label(1, whole, **gone)
    clip.label(2, whole, origin="none", **gone)
    clip.label(70, {WRIST: (0, 0)}, **gone)
    clip.put_layer("tracked", flat_track(3), tracked := clip.add_person())
    clip.label(70, {WRIST: (0, 0)}, tracked, **gone)
    counted = api.get("/exports/choices")["totals"]
    assert counted == {"clips": 2, "human": 1, "reviewed": 1, "all": 1 + NUMBERED_FRAMES}
    with project.store.writer.begin() as connection:
        added = [
            "clips DROP joint_book",
            *(f"{t} DROP {c}" for t in ("clips", "summaries") for c in ("poses", "fixed")),
        ]
        for column in added:
            connection.exec_driver_sql(f"ALTER TABLE {column}")
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0003'")
    with Project(project.folder) as upgraded:
        assert Api(upgraded).get("/exports/choices")["totals"] == counted


def test_a_migration_that_fails_changes_nothing(tmp_path, monkeypatch):
    before = dump((folder := unpacked("0001", tmp_path)) / DATABASE)
    monkeypatch.setattr(op, "create_index", lambda *_: op.execute("no such statement"))
    with pytest.raises(InputError, match="syntax error"):
        Project(folder)
    assert dump(folder / DATABASE) == before


def test_no_migration_goes_ahead_without_its_backup(tmp_path):
    ((folder := unpacked("0001", tmp_path)) / "backups").write_text("in the way")
    with pytest.raises(OSError, match="backups"):
        Project(folder)
    assert format_of(folder / DATABASE) == "0001"


def test_nor_under_an_older_server(tmp_path, monkeypatch):
    monkeypatch.setattr("webapp.store.project._UPGRADE_PATIENCE", 0)
    with without_a_server(folder := unpacked("0001", tmp_path)), pytest.raises(InputError, match="stop it"):
        Project(folder)
    assert format_of(folder / DATABASE) == "0001"


def test_a_database_on_postgresql_is_backed_up_and_migrated_too(postgres, tmp_path, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr("webapp.store.postgres.Postgres.migrate.__defaults__", ("0002",))
        Project(tmp_path, create=True, database=postgres.new_database()).close()
    with Project(tmp_path) as project:
        assert Api(project).get("/project")["clips"] == []
    assert format_of(tmp_path / "backups/format-0002.sqlite") == "0002"
