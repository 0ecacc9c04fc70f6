"""`posemend backup` and `restore`."""

import shutil
import sqlite3
import threading
import zipfile
from contextlib import closing

import pytest
from click.testing import CliRunner
from servers import Server, eventually
from sqlalchemy import select

from tests.webapp.fixtures import on_sqlite
from tests.webapp.making import NUMBERED_FRAMES, WRIST, Api, ClipApi, flat_track
from webapp.cli import main
from webapp.store import team_accounts, team_work
from webapp.store.project import Project
from webapp.store.sqlite import DATABASE
from webapp.store.tables import ClipRow
from webapp.store.team_tables import Assignment


def posemend(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture
def backup(project, clip, tmp_path):
    clip.put_layer("tracked", flat_track(1, 64))
    clip.label(3, {WRIST: (5.25, 6.5)})
    (project.folder / "models").mkdir()
    (project.folder / "models/learnt.npz").write_text("weights")
    posemend("backup", project.folder, "-o", tmp_path / "kept.zip")
    return tmp_path / "kept.zip"


@pytest.mark.parametrize("onto", ["sqlite", "postgres"])
def test_a_backup_of_either_database_restores_onto_either(clip, backup, onto, tmp_path, request):
    where = ["--database", request.getfixturevalue("postgres").new_database()] if onto == "postgres" else []
    assert posemend("restore", backup, tmp_path / "new", *where).startswith("Restored 2 clips")
    with Project(tmp_path / "new") as restored:
        assert restored.engine.dialect.name.startswith(onto)
        again = ClipApi(Api(restored), clip.id)
        for path in "", "/poses?layers=true", "/edits", "/frames/9.jpg":
            assert (
                again.api.client.get(f"/api{clip.path}{path}").data
                == clip.api.client.get(f"/api{clip.path}{path}").data
            )
        assert again.edit("undo")["revision"] == 2 and again.add_person() == 3
    assert (tmp_path / "new/models/learnt.npz").read_text() == "weights"
    assert backup.stat().st_mode & 0o077 == 0


def test_a_served_project_is_backed_up_and_taken_back_while_someone_labels(project, clip, tmp_path):
    labellings, answered = [clip.labelling(f, {WRIST: (f, 0)}) for f in range(0, NUMBERED_FRAMES, 3)], []
    backed_up = threading.Event()

    def label():
        for operation in labellings:
            server.call(f"{clip.path}/edits", {"operation": operation})
            answered.append(operation["frame"])
            if len(answered) == 20:
                backed_up.wait()

    def labelled():
        return (clip.shown().source[:, WRIST] == "placed").nonzero()[0].tolist()

    with Server(project.folder) as server:
        (labeller := threading.Thread(target=label)).start()
        before = list(eventually(lambda: answered))
        try:
            posemend("backup", project.folder, "-o", tmp_path / "kept.zip")
        finally:
            backed_up.set()
        labeller.join()
        version = server.call(clip.path)["version"]
        said = posemend("restore", tmp_path / "kept.zip", project.folder, "--replace")
        assert len(before) <= len(labelled()) == len(clip.history()) <= 20
        assert labelled() == answered[: len(labelled())]
        # An open page asks only for what is newer than it has seen.
        (person,) = server.call(f"{clip.path}?since={version}")["people"]
        assert {block["block"] for block in person["summaries"]} == {0, 1, 2}
        assert server.call(f"{clip.path}/edits", {"operation": labellings[-1]})["edit"]["revision"] == len(answered) + 1
        (replaced,) = project.folder.glob("backups/before-restore-*")
        assert str(replaced) in said
        posemend("restore", replaced, project.folder, "--replace")
        assert labelled() == answered


def test_taking_a_project_back_lets_nobody_back_in(project, tmp_path):
    with project.write() as session:
        team_accounts.add_user(session, "admin", "admin", "hash")
        leaver = team_accounts.add_user(session, "leaver", "labeller", "hash")
        token = team_accounts.new_token(session, leaver, "script")[1]
        team_work.assign(session, session.get_one(ClipRow, 1), leaver, "admin")
    posemend("backup", project.folder, "-o", tmp_path / "kept.zip")
    posemend("user", "disable", project.folder, "leaver")
    posemend("restore", tmp_path / "kept.zip", project.folder, "--replace")
    with project.read() as session:
        assert team_accounts.holder_of(session.connection(), "token", token) is None
        assert session.scalars(select(Assignment)).one().user.disabled


@on_sqlite
@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: b"x" * 4096, lambda data: data[:9000] + b"x" * 30000]
)
def test_a_damaged_project_is_mended_and_its_wreck_is_kept(project, clip, backup, damage):
    project.close()
    project.database.write_bytes(wreck := damage(project.database.read_bytes()))
    shutil.rmtree(next(project.folder.glob("media/*")))
    posemend("restore", backup, project.folder, "--replace")
    assert [file.read_bytes() for file in project.folder.glob("backups/*")] == [wreck]
    assert clip.shown().xy[3, WRIST].tolist() == [5.25, 6.5]
    assert posemend("relink", project.folder) == "No video is missing\n"


def rezipped(backup, change):
    shutil.unpack_archive(backup, folder := backup.with_name("unpacked"))
    change(folder)
    shutil.make_archive(backup.with_suffix(""), "zip", folder)


def from_the_future(folder):
    with closing(sqlite3.connect(folder / DATABASE)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")


def with_a_bit_flipped(backup):
    data = bytearray(backup.read_bytes())
    data[len(data) // 2] ^= 1
    backup.write_bytes(data)


@on_sqlite
@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda backup: backup.write_bytes(backup.read_bytes()[:-100]), "damaged, or not a backup"),
        (with_a_bit_flipped, "damaged, or not a backup"),
        (lambda backup: backup.write_bytes(b"SQLite format 3\0" + bytes(5000)), "damaged, or not a backup"),
        (lambda backup: rezipped(backup, lambda folder: (folder / DATABASE).unlink()), "not a backup"),
        (lambda backup: rezipped(backup, lambda folder: (folder / DATABASE).write_text("")), "not a backup"),
        (lambda backup: rezipped(backup, from_the_future), "a newer version"),
    ],
)
def test_a_bad_backup_changes_nothing(project, clip, backup, tmp_path, spoil, why):
    spoil(backup)
    before = set(project.folder.rglob("*"))
    assert why in posemend("restore", backup, tmp_path / "new", status=1)
    assert why in posemend("restore", backup, project.folder, "--replace", status=1)
    assert not (tmp_path / "new").exists() and set(project.folder.rglob("*")) == before
    assert len(clip.history()) == 1


@on_sqlite
def test_nothing_is_replaced_unasked_or_written_outside(project, backup, tmp_path):
    assert "exists already" in posemend("backup", project.folder, "-o", backup, status=1)
    assert "give --replace" in posemend("restore", backup, project.folder, status=1)
    assert "not a Posemend project" in posemend("restore", backup, tmp_path, "--replace", status=1)
    with zipfile.ZipFile(backup, "a") as archive:
        for name in "media/../../../stray", "database.json", "session.key":
            archive.writestr(name, "{}")
    posemend("restore", backup, tmp_path / "deep/new")
    assert {path.name for path in (tmp_path / "deep/new").iterdir()} == {DATABASE, "media", "models"}
    assert not any(tmp_path.rglob("stray"))


@on_sqlite
def test_a_backup_without_media_says_what_it_lacks(project, tmp_path):
    posemend("backup", project.folder, "--no-media")
    (backup,) = project.folder.glob("backups/project-*.zip")
    assert "lacks the files of 2 clips" in posemend("restore", backup, tmp_path / "new")
    assert "lacks" not in posemend("restore", backup, project.folder, "--replace")
