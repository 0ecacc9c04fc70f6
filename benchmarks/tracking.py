"""The tracker.

speed      footage/sleap_dance.mp4 beside MediaPipe Pose. MEDIAPIPE_PYTHON names the Python of an environment of its own
           that has mediapipe==0.10.21
footage    each video in footage/ beside MediaPipe, and through the command line without and with correction
memory     10,000 frames of 1080p
identity   the four people of clips/posetrack, started from their first poses
start_up   --help, and the first pose with nothing compiled yet

Its accuracy is in correction.py.
"""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from judging import CLIPS, SHARED, posemend, run, run_parts, seconds
from video import write_loop, write_piece

from posecore.detect import Detector, load_detector
from posecore.formats.coco import read_coco
from posecore.poses import torso_sizes
from posecore.sample import write_sample
from posecore.track import Start, track_people
from posecore.video import VIDEO_SUFFIXES, open_clip

DANCE = SHARED / "footage/sleap_dance.mp4"
FOOTAGE = sorted(path for path in (SHARED / "footage").iterdir() if path.suffix in VIDEO_SUFFIXES)


def peer(*files: Path) -> list[str]:
    return [os.environ["MEDIAPIPE_PYTHON"], str(Path(__file__).with_name("mediapipe_peer.py")), *map(str, files)]


def beside_mediapipe(detector: Detector, videos: Sequence[Path], rounds: int = 3, method: str = "local") -> str:
    """The median rates of both in turn, once loaded and with decoding."""

    def track(some: Sequence[Path]) -> None:
        for video in some:
            with open_clip(video) as clip:
                track_people(clip, detector, method=method)

    track(videos[:1])
    times = []
    for _ in range(rounds):
        frames, theirs = map(float, subprocess.run(peer(*videos), capture_output=True, check=True).stdout.split())
        times.append([seconds(track, videos), theirs])
    ours, theirs = np.median(times, axis=0)
    return f"{frames / ours:.0f} frames/s, MediaPipe {frames / theirs:.0f}: {theirs / ours:.2f}x"


def as_whole_processes(folder: Path, *options: object) -> str:
    command = "track", DANCE, *options, "--correct", "none", "-o", folder / "dance.json"
    ours, theirs = np.median([[posemend(*command).seconds, run(*peer(DANCE)).seconds] for _ in range(3)], axis=0)
    return f"{ours:.1f} s, MediaPipe {theirs:.1f} s: {theirs / ours:.2f}x"


def speed(folder: Path) -> None:
    print("loaded:", beside_mediapipe(load_detector(), [DANCE]))
    print("as whole processes:", as_whole_processes(folder, "--detector", "yang"))


def footage(folder: Path) -> None:
    for video in FOOTAGE:
        with open_clip(video) as clip:
            line = f"{video.name:44}{len(clip):5} frames of {clip.width}x{clip.height}   "
        line += beside_mediapipe(load_detector(), [video], rounds=1)
        for mode in "none", "double":
            cost = posemend("track", video, "--correct", mode, "-o", folder / f"{video.stem}_{mode}.json")
            line += f"   {mode} {cost.seconds:.1f} s {cost.megabytes:.0f} MB"
        print(line, flush=True)


def memory(folder: Path) -> None:
    write_piece(folder / "piece.mp4")
    for frames in 1000, 10_000:
        write_loop(folder / "piece.mp4", folder / "long.mp4", frames)
        for mode in "none", "double":
            cost = posemend("track", folder / "long.mp4", "--correct", mode, "-o", folder / "long.json")
            posed = read_coco(folder / "long.json").tracks(frames)[1].present.mean()
            print(f"{frames} frames, {mode}: {cost.megabytes:.0f} MB, {cost.seconds:.0f} s, a pose on {posed:.0%}")


def identity(folder: Path) -> None:
    show_identities(load_detector())


def show_identities(detector: Detector) -> None:
    (labels,) = (CLIPS / "posetrack").glob("*.json")
    with open_clip(labels.with_suffix(".mp4")) as clip:
        people = list(read_coco(labels).tracks(len(clip)).values())
        tracks = track_people(clip, detector, starts=[Start.from_keys(person) for person in people])
    truth = np.array([person.xy for person in people])
    for index, (person, track) in enumerate(zip(people, tracks, strict=True)):
        apart = np.ma.median(
            np.ma.masked_invalid(np.linalg.norm(truth - track.as_skeleton(person.skeleton).xy, axis=3)), 2
        )
        apart = apart.filled(np.inf)[:, person.present] / torso_sizes(person.skeleton, person.xy[person.present])
        own = (apart.argmin(axis=0) == index) & (apart[index] < 1)
        print(f"person {index + 1}: their own track is nearest on {own.sum()} of {len(own)} frames, last: {own[-1]}")


def start_up(folder: Path) -> None:
    print(f"--help: {np.median([posemend('--help').seconds for _ in range(5)]):.2f} s (target 0.3)")
    write_sample(folder / "sample.mp4", 30)
    for mode in "none", "double":
        arguments = "track", folder / "sample.mp4", "--correct", mode, "-o", folder / "sample.json"
        cold, warm = (posemend(*arguments, NUMBA_CACHE_DIR=str(folder / mode)).seconds for _ in range(2))
        print(f"30 frames, {mode}: {cold:.1f} s with compiling (target 30), {warm:.1f} s after")


if __name__ == "__main__":
    run_parts(__doc__, speed, footage, memory, identity, start_up)
