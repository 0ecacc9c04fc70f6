"""Propagation's accuracy, each set of clips filled with weights that never saw it, and its speed.

python benchmarks/propagation.py [judge | spacings | slips | speed | retrain] [--network] [--shared FOLDER]

judge      the independent scorer's table for every 10th frame, beside both peers', and the chances' calibration
spacings   other spacings, partial keyframes and the frames beyond the keyframes, beside straight lines
slips      how many planted slips are flagged, and how many untouched keyframes
speed      a whole clip, and the frames around a fix, at 720p
retrain    rebuild the shipped chooser and, from the same spans, those in benchmarks/held_out

With --network, BlazePose's track is evidence in judge and spacings, the true track stands in for it in speed, and
retrain rebuilds the weights that weigh it.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import av
import cv2
import numpy as np
from judging import SHARED

from posecore.detect import blazepose
from posecore.detect.base import Aimed
from posecore.formats.coco import read_coco, write_coco
from posecore.poses import ABSENT, VISIBLE, Track, torso_sizes
from posecore.propagate import (
    find_slips,
    follow_keys,
    neighbouring_frames,
    propagate_frames,
    propagate_people,
    propagate_track,
)
from posecore.propagate.network import learnt_from
from posecore.propagate.solve import CHOOSER_MODEL, with_network
from posecore.sample import sample_clip
from posecore.track.offsets import with_offsets
from posecore.train.propagation import RIGHT, save_chooser
from posecore.train.propagation_examples import draw_examples, puppet_examples
from posecore.train.propagation_puppets import Puppets
from posecore.video import Clip, MemoryClip, import_clip, open_clip
from posecore.video.encoder import Encoder

TRAINING_SETS = "animals", "jhmdb", "parkour", "penn", "posetrack"
HELD_OUT = Path(__file__).with_name("held_out")
FOLDS = {
    HELD_OUT / "without_jhmdb.npz": {"jhmdb"},
    HELD_OUT / "without_parkour.npz": {"parkour"},
    HELD_OUT / "without_small_sets.npz": {"animals", "penn", "posetrack"},
}
"""Weights trained as the shipped ones are, and the sets that they leave out."""


@cache
def unseen_weights(group: str) -> Path:
    """The shipped weights if they never saw this set, else those trained without it."""
    return next(
        path for path in (CHOOSER_MODEL, *FOLDS) if group not in learnt_from(path) + learnt_from(with_network(path))
    )


@dataclass(frozen=True)
class Person:
    group: str
    clip: Clip
    truth: Track

    def keyframes(self, step: int) -> list[int]:
        """Every so many frames or, where that one has no labels, the next that has."""
        chosen: list[int] = []
        for frame in np.flatnonzero(self.truth.present).tolist():
            if not chosen or frame - chosen[-1] >= step:
                chosen.append(frame)
        return chosen

    def keys(self, frames: list[int]) -> Track:
        keys = Track.empty(self.truth.skeleton, len(self.truth))
        keys[frames] = self.truth[frames]
        return keys

    def misses(self, xy: np.ndarray) -> np.ndarray:
        """(frames, joints) the labelled joints that are absent, or further than 0.2 torso from their label."""
        errors = np.linalg.norm(xy - self.truth.xy, axis=-1) / torso_sizes(self.truth.skeleton, self.truth.xy)[:, None]
        return np.asarray((self.truth.state != ABSENT) & ~(errors <= RIGHT))


def people(shared: Path, every: int = 1) -> Iterator[Person]:
    """Everyone in the clips; with `every`, in that share of the clips of the sets that have over ten."""
    for folder in sorted((shared / "clips").iterdir()):
        paths = sorted(folder.glob("*.json"))
        for path in paths[:: every if len(paths) > 10 else 1]:
            with open_clip(path.with_suffix(".mp4")) as video:
                clip = MemoryClip(list(video.frames()))
            for truth in read_coco(path).tracks(len(clip)).values():
                yield Person(folder.name, clip, truth)


def straight_lines(keys: Track) -> np.ndarray:
    """Each joint drawn straight from point to point, and held still beyond them."""
    xy = np.full_like(keys.xy, np.nan)
    for joint, axis in np.ndindex(xy.shape[1:]):
        if (at := np.flatnonzero(keys.state[:, joint])).size:
            xy[:, joint, axis] = np.interp(np.arange(len(keys)), at, keys.xy[at, joint, axis])
    return xy


def judge(shared: Path, network: Aimed | None) -> None:
    def run(*arguments: object) -> None:
        subprocess.run([sys.executable, shared / "bench/judge.py", *map(str, arguments)], check=True)

    clips, judged = shared / "clips", []
    with tempfile.TemporaryDirectory() as scratch:
        given, out = Path(scratch, "keys"), Path(scratch, "out")
        run("keys", clips, given)
        run("peers", clips, given, out)
        for path in sorted(given.rglob("*.json")):
            name, labels = path.relative_to(given), read_coco(path)
            with open_clip(path.with_suffix(".mp4")) as clip:
                filled = propagate_people(clip, labels, network=network, weights=unseen_weights(path.parent.name))
            write_coco(filled, out / "posemend" / name)
            for number, truth in read_coco(clips / name).tracks(len(clip)).items():
                track = filled.tracks(len(clip))[number]
                scored = (truth.state == VISIBLE) & (track.state != ABSENT) & (track.score < 1)
                judged.append(np.c_[track.score[scored], ~Person("", clip, truth).misses(track.xy)[scored]])
        for method in "lines", "points", "posemend":
            print(f"\n{method}", flush=True)
            run("fill", clips, out / method)
    chance, right = np.concatenate(judged).T
    print(f"\n{'chance':14}{'joints':>8}{'said right %':>14}{'right %':>10}   (all sets, the clips' ends too)")
    for low, high in [*pairwise([0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97, 1]), (0, 1)]:
        if (among := (chance >= low) & (chance < high)).any():
            said, found = 100 * chance[among].mean(), 100 * right[among].mean()
            print(f"{low:.2f} to {high:.2f}  {among.sum():8}{said:14.1f}{found:10.1f}")


def _trials(person: Person) -> Iterator[tuple[str, Track, np.ndarray]]:
    """A caption, the keys, and the frames to score."""
    frame = np.arange(len(person.truth))
    for step in 5, 10, 20, 30, 60:
        if len(frames := person.keyframes(step)) > 1 and frames[1] > frames[0] + 1:
            yield f"every {step}th frame", person.keys(frames), (frame > frames[0]) & (frame < frames[-1])
    keys = person.keys(frames := person.keyframes(10))
    for number, at in enumerate(frames[1:-1]):
        keys.xy[at, number % 2 :: 2], keys.state[at, number % 2 :: 2] = np.nan, ABSENT
    yield "every 10th, half the joints", keys, (frame > frames[0]) & (frame < frames[-1])
    labelled = np.flatnonzero(person.truth.present)
    middle = int(labelled[len(labelled) // 2])
    yield "up to 10 frames from the only one", person.keys([middle]), abs(frame - middle) <= 10


def spacings(shared: Path, network: Aimed | None) -> None:
    tallies: dict[str, dict[str, np.ndarray]] = defaultdict(lambda: defaultdict(lambda: np.zeros(4)))
    for person in people(shared, every=3):
        for caption, keys, among in _trials(person):
            scored = among[:, None] & (person.truth.state == VISIBLE) & (keys.state == ABSENT) & keys.state.any(axis=0)
            if scored.any():
                rows = np.flatnonzero(among)
                frames, track = range(rows[0], rows[-1] + 1), keys.copy()
                sighted = follow_keys(person.clip, network, [keys])[0] if network else None
                guide = None if sighted is None else with_offsets(sighted, keys)
                weights = unseen_weights(person.group)
                track[rows] = propagate_frames(person.clip, keys, frames, guide, sighted=sighted, weights=weights)
                columns = scored, person.misses(straight_lines(keys)), person.misses(track.xy), 1 - track.score
                tallies[caption][person.group] += [column[scored].sum() for column in columns]
    print(f"{'miss %, mean of sets':36}{'sets':>5}{'lines':>8}{'posemend':>10}{'it expected':>13}")
    for caption, groups in tallies.items():
        lines, ours, expected = np.mean([100 * tally[1:] / tally[0] for tally in groups.values()], axis=0)
        print(f"{caption:36}{len(groups):5}{lines:8.1f}{ours:10.1f}{expected:13.1f}")


def slips(shared: Path, network: Aimed | None) -> None:
    rng = np.random.default_rng(0)
    flagged: dict[str, list[bool]] = defaultdict(list)
    for person in people(shared):
        skeleton, frames = person.truth.skeleton, person.keyframes(10)
        false = {slip.frame for slip in find_slips(person.keys(frames))}
        flagged["untouched"] += [frame in false for frame in frames]
        sizes = torso_sizes(skeleton, person.truth.xy)
        for frame in set(frames[1:-1]) - false:
            pose, pair = person.truth.xy[frame], list(rng.choice(skeleton.mirror_pairs))
            one_pair, stray = pose.copy(), pose.copy()
            one_pair[pair] = pose[pair[::-1]]
            stray[pair[0]] += sizes[frame] * np.array([np.cos(turn := rng.uniform(0, 2 * np.pi)), np.sin(turn)])
            planted = {"all sides swapped": pose[skeleton.mirror_order], "one pair swapped": one_pair}
            for kind, xy in (planted | {"one joint a torso off": stray}).items():
                keys = person.keys(frames)
                keys.xy[frame] = xy
                if person.misses(keys.xy)[frame].any() and np.array_equal(np.isnan(xy), np.isnan(pose)):
                    flagged[kind].append(any(slip.frame == frame for slip in find_slips(keys)))
    for kind, found in flagged.items():
        print(f"{kind:24}{len(found):5} keyframes, {100 * np.mean(found):5.1f} % flagged")


def speed(shared: Path, network: Aimed | None) -> None:
    sample, truth = sample_clip(301)
    truth.xy[:] = 2 * truth.xy + (160.5, 0.5)
    with tempfile.TemporaryDirectory() as scratch:
        video = Path(scratch, "sample.mp4")
        with closing(Encoder(video, 30, {"preset": "veryfast", "g": "250"})) as encoder:
            for picture in sample.frames():
                wide = cv2.copyMakeBorder(cv2.resize(picture, (960, 720)), 0, 0, 160, 160, cv2.BORDER_REFLECT)
                encoder.write(av.VideoFrame.from_ndarray(np.asarray(wide, np.uint8), "rgb24"))
        keys = Person("", sample, truth).keys(list(range(0, len(truth), 10)))
        sighted = replace(truth, score=np.full(truth.score.shape, 0.9)) if network else None
        propagate_frames(open_clip(video), keys, range(1, 2), sighted=sighted)  # loads the compiled kernels

        start, cpu = time.perf_counter(), time.process_time()
        propagate_track(open_clip(video), keys, sighted=sighted)
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
        print(f"a whole 720p clip: {len(keys) / seconds:.0f} frames/s ({1000 * cpu / len(keys):.1f} ms of CPU a frame)")

        with import_clip(video, Path(scratch, "stored"), keep="link") as stored:
            times = []
            for frame in np.random.default_rng(0).permutation(np.arange(10, 300, 10)):
                start, cpu = time.perf_counter(), time.process_time()
                propagate_frames(stored.quick, keys, neighbouring_frames(keys, frame), sighted=sighted)
                times.append((time.perf_counter() - start, time.process_time() - cpu))
        (median, cpu), (slow, _) = 1000 * np.percentile(times, [50, 95], axis=0)
        print(f"two spans around a fix: median {median:.0f} ms, 95th percentile {slow:.0f} ms ({cpu:.0f} ms of CPU)")


def retrain(shared: Path, network: Aimed | None) -> None:
    examples = [example for group in TRAINING_SETS for example in draw_examples(shared / "clips" / group, network)]
    puppets = Puppets(shared / "penn_motion.npz", shared / "stills/lsp_train.json")
    examples += puppet_examples(puppets, sighted=network is not None)
    for path, left_out in {CHOOSER_MODEL: set(), **FOLDS}.items():
        path = with_network(path) if network else path
        save_chooser([example for example in examples if example.group not in left_out], path)
        print(f"wrote {path.name}", flush=True)


def main() -> None:
    parts: dict[str, Callable[[Path, Aimed | None], None]] = {
        part.__name__: part for part in (judge, spacings, slips, speed, retrain)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", choices=parts, default="judge")
    parser.add_argument("--shared", type=Path, default=SHARED, help="the folder with clips/ and bench/judge.py")
    parser.add_argument("--network", action="store_true")
    arguments = parser.parse_args()
    network = blazepose.load(arguments.shared / "models/blazepose") if arguments.network else None
    parts[arguments.part](arguments.shared, network)


if __name__ == "__main__":
    main()
