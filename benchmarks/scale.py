"""How quickly a project of 1,000 clips and 5 million poses answers, against one a tenth that size.

python benchmarks/scale.py [--clips 1000] [--trials 30]

A clip has 5,000 poses in each of three layers, and 250 keyframes with their edits. Twenty labellers share the clips.
Both projects are served at once and asked in turn, each time about another clip, and the medians are compared. The
large one takes 3.5 GB of scratch space.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from page_projects import Film
from servers import Caller, Server, eventually
from team_projects import add_team, make_project

FILM = Film(144, 5000)
TARGET, LABELLERS, REPORT_TRIALS = 1.5, 20, 3

Request = Callable[[Caller, int], Any]


def edit(caller: Caller, clip: int, **operation: object) -> Any:
    return caller.call(f"/clips/{clip}/edits", {"operation": operation})


def drag(caller: Caller, clip: int) -> Any:
    points = [{"joint": 7, "x": random.uniform(0, 50), "y": 60}]
    return edit(caller, clip, type="label", person=clip, frame=1000, points=points)


def scores(caller: Caller, clip: int) -> Any:
    job = caller.call("/scores/report", {})
    eventually(lambda: caller.call(f"/jobs/{job['id']}")["status"] not in ("queued", "running"))
    return caller.call(f"/jobs/{job['id']}")["result"]["layers"]


READS: dict[str, Request] = {
    "the project page": lambda caller, clip: caller.call("/project?limit=40"),
    "searching the clips": lambda caller, clip: caller.call("/project?limit=40&search=mp4"),
    "the project's review queue": lambda caller, clip: caller.call("/review"),
    "the team's page": lambda caller, clip: caller.call("/team?limit=50"),
    "the project's export dialog": lambda caller, clip: caller.call("/exports/choices?limit=50"),
    "the next clip": lambda caller, clip: caller.call(f"/clips/{clip}/neighbours"),
    "opening a clip": lambda caller, clip: caller.call(f"/clips/{clip}"),
    "a frame": lambda caller, clip: caller.call(f"/clips/{clip}/frames/{random.randrange(FILM.frames)}.jpg"),
    "a block of poses": lambda caller, clip: caller.call(f"/clips/{clip}/poses?first=1024&layers=true"),
    "a clip's history": lambda caller, clip: caller.call(f"/clips/{clip}/edits"),
    "a clip's review queue": lambda caller, clip: caller.call(f"/review?clip={clip}"),
    "a clip's scores": lambda caller, clip: caller.call(f"/scores?clip={clip}"),
    "a clip's export dialog": lambda caller, clip: caller.call(f"/exports/choices?clip={clip}"),
}
WRITES: dict[str, Request] = {"a save": drag, "an undo": lambda caller, clip: edit(caller, clip, type="undo")}
LISTS: dict[str, Request] = {
    "every clip": lambda caller, clip: caller.call("/project"),
    "every assignment": lambda caller, clip: caller.call("/team"),
    "every clip's counts": lambda caller, clip: caller.call("/exports/choices"),
}
"""Without a `limit`, which the pages always give, these answers have an entry for each clip."""


def compare(what: str, request: Request, callers: dict[int, Caller], trials: int, writes: bool = False) -> float:
    times: dict[int, list[float]] = {clips: [] for clips in callers}
    for trial in range(trials + 1):
        for clips, caller in callers.items():
            clip, began = 1 + trial * clips // (trials + 1), time.perf_counter()
            request(caller, clip)
            times[clips].append(1000 * (time.perf_counter() - began))
            if writes:  # so that neither server is timed while the other propagates
                eventually(lambda: not caller.call(f"/clips/{clip}")["people"][0]["propagating"])  # noqa: B023
    small, large = (float(np.median(each[1:])) for each in times.values())
    print(f"{what:30}{small:9.1f} ms{large:9.1f} ms{large / small:8.2f}x", flush=True)
    return large / small


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clips", type=int, default=1000)
    parser.add_argument("--trials", type=int, default=30)
    arguments = parser.parse_args()
    random.seed(0)
    with ExitStack() as stack:
        folder, callers = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        for clips in arguments.clips // 10, arguments.clips:
            token, _ = add_team(project := make_project(folder, FILM, clips), LABELLERS)
            callers[clips] = Caller(stack.enter_context(Server(project)).port, token)
        print(f"{'':30}" + "".join(f"{clips:6,} clips" for clips in callers))
        ratios = [compare(what, request, callers, arguments.trials) for what, request in READS.items()]
        ratios += [compare(what, request, callers, arguments.trials // 2, True) for what, request in WRITES.items()]
        verdict = "met" if max(ratios) <= TARGET else "MISSED"
        print(f"{arguments.clips * FILM.frames:,} poses: at worst {max(ratios):.2f}x; target {TARGET}x: {verdict}")
        print("Answers that list every clip:")
        for what, request in LISTS.items():
            compare(what, request, callers, REPORT_TRIALS)
        compare("the project's scores (a job)", scores, callers, 1)


if __name__ == "__main__":
    main()
