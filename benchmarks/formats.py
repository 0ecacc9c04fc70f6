"""Writing and reading many poses in each format, against sleap-io on COCO; and writing frames.

python benchmarks/formats.py [--poses 100000] [--decimals 2] [--video VIDEO] [--only FORMAT ...]

The poses are one person's 17 joints on every frame of one clip, so there are as many pictures as poses. Each step runs
in a fresh process. Its memory is that process's peak, with the interpreter and the poses; its time is without imports.
"""

import argparse
import pickle
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from posecore.formats.catalogue import FORMATS
from posecore.formats.dataset import SOURCES, Dataset, assemble, frame_picture
from posecore.formats.reading import read_labels
from posecore.formats.writing import JPEG_QUALITY, Settings, write_bundle, write_file
from posecore.skeleton import COCO17

TEXT_FORMATS = [name for name in FORMATS if name not in ("slp", "npz", "mp4")]
SECONDS_TARGET, MEGABYTES_TARGET, SLEAP_IO_TARGET, FRAMES_TARGET = 5, 500, 2, 0.5
SIZE = 1920, 1080
DRAWN_FRAMES = 600


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:5.2f} s ({self.cpu:5.2f} of CPU) {self.megabytes:5.0f} MB"

    @property
    def on_target(self) -> bool:
        return self.seconds <= SECONDS_TARGET and self.megabytes < MEGABYTES_TARGET


def measured(work: Callable[[], Any]) -> tuple[Cost, Any]:
    start, cpu = time.perf_counter(), time.process_time()
    result = work()
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    return Cost(seconds, cpu, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000), result


def apart(step: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(step, *arguments).result()


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def random_poses(count: int, decimals: int) -> Dataset:
    random, shape = np.random.default_rng(0), (count, len(COCO17))
    return assemble(
        COCO17,
        [frame_picture("walk", frame, SIZE, round(frame / 30, 6)) for frame in range(count)],
        np.arange(count),
        np.ones(count),
        random.uniform(0, SIZE, (*shape, 2)).round(decimals),
        state=random.choice(3, shape, p=[0.05, 0.1, 0.85]),
        score=random.random(shape),
        source=random.integers(1, len(SOURCES), shape),
    )


def save_poses(path: Path, count: int, decimals: int) -> None:
    path.write_bytes(pickle.dumps(random_poses(count, decimals)))


def write(poses: Path, out: Path, to: str) -> Cost:
    with poses.open("rb") as file:
        data = pickle.load(file)
    settings = Settings(to)
    return measured(lambda: write_bundle([data], out, settings) if to == "yolo" else write_file(data, out, settings))[0]


def read(path: Path, count: int) -> Cost:
    cost, data = measured(lambda: read_labels(path))
    assert len(data.poses) == count
    return cost


def with_sleap_io(path: Path, count: int) -> tuple[Cost, Cost]:
    """Writing and reading. It reads only the poses whose pictures are there, so each gets an empty file."""
    import sleap_io

    (path.parent / "walk").mkdir()
    for frame in range(count):
        (path.parent / frame_picture("walk", frame).file_name).touch()
    reading, labels = measured(lambda: sleap_io.load_coco(str(path)))
    assert sum(map(len, labels)) == count
    return measured(lambda: sleap_io.save_coco(labels, str(path.with_name("theirs.json"))))[0], reading


def measure_format(poses: Path, to: str, count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "labels")
        writing, reading = apart(write, poses, out, to), apart(read, out, count)
        size = sum(file.stat().st_size for file in Path(scratch).rglob("*") if file.is_file())
        outcome = verdict(writing.on_target and reading.on_target) if to in TEXT_FORMATS else "no text format"
        print(f"{to:16}write {writing}   read {reading}   file {size / 1e6:4.0f} MB   {outcome}", flush=True)
        if to == "coco":
            theirs = apart(with_sleap_io, out, count)
            gains = [their.seconds / our.seconds for their, our in zip(theirs, (writing, reading), strict=True)]
            print(f"{'  sleap-io':16}write {theirs[0]}   read {theirs[1]}")
            outcome = verdict(min(gains) >= SLEAP_IO_TARGET)
            print(f"  {gains[0]:.1f}x its speed in writing, {gains[1]:.1f}x in reading; target 2x: {outcome}")


def measure_frames(video: Path | None) -> None:
    import av
    import cv2

    from posecore.sample import write_sample
    from posecore.video import open_clip

    def bare(path: Path) -> None:
        with av.open(path) as container:
            container.streams.video[0].codec_context.thread_type = "AUTO"
            for frame in container.decode(video=0):
                cv2.imencode(".jpg", frame.to_ndarray(format="bgr24"), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])

    with tempfile.TemporaryDirectory() as scratch:
        if not video:
            write_sample(video := Path(scratch, "sample.mp4"), DRAWN_FRAMES)
        with open_clip(video) as clip:
            data, settings = random_poses(len(clip), 2), Settings(images=True, video=lambda name: nullcontext(clip))
            floor = measured(lambda: bare(video))[0].seconds
            ours = measured(lambda: write_bundle([data], Path(scratch, "out.zip"), settings))[0].seconds
    print(
        f"frames of {clip.width}x{clip.height}: {len(clip) / ours:.0f} a second into a zip; bare decoding and JPEG "
        f"{len(clip) / floor:.0f}; {floor / ours:.2f}x, target 0.5x: {verdict(floor / ours >= FRAMES_TARGET)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--poses", type=int, default=100_000)
    parser.add_argument("--decimals", type=int, default=2, help="of the coordinates; the editor shows 2")
    parser.add_argument("--video", type=Path, help="write this video's frames in place of the sample's")
    parser.add_argument("--only", nargs="*", choices=FORMATS, default=[*TEXT_FORMATS, "npz", "slp"], metavar="FORMAT")
    arguments = parser.parse_args()
    print(f"{arguments.poses:,} poses; target for 100,000 as text: {SECONDS_TARGET} s and under {MEGABYTES_TARGET} MB")
    with tempfile.TemporaryDirectory() as scratch:
        apart(save_poses, poses := Path(scratch, "poses"), arguments.poses, arguments.decimals)
        for to in arguments.only:
            measure_format(poses, to, arguments.poses)
    measure_frames(arguments.video)


if __name__ == "__main__":
    main()
