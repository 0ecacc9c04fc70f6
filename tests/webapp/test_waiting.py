"""Who waits for whom in the server."""

import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from servers import PATIENCE_SECONDS, Server, eventually

from tests.webapp.making import WRIST
from webapp import turnstile
from webapp.jobs.live import Propagator
from webapp.store.watching import Watch, versions


@pytest.fixture
def send(monkeypatch):
    """Starts a request, which runs until its event is set. `send.begun` names those that were let in."""
    monkeypatch.setattr(turnstile, "_LEASE_SECONDS", PATIENCE_SECONDS)
    ends = []

    def app(environ, end):
        send.begun.append(environ["PATH_INFO"])
        end.wait()

    def send(method, path):
        ends.append(threading.Event())
        pool.submit(gate, {"REQUEST_METHOD": method, "PATH_INFO": path}, ends[-1])
        return ends[-1]

    send.begun, gate = [], turnstile.Turnstile(app)
    with ThreadPoolExecutor(8) as pool:
        yield send
        for end in ends:
            end.set()


def test_a_save_passes_the_requests_that_wait_and_keeps_them_waiting(send):
    reads = [send("GET", "/poses") for _ in range(4)]
    eventually(lambda: len(send.begun) == 4)
    send("GET", "/late")
    save = send("POST", "/edits")
    eventually(lambda: "/edits" in send.begun)
    for read in reads:
        read.set()
    send("POST", "/second/edits").set()
    eventually(lambda: "/second/edits" in send.begun)
    assert "/late" not in send.begun
    save.set()
    eventually(lambda: "/late" in send.begun)


def test_slow_requests_shut_nobody_out(send, monkeypatch):
    monkeypatch.setattr(turnstile, "_LEASE_SECONDS", 0.01)
    send("POST", "/edits")
    for _ in range(7):
        send("GET", "/scores")
    eventually(lambda: len(send.begun) == 8)


def test_each_page_is_woken_by_its_own_clip(project, clip, sample):
    watch = Watch(project, versions)
    with ThreadPoolExecutor(2) as pool:
        waits = [pool.submit(watch.await_change, c.id, c.state()["version"], PATIENCE_SECONDS) for c in (clip, sample)]
        clip.label(0, {WRIST: (1, 2)})
        waits[0].result(PATIENCE_SECONDS / 2)
        assert not waits[1].done()
        sample.label(0, {WRIST: (1, 2)})
        waits[1].result(PATIENCE_SECONDS / 2)


def test_the_server_has_a_thread_for_every_page_that_waits(project, clip):
    waiting = f"{clip.path}?since={clip.state()['version']}&wait=true"
    with Server(project.folder) as server, ThreadPoolExecutor(30) as pool:
        before = psutil.Process(server.process.pid).num_threads()
        eventually(
            lambda: (
                all(pool.map(server.call, [waiting] * 30))
                and psutil.Process(server.process.pid).num_threads() > before + 15
            )
        )


def test_news_can_wait_for_the_filled_frames_and_bring_their_poses(project, clip, monkeypatch):
    monkeypatch.setattr("webapp.api.clips._LONGEST_WAIT", PATIENCE_SECONDS)
    since = clip.state(filled=True)["version"]
    clip.label(70, {WRIST: (1, 2)})
    with ThreadPoolExecutor(1) as pool:
        news = pool.submit(clip.state, since=since, filled=True, blocks="1,9")
        eventually(lambda: clip.api.app.extensions["posemend"].fill_watch._waiting)
        Propagator(project).step(clip.person)
        (person,) = news.result(PATIENCE_SECONDS / 2)["people"]
    (block,) = (summary for summary in person["summaries"] if "poses" in summary)
    assert block["poses"] == clip.api.get(f"{clip.path}/poses", first=64)["people"][str(clip.person)]
    assert not person["neighbours_pending"] and block["poses"]["state"][7][WRIST]


def test_a_server_that_nobody_watches_lets_go_of_its_videos(project, api, clip):
    def open_videos():
        return [file for file in psutil.Process().open_files() if file.path.startswith(str(project.folder / "media"))]

    services, frame = api.app.extensions["posemend"], f"/api{clip.path}/frames/3.jpg?size=32"
    picture = api.client.get(frame).data
    services.rest()
    assert open_videos()
    services.rest()
    assert not open_videos() and api.client.get(frame).data == picture
