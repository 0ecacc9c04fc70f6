"""Servers and workers that are killed."""

import itertools
import signal
from contextlib import closing

import pytest
from kills import Trial
from servers import Server, eventually

from tests.webapp.fixtures import on_both_databases
from tests.webapp.making import WRIST, flat_track
from webapp.jobs import running
from webapp.jobs.supervisor import Supervisor
from webapp.store import jobs, layers
from webapp.store.tables import Job


def test_a_server_that_is_killed_at_random_moments_loses_nothing(tmp_path):
    with closing(Trial(tmp_path, seed=1)) as trial:
        for kind in "edits", "imports", "jobs", "migration":
            trial.round(kind)
    assert trial.seen["answered edits"] and trial.seen["finished jobs"]


def test_nor_does_one_on_postgresql(tmp_path, postgres):
    with closing(Trial(tmp_path, seed=2, database=postgres.new_database())) as trial:
        trial.round("imports")
    assert trial.seen["answered edits"] and trial.seen["finished jobs"]


def test_a_crashed_worker_fails_its_job_alone_and_a_retry_does_it(project, clip):
    with Server(project.folder) as server:
        job, behind = server.call("/sample", {}), server.call("/sample", {})
        server.job(job, "running")
        (worker,) = server.workers("files")
        worker.kill()
        assert "worker stopped unexpectedly" in server.job(job, "failed", "done")["error"]
        server.call(f"{clip.path}/edits", {"operation": clip.labelling(0, {WRIST: (1, 2)})})
        server.job(behind, "running", "done")
        server.call(f"/jobs/{behind['id']}", {}, "DELETE")
        server.call(f"/jobs/{job['id']}/retry", {})
        assert server.job(job, "failed", "done")["error"] is None


def test_a_worker_that_hangs_holds_up_neither_an_edit_nor_the_stop(project, monkeypatch):
    monkeypatch.setattr("webapp.jobs.supervisor._EXIT_SECONDS", 0.1)
    supervisor = Supervisor(project)
    supervisor.start()
    supervisor.wake("files")
    (worker := supervisor._workers["files"]).send_signal(signal.SIGSTOP)
    for _ in range(5000):  # more than its pipe holds
        supervisor.wake("files", 10**9, 10**9)
    supervisor.stop()
    assert worker.returncode == -signal.SIGKILL


def test_a_worker_that_cannot_start_is_not_started_for_ever(api, project, monkeypatch):
    monkeypatch.setattr("sys.executable", "/bin/false")
    monkeypatch.setattr("webapp.jobs.supervisor.CHECK_SECONDS", 0.01)
    job, supervisor = api.post("/sample"), Supervisor(project)
    supervisor.start()
    try:
        assert "before it can begin" in eventually(lambda: api.get(f"/jobs/{job['id']}")["error"])
    finally:
        supervisor.stop()


@on_both_databases
def test_a_job_resumes_after_any_number_of_stops_but_only_a_few_crashes(api, project, monkeypatch):
    def serve_and_take_it(clean):
        supervisor = Supervisor(project)
        supervisor.start()
        with project.write() as session:
            taken = jobs.claim(session, ["import"])
        if clean:
            supervisor.stop()
        return taken is not None

    monkeypatch.setattr(Supervisor, "_watch", lambda self: None)
    job = api.post("/sample")
    assert all(serve_and_take_it(clean=True) for _ in range(2 * jobs.MOST_CRASHES))
    assert all(serve_and_take_it(clean=False) for _ in range(jobs.MOST_CRASHES))
    assert not serve_and_take_it(clean=False)
    assert "server crashed 5 times" in api.get(f"/jobs/{job['id']}")["error"]
    api.post(f"/jobs/{job['id']}/retry")
    assert serve_and_take_it(clean=False) and serve_and_take_it(clean=False)


@on_both_databases
def test_a_worker_whose_job_was_taken_over_writes_nothing_more(api, project, clip, monkeypatch):
    def task(own, job, progress):
        with project.write() as session:
            jobs.take(session.get_one(Job, job.id))
        layers.save_layer(own, clip.person, "tracked", flat_track(1), settings={}, made_from={})

    monkeypatch.setattr("webapp.jobs.importing.run_import", task)
    job = api.post("/sample")
    running.run_waiting(project, ["import"])
    assert api.get(f"/jobs/{job['id']}")["status"] == "running"
    assert (clip.shown().source == "none").all()


def test_a_layer_that_is_half_written_is_never_seen(clip, monkeypatch):
    write, turns = layers.write_run, itertools.count()

    def fail_on_the_second_turn(*arguments):
        if next(turns) == 1:
            raise OSError("no space")
        write(*arguments)

    clip.put_layer("tracked", flat_track(1))
    monkeypatch.setattr(layers, "_BATCH", 64)
    monkeypatch.setattr(layers, "write_run", fail_on_the_second_turn)
    with pytest.raises(OSError, match="no space"):
        clip.put_layer("tracked", flat_track(2))
    assert (clip.shown().x == 1).all()


def test_an_idle_worker_ends_and_the_next_job_gets_another(api, project, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import webapp.jobs\nwebapp.jobs.IDLE_SECONDS['labels'] = 0.1")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Server(project.folder) as server:
        for _ in range(2):
            assert server.job(server.call("/scores/report", {}), "done", "failed")["error"] is None
            eventually(lambda: not server.workers("labels"))
