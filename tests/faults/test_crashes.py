"""A server or a worker that is killed, and a disk that is full."""

import itertools
import sqlite3
import threading
from contextlib import closing, suppress
from http.client import HTTPException

import pytest
from sqlalchemy import event

from posecore.errors import InputError
from tests.webapp.making import NUMBERED_FRAMES, WRIST, flat_track
from tests.webapp.serving import Server, eventually
from webapp.jobs.supervisor import Supervisor
from webapp.server import serve
from webapp.store import jobs, layers


def test_a_killed_server_loses_no_answered_edit_and_frees_its_project(project, clip):
    labellings = [clip.labelling(frame, {WRIST: (frame, 0)}) for frame in range(NUMBERED_FRAMES)]
    answered = []

    def label():
        with suppress(OSError, HTTPException):
            for frame, operation in enumerate(labellings):
                server.call(f"{clip.path}/edits", {"operation": operation})
                answered.append(frame)

    with Server(project.folder) as server:
        with pytest.raises(InputError, match="another Posemend server has this project open"):
            serve(project.folder, "127.0.0.1", 0, pytest.fail)
        labeller = threading.Thread(target=label)
        labeller.start()
        eventually(lambda: len(answered) >= 10)
        server.process.kill()
        labeller.join()
    with closing(sqlite3.connect(project.database)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    with Server(project.folder) as server:
        logged = server.call(f"{clip.path}/edits?limit=1000")["edits"]
    assert clip.shown().x[answered, WRIST].tolist() == answered
    assert len(answered) <= len(logged) == (clip.shown().source == "placed").sum() <= len(answered) + 1


def test_a_job_whose_server_stopped_runs_again_and_one_whose_worker_died_says_so(api, project, monkeypatch):
    def status(job):
        return api.get(f"/jobs/{job['id']}")["status"]

    interrupted = api.post("/sample")
    with project.write() as session:
        jobs.claim(session, ["import"])
    monkeypatch.setattr(Supervisor, "_lanes_with_work", lambda self: [])
    supervisor = Supervisor(project)
    supervisor.start()
    try:
        assert status(interrupted) == "queued"
        supervisor.wake("files")
        eventually(lambda: status(interrupted) == "running")
        supervisor._workers["files"].kill()
        eventually(lambda: status(interrupted) == "failed")
    finally:
        supervisor.stop()
    assert "worker stopped unexpectedly" in api.get(f"/jobs/{interrupted['id']}")["error"]


def test_a_full_disk_refuses_the_edit_whole_and_takes_it_later(api, project, clip):
    def fill_up(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")  # which SQLite raises to the present size

    clip.put_layer("tracked", flat_track(1))
    operation = {"type": "accept", "person": clip.person, "first": 0, "last": NUMBERED_FRAMES - 1}
    event.listen(project.engine, "checkout", fill_up)
    response = api.client.post(f"/api{clip.path}/edits", json={"operation": operation, "key": "the-same-key"})
    assert response.status_code == 503 and "disk is full" in response.json["message"]
    assert clip.history() == [] and (clip.shown().source == "tracked").all()
    event.remove(project.engine, "checkout", fill_up)
    project.engine.dispose()
    clip.send(operation, key="the-same-key")
    assert (clip.shown().source == "accepted").all()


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
