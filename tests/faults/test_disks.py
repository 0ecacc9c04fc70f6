"""A disk that is full, and a folder that cannot be written to."""

import os
import resource
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from apiflask import HTTPError
from kills import check_file
from servers import POSEMEND, Refusal, Server, eventually

from tests.webapp.making import NUMBERED_FRAMES, WRIST, flat_track
from webapp.serving.room import check_room

# Root writes wherever it likes, until it gives that right up.
BOUND_BY_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)


class SmallDisk:
    """A real file system of 8 MB, which only the server sees."""

    says = "disk is full", "No space left"
    apart = ("unshare", "--map-root-user", "--mount")

    def __init__(self, project):
        self.folder = project.parent / "disk/project"
        self.folder.parent.mkdir()
        mount = 'mount -t tmpfs -o size=8m small "$0" && cp -r "$1" "$0" && shift && exec "$@"'
        self.server = Server(self.folder, through=[*self.apart, "sh", "-c", mount, self.folder.parent, project])
        self.folder = Path(f"/proc/{self.server.process.pid}/root{self.folder}")

    def fill(self):
        with pytest.raises(OSError, match="No space"):
            (self.folder.parent / "ballast").write_bytes(bytes(2**23))

    def free(self):
        (self.folder.parent / "ballast").unlink()


class Quota:
    """Where no file system may be mounted: a limit on the size of the files that the server writes."""

    says = "disk I/O error", "File too large"

    def __init__(self, project):
        self.folder, self.server = project, Server(project)

    def fill(self, size=1):
        for pid in self.server.process.pid, *(worker.pid for worker in self.server.workers("webapp.jobs.worker")):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def free(self):
        self.fill(resource.RLIM_INFINITY)


@pytest.fixture
def disk(project, clip):
    clip.put_layer("tracked", flat_track(1))
    project.close()
    may_mount = subprocess.run([*SmallDisk.apart, "mount", "-t", "tmpfs", "small", project.folder]).returncode == 0
    made = (SmallDisk if may_mount else Quota)(project.folder)
    with made.server:
        yield made


def test_a_full_disk_refuses_writes_whole_and_all_goes_on_once_there_is_room(disk, clip, project_template):
    server, video = disk.server, (project_template.parent / "sample.mp4").read_bytes()
    accept = {"type": "accept", "person": clip.person, "first": 0, "last": NUMBERED_FRAMES - 1}
    edit, sources = {"operation": accept, "key": "the-same-key"}, server.call(f"{clip.path}/poses")["sources"]

    def shown():
        values = server.call(f"{clip.path}/poses?count=1024")["people"][str(clip.person)]
        return {sources[source] for pose in values["source"] for source in pose}

    upload, job = server.call("/uploads", {})["upload"], server.call("/sample", {})
    server.job(job, "running")
    (worker,) = server.workers("files")
    worker.suspend()  # as it fails it frees some room, which must not come before the requests
    disk.fill()
    with pytest.raises(Refusal, match=f"503: .*{disk.says[0]}"):
        server.call(f"{clip.path}/edits", edit)
    with pytest.raises(Refusal, match=f"503: .*{disk.says[1]}"):
        server.call(f"/uploads/{upload}?name=walk.mp4", video)
    assert shown() == {"tracked"} and server.call(f"{clip.path}/edits")["edits"] == []
    assert server.call(f"{clip.path}/frames/3.jpg").startswith(b"\xff\xd8")
    assert not any((disk.folder / "uploads" / upload).iterdir())
    worker.resume()
    with suppress(AssertionError):  # long enough for the job to meet the full disk, on all but the slowest machine
        eventually(lambda: server.call(f"/jobs/{job['id']}")["error"], seconds=2)

    disk.free()
    server.call(f"{clip.path}/edits", edit)
    assert shown() == {"accepted"}
    if error := server.job(job, "failed", "done")["error"]:
        assert any(words in error for words in disk.says), error
        server.call(f"/jobs/{job['id']}/retry", {})
    assert server.job(job, "failed", "done")["error"] is None
    assert len(server.call("/project")["clips"]) == 3


def test_an_upload_that_would_fill_the_disk_is_refused_by_its_header(project, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=60 * 10**6))
    check_room(project.folder, 10**6)
    with pytest.raises(HTTPError) as refusal:
        check_room(project.folder, 20 * 10**6)
    assert "no room on the project's disk" in refusal.value.message and "60 MB are free" in refusal.value.message


def unprivileged(*arguments):
    return subprocess.run([*BOUND_BY_PERMISSIONS, *POSEMEND, *map(str, arguments)], capture_output=True, text=True)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_read_only_project_is_not_served_but_can_be_exported_and_backed_up(project, clip, tmp_path):
    clip.label(0, {WRIST: (1, 2)})
    project.close()
    subprocess.run(["chmod", "-R", "a-w", project.folder], check=True)
    before = contents(project.folder)
    refused = unprivileged("serve", project.folder, "--port", 0, "--no-browser")
    assert refused.returncode == 1
    assert refused.stderr.splitlines() == [
        f"Error: {project.folder}: it is read-only; make it writable, or work on a copy"
    ]
    assert "numbered.mp4" in unprivileged("export", project.folder, "--count").stdout
    assert unprivileged("backup", project.folder, "-o", tmp_path / "kept.zip").returncode == 0
    refused = unprivileged("user", "revoke", project.folder, 1)
    assert refused.returncode == 1 and len(refused.stderr.splitlines()) == 1
    assert contents(project.folder) == before


def test_a_folder_that_turns_read_only_while_served_harms_no_label(project, clip):
    with Server(project.folder, through=BOUND_BY_PERMISSIONS) as server:
        server.call("/project")
        project.folder.chmod(0o555)
        with pytest.raises(Refusal, match=r"503: .*Permission denied"):
            server.call("/uploads", {})
        server.call(f"{clip.path}/edits", {"operation": clip.labelling(0, {WRIST: (1, 2)})})
        project.folder.chmod(0o755)
        assert server.call("/uploads", {})["upload"]
    check_file(project.database)
    assert clip.shown().xy[0, WRIST].tolist() == [1, 2]


def test_a_project_whose_database_is_gone_is_not_taken_for_a_new_one(project):
    project.close()
    shutil.move(project.database, project.folder.parent)
    refused = unprivileged("serve", project.folder, "--port", 0, "--no-browser")
    assert "restore a backup" in refused.stderr and not project.database.exists()
