"""Jobs and batches on a real Dask cluster, whose workers are killed."""

import json
import shutil
import subprocess

import psutil
from click.testing import CliRunner
from servers import POSEMEND, Server, eventually
from sqlalchemy import select

from posecore.formats.coco import write_coco
from posecore.poses import PoseSet
from posecore.sample import write_sample
from tests.webapp.fixtures import on_postgres
from webapp.cli import main
from webapp.jobs.dispatching import run_sent_job
from webapp.store.tables import Job


@on_postgres
def test_web_jobs_run_on_the_cluster_and_outlive_a_worker(project, dask, monkeypatch):
    with Server(project.folder, "--scheduler", dask.address) as server:
        monkeypatch.delenv("PGPASSWORD")
        job, cancelled = server.call("/sample", {}), server.call("/sample", {})
        server.call(f"/jobs/{cancelled['id']}", {}, "DELETE")
        worker = dask.add_worker()
        server.job(job, "running")
        worker.kill()
        dask.add_worker()
        added = server.job(job, "done", "failed")["result"]["clip"]
        assert [clip["id"] for clip in server.call("/project")["clips"]] == [1, 2, added]
        assert not server.workers("files") and not server.workers("poses")
        for listening in psutil.Process(dask.scheduler.pid).net_connections():
            assert listening.laddr.ip == "127.0.0.1"
    with project.read() as session:
        assert session.scalars(select(Job.turn).filter_by(kind="import").order_by(Job.id)).all() == [2, 0]


def test_a_worker_on_another_machine_keeps_off_an_sqlite_file(api, project):
    job = api.post("/sample")
    assert "move the project to PostgreSQL" in run_sent_job(project.folder, None, "another-machine", job["id"])
    assert api.get(f"/jobs/{job['id']}")["status"] == "queued"


def test_a_batch_outlives_a_worker_and_gives_what_one_process_gives(dask, tmp_path):
    track = write_sample(tmp_path / "walk.mp4", 11)
    track.state[1:10] = 0
    names = [f"day {number % 2}/walk {number}" for number in range(5)]
    for name in [*names, "bad"]:
        write_coco(PoseSet.from_tracks(track.skeleton, {1: track}, 11, 480, 360), tmp_path / f"keys/{name}.json")
        (tmp_path / f"in/{name}").parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(tmp_path / "walk.mp4", tmp_path / f"in/{name}.mp4")
    (tmp_path / "in/bad.mp4").write_text("no video")
    victim = dask.add_worker()
    command = [*POSEMEND, "propagate", "in", "--labels", "keys", "--detector", "yang"]
    batch = subprocess.Popen(
        [*command, "-o", "out", "--scheduler", dask.address], cwd=tmp_path, text=True, stdout=subprocess.PIPE
    )
    with dask.client() as client:
        eventually(lambda: any(client.processing().values()))
    victim.kill()
    dask.add_worker()
    assert batch.communicate()[0] == "Done: 5. Skipped, as done before: 0. Failed: 1.\n  bad.mp4\n"
    assert batch.returncode == 1
    made = sorted(path for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert made == sorted(tmp_path / f"out/{name}.json" for name in names)

    on_the_cluster = json.loads(made[0].read_text())
    made[0].unlink()
    here = subprocess.run([*command, "-o", "out"], cwd=tmp_path, text=True, capture_output=True)
    assert here.stdout.startswith("Done: 1. Skipped, as done before: 4.")
    assert json.loads(made[0].read_text()) == on_the_cluster


def test_a_scheduler_that_does_not_answer_is_named(dask, tmp_path, monkeypatch):
    monkeypatch.setattr("webapp.jobs.cluster._CONNECT_SECONDS", 0.2)
    dask.scheduler.kill()
    dask.scheduler.wait()
    result = CliRunner().invoke(main, ["serve", str(tmp_path), "--port", "0", "--scheduler", dask.address])
    assert result.stderr == f"Error: {dask.address}: no Dask scheduler answers there\n"
