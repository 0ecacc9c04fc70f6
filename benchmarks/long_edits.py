"""What an edit over a whole long clip takes, and how long it keeps someone else's saves waiting.

python benchmarks/long_edits.py [--frames 18000] [--import-poses 100000]

Meanwhile a second labeller saves a joint of another clip 20 times a second. The import is sent as the page sends a
large file, and its memory is the peak of the server with all its workers, less what they held before.
"""

import argparse
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from page_projects import Film
from servers import Caller, Server, eventually
from team_projects import label_file, make_project

GAP_SECONDS = 0.05


def beside_saves(what: str, work: Callable[[], Any], server: Server) -> Any:
    def keep_saving() -> tuple[float, float]:
        longest, peak = 0.0, held
        with closing(Caller(server.port)) as caller:
            while not over.wait(GAP_SECONDS):
                points, began = [{"joint": 7, "x": time.time() % 50, "y": 60}], time.perf_counter()
                caller.call(
                    "/clips/2/edits", {"operation": {"type": "label", "person": 2, "frame": 5, "points": points}}
                )
                longest, peak = max(longest, time.perf_counter() - began), max(peak, server.megabytes())
        return longest, peak

    over, held = threading.Event(), server.megabytes()
    with ThreadPoolExecutor(1) as pool:
        saving, began = pool.submit(keep_saving), time.perf_counter()
        try:
            answer, seconds = work(), time.perf_counter() - began
        finally:
            over.set()
        longest, peak = saving.result()
    print(f"{what:32}{seconds:8.1f} s{1000 * longest:12.0f} ms{peak - held:8.0f} MB", flush=True)
    return answer


def as_job(server: Server, path: str) -> float:
    """Returns the longest time for which its progress stood still."""
    job, changes = server.call(f"{path}?job=true", {"kind": "labels", "overwrite": True}), {-1: time.perf_counter()}
    while job["status"] in ("queued", "running"):
        time.sleep(0.1)
        job = server.call(f"/jobs/{job['id']}")
        changes.setdefault(job["progress"], time.perf_counter())
    assert job["status"] == "done", job["error"]
    return max(later - earlier for earlier, later in pairwise(changes.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=18_000)
    parser.add_argument("--import-poses", type=int, default=100_000)
    arguments = parser.parse_args()
    film = Film(144, arguments.frames)
    whole = {"person": 1, "first": 0, "last": film.frames - 1}
    with tempfile.TemporaryDirectory() as scratch:
        project = make_project(folder := Path(scratch), film, 3)
        with Server(project) as server:
            server.call("/clips/2/edits", {"operation": {"type": "clear", "person": 2, "first": 0, "last": 0}})
            eventually(lambda: not server.call("/clips/2")["people"][0]["propagating"])  # the worker has started
            print(f"{f'{film.frames:,} frames':32}{'takes':>10}{'longest save':>15}{'memory':>11}")
            edits = {
                "accept all": {"type": "accept", **whole},
                "undo": {"type": "undo"},
                "redo": {"type": "redo"},
                "mark away": {"type": "presence", "present": False, **whole},
                "mark back": {"type": "presence", "present": True, **whole},
                "split": {"type": "split", "person": 1, "frame": 10},
                "switch the skeleton": {"type": "set_clip", "skeleton": "coco17"},
                "go back past all that": {"type": "restore", "revision": server.call("/clips/1")["revision"]},
            }
            for what, operation in edits.items():
                beside_saves(what, partial(server.call, "/clips/1/edits", {"operation": operation}), server)
            file = label_file(folder, film, arguments.import_poses)
            path = f"/clips/3/imports/{server.upload(file.name, file.read_bytes())}"
            for what, route in ("preview", f"{path}/preview"), ("import", path):
                still = beside_saves(f"{what} {arguments.import_poses:,} poses", partial(as_job, server, route), server)
                print(f"  its progress stood still for at most {still:.1f} s")


if __name__ == "__main__":
    main()
