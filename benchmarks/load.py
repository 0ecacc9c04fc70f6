"""Twenty labellers on one server while a tracking job runs.

python benchmarks/load.py [--labellers 20] [--seconds 40] [--traffic page|plain] [--import-poses N]

Each has an account and a 720p clip of their own. Twice a second they step to the next frame and save a joint, whether
or not the server keeps up: a save's time runs from when it was due. With `plain` traffic a step fetches the picture and
the poses. With `page` traffic they ask all that the editor does: it also fetches the next keyframe's picture, announces
each edit, and asks for the news with their poses until the frames beside it are filled. They run on the same machine.
"""

import argparse
import random
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from page_projects import STRIDE, Film
from servers import Caller, Server, eventually
from team_projects import add_team, label_file, make_project
from video import show

FILM = Film(720, 250)
BEAT_SECONDS, DRAG_SECONDS, WARM_UP_BEATS = 0.5, 0.2, 4
SAVE_TARGET, WRIST, BLOCK, AHEAD = 100, 6, 64, 16


class Labeller:
    def __init__(self, server: Server, token: str, clip: int, like_the_page: bool) -> None:
        self._callers = [Caller(server.port, token) for _ in range(3)]  # a browser uses several connections at once
        self._path, self._person, self._like_the_page = f"/clips/{clip}", clip, like_the_page
        self._state, self._frame = self._callers[0].call(self._path), FILM.frames // 4
        self._saved, self._done = threading.Event(), False
        self._blocks = frozenset[int]()
        self.placed: dict[int, list[float]] = {}
        self.times: dict[str, list[float]] = defaultdict(list)

    def step(self, start: float, beats: int) -> None:
        caller = self._callers[0]
        for beat in range(beats):
            due = _sleep_until(start + beat * BEAT_SECONDS)
            self._frame = frame = _frame_at(beat)
            caller.call(f"{self._path}/frames/{frame}.jpg")
            near = frozenset({frame // BLOCK, min(frame + AHEAD, FILM.frames - 1) // BLOCK})
            for block in near - self._blocks if self._like_the_page else [frame // BLOCK]:
                caller.call(f"{self._path}/poses?first={block * BLOCK}")
            self._blocks |= near
            self._note("step", beat, due)
            if self._like_the_page:
                caller.call(f"{self._path}/prepare", {"person": self._person, "frame": frame})
                if frame % STRIDE == 0:
                    caller.call(f"{self._path}/frames/{min(frame + STRIDE, FILM.frames - 1)}.jpg")

    def save(self, start: float, beats: int) -> None:
        truth = FILM.truth(0).xy[:, WRIST]
        try:
            for beat in range(beats):
                due, frame = _sleep_until(start + beat * BEAT_SECONDS + DRAG_SECONDS), _frame_at(beat)
                x, y = (truth[frame] + beat / 1000).tolist()
                points = [{"joint": WRIST + 1, "x": x, "y": y}]
                operation = {"type": "label", "person": self._person, "frame": frame, "points": points}
                body = {"operation": operation, "client": self._path, "base": self._state["revision"]}
                assert self._callers[1].call(f"{self._path}/edits", body)["edit"]["kind"] == "edit"
                self._note("save", beat, due)
                self.placed[frame] = [x, y]
                self._saved.set()
        finally:
            self._done = True
            self._saved.set()

    def follow(self, start: float, beats: int) -> None:
        """As static/js/editor/state/news.js does."""
        caller = self._callers[2]
        while self._like_the_page and not self._done:
            (person,) = self._state["people"]
            awaited = any(first <= self._frame <= last for first, last in person["stale"])
            pause = 3 if not person["propagating"] else 0.35 if awaited else 1.5
            filled = person["neighbours_pending"] or self._saved.wait(pause)
            self._saved.clear()
            blocks = ",".join(str(block) for block in self._blocks if abs(block - self._frame // BLOCK) <= 1)
            self._state = caller.call(f"{self._path}?since={self._state['version']}&filled={filled}&blocks={blocks}")

    def _note(self, what: str, beat: int, due: float) -> None:
        if beat >= WARM_UP_BEATS:
            self.times[what].append(1000 * (time.perf_counter() - due))

    def lost(self, beats: int) -> int:
        caller = self._callers[0]
        shown = caller.call(f"{self._path}/poses?count={FILM.frames}")["people"][str(self._person)]["xy"]
        logged = sum(edit["author"] != "model" for edit in caller.call(f"{self._path}/edits?limit=1000")["edits"])
        return max(abs(beats - logged), sum(shown[frame][WRIST] != xy for frame, xy in self.placed.items()))

    def is_filled(self) -> bool:
        return not self._callers[0].call(self._path)["people"][0]["neighbours_pending"]


def _frame_at(beat: int) -> int:
    return (FILM.frames // 4 + beat) % FILM.frames


def _sleep_until(moment: float) -> float:
    time.sleep(max(moment - time.perf_counter(), 0))
    return moment


def _cpu(server: Server) -> np.ndarray:
    """Seconds so far, of the server's own process and of the worker that propagates."""
    processes = psutil.Process(server.process.pid), *server.workers("live")
    return np.array([sum(process.cpu_times()[:2]) for process in processes])


def keep_tracking(admin: Caller, clip: int, until: Callable[[], bool]) -> list[bool]:
    """Returns, for each look, whether the clip was being tracked or corrected."""
    looks = []
    while not until():
        statuses = {job["status"] for job in admin.call(f"/clips/{clip}?since={2**30}")["jobs"]}
        assert "failed" not in statuses
        if "queued" not in statuses:
            admin.call(f"/clips/{clip}/track", {"detector": "yang"})
        looks.append("running" in statuses)
        time.sleep(1)
    return looks


def import_labels(admin: Caller, clip: int, file: Path) -> None:
    upload, began = admin.upload(file.name, file.read_bytes()), time.perf_counter()
    done = admin.call(f"/clips/{clip}/imports/{upload}", {"kind": "labels", "overwrite": True})
    print(f"imported {done['read']['poses']:,} poses meanwhile, in {time.perf_counter() - began:.1f} s")


def measure(folder: Path, arguments: argparse.Namespace, traffic: str) -> None:
    count, beats = arguments.labellers, WARM_UP_BEATS + round(arguments.seconds / BEAT_SECONDS)
    project = make_project(folder, FILM, count + 2).rename(folder / traffic)
    token, tokens = add_team(project, count)
    file = arguments.import_poses and label_file(folder, FILM, arguments.import_poses)
    with (
        Server(project) as server,
        closing(Caller(server.port, token)) as admin,
        ThreadPoolExecutor(3 * count + 1) as pool,
    ):
        team = [Labeller(server, own, clip, traffic == "page") for clip, own in enumerate(tokens, 1)]
        job = admin.call(f"/clips/{count + 1}/track", {"detector": "yang"})
        admin.call(
            f"/clips/{count + 2}/edits", {"operation": {"type": "clear", "person": count + 2, "first": 0, "last": 0}}
        )
        eventually(lambda: admin.call(f"/jobs/{job['id']}")["progress"])  # the workers have loaded their kernels
        eventually(lambda: not admin.call(f"/clips/{count + 2}")["people"][0]["neighbours_pending"])
        process, began = psutil.Process(server.process.pid), time.perf_counter() + 0.5
        used, starts = _cpu(server), random.Random(0)
        running: list[Any] = []
        for labeller in team:
            start = began + starts.uniform(0, BEAT_SECONDS)
            running += [pool.submit(part, start, beats) for part in (labeller.step, labeller.save, labeller.follow)]
        if file:
            running.append(pool.submit(import_labels, Caller(server.port, token), count + 2, file))
        looks = keep_tracking(admin, count + 1, until=lambda: all(part.done() for part in running))
        ended, used = time.perf_counter(), _cpu(server) - used
        errors = [error for part in running if (error := part.exception())]
        eventually(lambda: all(labeller.is_filled() for labeller in team))
        caught_up, lost = time.perf_counter() - ended, sum(labeller.lost(beats) for labeller in team)
        memory = process.memory_info().rss
    print(f"{count} labellers, {traffic} traffic: {count * beats:,} saves, {len(errors)} errors, {lost} lost")
    for error in errors[:3]:
        print(f"  {error!r}")
    for what, target in ("save", SAVE_TARGET), ("step", None):
        show(what, [each for labeller in team for each in labeller.times[what]], target)
    print(f"a job ran {np.mean(looks):.0%} of the time")
    print(f"the frames beside all edits were filled {caught_up:.1f} s after the last")
    own, propagating = 1000 * used / count / beats
    print(f"the server took {memory / 1e6:.0f} MB")
    print(f"CPU for a step and its save: {own:.1f} ms in the server, {propagating:.1f} ms in propagation")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--labellers", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--traffic", choices=["page", "plain"], help="Default: one after the other.")
    parser.add_argument("--import-poses", type=int, default=0, help="Meanwhile, import so many labels, up to 49,000.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for traffic in [arguments.traffic] if arguments.traffic else ["plain", "page"]:
            measure(Path(scratch), arguments, traffic)


if __name__ == "__main__":
    main()
