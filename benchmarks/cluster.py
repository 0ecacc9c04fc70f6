"""A batch on two one-core Dask workers, against the same batch on one.

python benchmarks/cluster.py [CLIPS] [--clips 16] [--command track|propagate]

CLIPS is a folder of videos, each with its labels beside it as NAME.json; without it, the drawn sample is used. The time
is that of the whole command, from its start to its exit. Each worker is pinned to a core, and has done one clip before,
so that its kernels are loaded. The scheduler and the command share those cores.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from servers import POSEMEND, Dask

from posecore.formats.coco import read_coco, write_coco
from posecore.poses import PoseSet
from posecore.sample import write_sample

TARGET, STRIDE = 1.7, 10


def lay_out(source: Path | None, folder: Path, count: int) -> None:
    """The videos under `all`, the first two again under `first`, and every tenth frame's labels under `keys`."""
    if source is None:
        track = write_sample((source := folder / "drawn") / "sample.mp4")
        write_coco(PoseSet.from_tracks(track.skeleton, {1: track}, len(track), 480, 360), source / "sample.json")
    videos = sorted(source.rglob("*.mp4"))
    for number, place in enumerate(np.linspace(0, len(videos), count, endpoint=False).astype(int)):
        for name in ["all", "first"][: 1 + (number < 2)]:
            (folder / name).mkdir(exist_ok=True)
            shutil.copy(videos[place], folder / name / f"{number}.mp4")
        labels = read_coco(videos[place].with_suffix(".json"))
        frames, picture = 1 + max(image.frame_id or 0 for image in labels.images), labels.images[0]
        tracks = labels.tracks(frames)
        for track in tracks.values():
            track.state[np.arange(frames) % STRIDE > 0] = 0
        keys = PoseSet.from_tracks(labels.skeleton, tracks, frames, picture.width, picture.height)
        write_coco(keys, folder / f"keys/{number}.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", metavar="CLIPS", type=Path, nargs="?")
    parser.add_argument("--clips", type=int, default=16)
    parser.add_argument("--command", choices=["track", "propagate"], default="track")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, closing(Dask()) as dask, dask.client() as client:
        lay_out(arguments.source, folder := Path(scratch), arguments.clips)

        def run(batch: str, out: str) -> float:
            options = ["--labels", "keys", "--detector", "yang", "--scheduler", dask.address, "--again"]
            command, began = [*POSEMEND, arguments.command, batch, "-o", out, *options], time.perf_counter()
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
            return time.perf_counter() - began

        seconds = []
        for workers, core in enumerate(sorted(os.sched_getaffinity(0))[:2], 1):
            dask.add_worker(core)
            client.wait_for_workers(workers)
            run("first", "warm")
            seconds.append(run("all", f"by-{workers}"))
            print(f"{arguments.command}, {arguments.clips} clips, {workers} worker(s): {seconds[-1]:.1f} s", flush=True)
        one, two = ({file.name: file.read_bytes() for file in (folder / out).iterdir()} for out in ("by-1", "by-2"))
    print(f"the outputs are {'the same' if one == two else 'DIFFERENT'}")
    print(f"{(gain := seconds[0] / seconds[1]):.2f}x; target {TARGET}x: {'met' if gain >= TARGET else 'MISSED'}")


if __name__ == "__main__":
    main()
