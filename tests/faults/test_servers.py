"""A second server, and a database server that goes away."""

import shutil
import subprocess

import psutil
import pytest
from click.testing import CliRunner
from servers import POSEMEND, Refusal, Server, eventually

from posecore.errors import InputError
from tests.webapp.fixtures import on_both_databases, on_postgres
from tests.webapp.making import WRIST
from webapp.cli import main
from webapp.store.project import Project


def refusal_to_serve(folder):
    done = subprocess.run([*POSEMEND, "serve", folder, "--port", "0", "--no-browser"], capture_output=True, text=True)
    assert done.returncode == 1
    return done.stderr


@on_both_databases
def test_a_second_server_is_refused_and_disturbs_nothing(project, clip, database, tmp_path):
    with Server(project.folder) as server:
        upload = server.upload("walk.mp4", b"under way")
        # Copies of a folder share its PostgreSQL database.
        second = shutil.copytree(project.folder, tmp_path / "copy") if database == "postgres" else project.folder
        assert refusal_to_serve(second) == f"Error: {second}: another Posemend server has this project open\n"
        assert (project.upload(upload) / "walk.mp4").read_bytes() == b"under way"
        assert server.call(f"{clip.path}/edits", {"operation": clip.labelling(0, {WRIST: (1, 2)})})["edit"]


@on_postgres
def test_a_crash_of_postgresql_loses_no_edit_and_no_process_shows_the_password(project, clip, postgres, monkeypatch):
    monkeypatch.delenv("PGPASSWORD")
    first, second = ({"operation": clip.labelling(frame, {WRIST: (1, 2)})} for frame in (0, 1))
    with Server(project.folder, "--database", project.url.render_as_string(hide_password=False)) as server:
        server.call(f"{clip.path}/edits", first)
        for process in psutil.Process(server.process.pid), *eventually(lambda: server.workers("live")):
            assert postgres.password not in " ".join(process.cmdline())
        postgres.stop()
        try:
            with pytest.raises(Refusal, match="503: The database failed") as refusal:
                server.call(f"{clip.path}/edits", second)
            result = CliRunner().invoke(main, ["export", str(project.folder), "--count"])
        finally:
            postgres.start()
        assert result.exit_code == 1 and len(result.stderr.splitlines()) == 1
        assert postgres.password not in str(refusal.value) + (project.folder / "database.json").read_text()
        server.call(f"{clip.path}/edits", second)
        job = server.call("/exports", {"frames": "all", "images": False})
        assert server.job(job, "done", "failed")["error"] is None
    assert clip.shown().x[:2, WRIST].tolist() == [1, 1]


@on_postgres
def test_a_folder_and_its_database_are_not_mixed_up_with_others(project, project_template, postgres, tmp_path):
    for folder, url, why in [
        (tmp_path / "new", project.url, "the project of another folder"),
        (project.folder, postgres.new_database(), "it has clips, but its database .* is empty"),
        (project_template, project.url, "this project is on SQLite"),
        (tmp_path / "new", postgres.url("absent"), "does not exist"),
        (tmp_path / "new", project.url.set(password="wr0ng"), "password authentication failed"),
    ]:
        with pytest.raises(InputError, match=why) as refusal:
            Project(folder, create=True, database=url)
        assert "wr0ng" not in str(refusal.value) and postgres.password not in str(refusal.value)
    assert not (tmp_path / "new").exists()
    with Project(project.folder) as again:
        assert again.store.name == project.store.name


@pytest.mark.parametrize(
    "url",
    [
        "mysql://me:s3cret@127.0.0.1/x",
        "me:s3cret",
        "postgresql://me:s3cret/x",
        "postgresql://me:a@s3cret@127.0.0.1:1/x",
    ],
)
def test_a_bad_url_is_not_repeated(tmp_path, url):
    result = CliRunner().invoke(main, ["serve", str(tmp_path / "new"), "--port", "0", "--database", url])
    assert result.exit_code == 1 and "postgresql://USER@HOST/NAME" in result.stderr and "s3cret" not in result.stderr
