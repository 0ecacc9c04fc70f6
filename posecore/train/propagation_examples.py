"""Spans drawn from labelled clips, for training propagation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from posecore.detect import Detector
from posecore.formats.coco import read_coco
from posecore.poses import VISIBLE, Track, torso_sizes
from posecore.propagate import follow_keys
from posecore.propagate.candidates import Evidence
from posecore.propagate.span import body_size, build_span
from posecore.propagate.stage import as_points
from posecore.train.propagation_puppets import Puppets
from posecore.video import MemoryClip, open_clip

SPAN_KINDS = {
    (10, 1, "whole"): 5,
    (10, 2, "whole"): 2,
    (6, 2, "whole"): 1.5,
    (20, 1, "whole"): 1,
    (5, 1, "checked"): 5,
    (3, 1, "checked"): 3,
    (10, 1, "fixed"): 1,
    (10, 1, "open"): 4,
    (10, 2, "open"): 1,
    (10, 1, "partial"): 1,
}
"""How many spans to draw from a track, by (frames from end to end, playing speed, which joints are given).

`whole`: all on both ends. `checked`: the same, but on one end some are a little off, as accepted joints are.
`fixed`: also a few between. `open`: none on the last frame, and the first may be accepted. `partial`: a few there.
"""
ROUGH_SHARE = 0.3
"""Of the spans, whose labels are made to wander. From them the networks learn to tell a rough labeller's keyframes."""
PUPPET_SPANS = 600


@dataclass(frozen=True)
class Example:
    """A span with its labels, for the rows of a `Choice`."""

    group: str
    evidence: Evidence
    truth: np.ndarray
    """NaN where there is no label."""
    tolerance: np.ndarray
    """The frame's own torso size, on the stage."""
    visible: np.ndarray


def given_points(track: Track, frames: range, kind: str, rng: np.random.Generator) -> np.ndarray:
    """The points that a person has placed: on `frames`, and on the keyframe before and the one after."""
    length = frames[-1] - frames[0]
    xy = np.full((len(frames) + 2, *track.xy.shape[1:]), np.nan)
    xy[1] = track.xy[frames[0]]
    few = rng.random(len(track.skeleton)) < rng.uniform(0.1, 0.5)
    if kind == "partial":
        xy[-2, few] = track.xy[frames[-1], few]
    elif kind != "open":
        for row, frame in (0, frames[0] - length), (-2, frames[-1]), (-1, frames[-1] + length):
            if 0 <= frame < len(track):
                xy[row] = track.xy[frame]
    if kind == "checked" or (kind == "open" and rng.random() < 0.6):
        end = rng.choice([1, -2]) if kind == "checked" else 1
        size = np.nan_to_num(torso_sizes(track.skeleton, xy[end]))
        xy[end, ~few] += 0.05 * size * rng.normal(size=xy[end, ~few].shape)
    if kind == "fixed":
        row = int(rng.integers(2, len(frames) - 2))
        xy[row + 1, few] = track.xy[frames[row], few]
    return xy


def roughened(track: Track, rng: np.random.Generator, most: float = 0.05) -> Track:
    """With each joint wandering about its place, and the limbs' ends more than the rest."""
    jumps = rng.standard_t(4, track.xy.shape)
    kernel = np.exp(-abs(np.arange(-10, 11)) / rng.uniform(0.7, 4))
    noise = cv2.filter2D(jumps, -1, kernel[:, None] / np.linalg.norm(kernel))
    with_bones = np.bincount(np.ravel(track.skeleton.bones).astype(int), minlength=len(track.skeleton))
    sizes = rng.uniform(0.015, most) * (0.7 + 0.7 / with_bones.clip(1))
    return replace(track, xy=track.xy + torso_sizes(track.skeleton, track.xy)[:, None, None] * sizes[:, None] * noise)


def make_example(
    group: str, images: Sequence[np.ndarray], track: Track, frames: range, xy: np.ndarray, sighted: Track | None = None
) -> Example:
    """The span over `frames`, which may skip and run backwards, with the points `xy` given."""
    times = np.r_[1 - len(frames), : len(frames), 2 * len(frames) - 2]
    torso = body_size(track.skeleton, xy[1:-1], images[0].shape[:2])
    span = build_span((images[frame] for frame in frames), track.skeleton, xy, times, torso)
    labels, free = track[list(frames)], ~span.pinned
    evidence = Evidence.of(span, None if sighted is None else sighted[list(frames)])
    spent = np.empty(0, np.uint8)  # the crops are not needed again, and there are many examples
    span = replace(span, crops=replace(span.crops, colour=spent))
    stage, seen = replace(evidence.stage, grey=spent, shaded=spent), evidence.seen and replace(evidence.seen, span=span)
    evidence = replace(evidence, span=span, stage=stage, seen=seen)
    sizes = np.fmax(torso_sizes(track.skeleton, labels.xy) / span.torso, 0.5)[span.frame[free]]
    truth = as_points(labels.xy[:, span.joints] / span.torso)[free]
    visible = (labels.state[:, span.joints] == VISIBLE)[free]
    return Example(group, evidence, truth, sizes.astype(np.float32), visible)


def _brisk_first(track: Track, starts: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """The starts in a random order that favours spans in which the pose changes: the others teach little."""
    moves = as_points(track.xy[starts + length] - track.xy[starts])
    moves = np.nan_to_num(moves / torso_sizes(track.skeleton, track.xy[starts])[:, None].clip(1).astype(np.float32))
    change = 0.05 + moves.std(axis=1)
    return np.asarray(starts[np.argsort(rng.exponential(size=len(starts)) / change)])


def _sighted(images: list[np.ndarray], fps: float, track: Track, network: Detector, keyed: bool) -> Track | None:
    """The network's track, aimed by every 10th frame's labels as in the command, or the first's as in a project."""
    keys, labelled = Track.empty(track.skeleton, len(track)), np.flatnonzero(track.present)
    given = labelled[::10] if keyed else labelled[:1]
    keys[given] = track[given]
    return follow_keys(MemoryClip(images, fps), network, [keys])[0]


def _thinned(sighted: Track, rng: np.random.Generator) -> Track:
    """Without a few joints, as a user's own skeleton has some that the network lacks."""
    unknown = rng.random(len(sighted.skeleton)) < 0.06
    return replace(sighted, xy=np.where(unknown[:, None], np.nan, sighted.xy))


def draw_examples(folder: Path, network: Detector | None = None) -> Iterator[Example]:
    """Spans from every NAME.mp4 with a NAME.json in the folder, whose name is their group's.

    With a pose network, they have its evidence, and those on which it would not be heeded are left out. No labels are
    then made rough, as that would teach trusting the network over the labeller.
    """
    rng, paths = np.random.default_rng(0), sorted(folder.glob("*.json"))
    for number, path in enumerate(paths):
        with open_clip(path.with_suffix(".mp4")) as clip:
            images = list(clip.frames())
        # Small sets, and long clips, give more spans each.
        plenty = max(1.0, 3 / len(paths) ** 0.7) * max(1.0, len(images) / 60) ** 0.5
        for track in read_coco(path).tracks(len(images)).values():
            sighted = _sighted(images, clip.fps, track, network, keyed=number % 3 != 2) if network else None
            if network and sighted is None:
                continue
            for (gap, speed, kind), count in SPAN_KINDS.items():
                starts = np.flatnonzero(track.present[: -gap * speed] & track.present[gap * speed :])
                for start in _brisk_first(track, starts, gap * speed, rng)[: int(count * plenty + rng.random())]:
                    frames = range(start, start + gap * speed + 1, speed)
                    frames = frames[::-1] if kind == "open" and rng.random() < 0.25 else frames
                    labels = roughened(track, rng) if rng.random() < ROUGH_SHARE and not network else track
                    xy = given_points(labels, frames, kind, rng)
                    if track.present[list(frames[1:-1])].any():
                        seen = None if sighted is None else _thinned(sighted, rng)
                        example = make_example(folder.name, images, labels, frames, xy, seen)
                        if example.evidence.seen or not network:
                            yield example


def _as_if_sighted(track: Track, rng: np.random.Generator) -> Track:
    """What a pose network might see: it is steadily off, wanders, and for a while loses joints or sides."""
    joints, size = len(track.skeleton), torso_sizes(track.skeleton, track.xy)[:, None, None]
    xy = roughened(track, rng, most=0.08).xy + size * rng.normal(0, 0.06, (joints, 2))
    start, stop = np.sort(rng.integers(len(track) + 1, size=(2, joints)), axis=0)
    during = (np.arange(len(track))[:, None] >= start) & (np.arange(len(track))[:, None] < stop)
    xy += size * (during & (rng.random(joints) < 0.2))[..., None] * rng.normal(0, 0.3, (joints, 2))
    off = np.nan_to_num(np.linalg.norm((xy - track.xy) / size, axis=-1))
    chance = rng.uniform(0.6, 0.98) / (1 + (off * rng.uniform(0, 3, joints)) ** 2)
    if rng.random() < 0.15:
        xy[during[:, 0]] = xy[during[:, 0]][:, track.skeleton.mirror_order]
    return _thinned(replace(track, xy=xy, score=chance), rng)


def puppet_examples(puppets: Puppets, count: int = PUPPET_SPANS, *, sighted: bool = False) -> Iterator[Example]:
    """Spans of the same kinds, from other films than the step model's. If `sighted`, with a made-up network's track."""
    rng, kinds = np.random.default_rng(1), [(gap, kind) for gap, speed, kind in SPAN_KINDS if speed == 1]
    odds = np.array([SPAN_KINDS[gap, 1, kind] * gap for gap, kind in kinds])
    for gap, kind in (kinds[n] for n in rng.choice(len(kinds), count, p=odds / odds.sum())):
        (images, track), frames = puppets.film(gap + 1, rng), range(gap + 1)
        labels = roughened(track, rng) if rng.random() < ROUGH_SHARE else track
        xy = given_points(labels, frames, kind, rng)
        example = make_example("puppets", images, labels, frames, xy, _as_if_sighted(labels, rng) if sighted else None)
        if example.evidence.seen or not sighted:
            yield example
