"""Training a part model on a user's own clips, and trying it against their present tracker on clips held out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from posecore.correct import correct_track
from posecore.detect import Detector
from posecore.detect.part_model import PartModel
from posecore.detect.yang import YangDetector
from posecore.errors import InputError
from posecore.metrics.report import PCK_TORSOS
from posecore.poses import VISIBLE, Image, Poses, PoseSet, Track, torso_sizes
from posecore.progress import Progress, between, no_progress, share
from posecore.skeleton import Skeleton
from posecore.track import Start
from posecore.track.choice import Tracker
from posecore.train.material import FEWEST_PEOPLE, Labelled, gather_material
from posecore.train.yang import train_part_model
from posecore.video import Clip
from posecore.video.excerpt import Excerpt

HELD_OUT_SHARE, MOST_HELD_OUT = 0.25, 8
TRIAL_FRAMES = 200
"""Of each held-out clip, the stretch of this length with the most labels is tracked."""
CLEARLY_BETTER = 2.0
"""The points of PCK by which a new model must lead."""

Chooser = Callable[[Clip, Sequence[Start]], Tracker]


@dataclass(frozen=True, eq=False)
class LabelledClip:
    labels: PoseSet
    """Only poses that a person has reviewed. Its images have frame ids."""
    open: Callable[[], AbstractContextManager[Clip]]


@dataclass(frozen=True, eq=False)
class Contest:
    model: PartModel
    old: np.ndarray
    new: np.ndarray
    """For each held-out label, whether the new model put it right; `old` likewise."""

    @property
    def won(self) -> bool:
        """The lead must also be twice what luck gives (McNemar's test), as a project may have few labels."""
        lead, differing = int(self.new.sum()) - int(self.old.sum()), np.count_nonzero(self.new != self.old)
        return bool(100 * lead >= CLEARLY_BETTER * len(self.new) and lead > 2 * differing**0.5)


def to_hold_out(unseen: Sequence[int], clips: int) -> list[int]:
    """Evenly spaced ones of the clips that the present tracker has not learnt from, out of so many in all."""
    count = min(int(np.clip(round(HELD_OUT_SHARE * clips), 1, MOST_HELD_OUT)), len(unseen))
    return [unseen[int((place + 0.5) * len(unseen) / count)] for place in range(count)]


def train_and_compare(
    learnt_from: Sequence[LabelledClip],
    held_out: Sequence[LabelledClip],
    present: Chooser | None,
    steps: int,
    progress: Progress = no_progress,
) -> Contest:
    """`present` picks the tracker to beat for a clip; None if there is none for this skeleton."""
    joints = _often_labelled([clip.labels for clip in learnt_from])
    sources = [
        Labelled(replace(clip.labels, poses=clip.labels.poses.as_skeleton(joints)), partial(_pictures, clip))
        for clip in learnt_from
    ]
    material = gather_material(sources, progress=between(progress, 0, 0.05))
    model = train_part_model(material, steps, progress=between(progress, 0.05, 0.85))
    old, new = [], []
    for done, clip in enumerate(held_out):
        report = share(between(progress, 0.85, 1), done, len(held_out))
        frames, truth = _busiest_stretch(clip.labels)
        with clip.open() as video:
            trial = _Trial(Excerpt(video, frames), truth)
            new.append(trial.hits(YangDetector(model), Tracker("yang"), between(report, 0, 0.5)))
            rival = present(trial.clip, [trial.start]) if present else None
            old.append(trial.hits(rival.load(), rival, between(report, 0.5, 1)) if rival else np.zeros_like(new[-1]))
    if not sum(map(len, new)):
        raise InputError(f"{held_out[0].labels.name}: the held-out clips have no visible joint to score")
    return Contest(model, np.concatenate(old), np.concatenate(new))


def _often_labelled(sets: Sequence[PoseSet]) -> Skeleton:
    """The skeleton without the joints that are too seldom in view to be learnt."""
    skeleton, poses = sets[0].skeleton, sum(len(one.poses) for one in sets)
    kept = np.flatnonzero(sum((one.poses.state > 0).sum(axis=0) for one in sets) >= FEWEST_PEOPLE).tolist()
    if len(kept) < 2:
        raise InputError(
            f"{sets[0].name}: learning needs {FEWEST_PEOPLE} reviewed poses with the same joints in view, "
            f"apart from the clips that it holds out, and there are {poses}; review more frames"
        )
    return skeleton.subset(kept, skeleton.name)


def _pictures(clip: LabelledClip, images: Sequence[Image]) -> Iterator[np.ndarray]:
    with clip.open() as video:
        yield from video.picked(image.frame_id or 0 for image in images)


def _busiest_stretch(labels: PoseSet) -> tuple[range, Track]:
    """Of the person with the most labels."""
    rows = np.flatnonzero(labels.track_id == np.bincount(labels.track_id).argmax())
    at = np.array([labels.images[index].frame_id for index in labels.image_index[rows]])
    rows, at = rows[at.argsort()], np.sort(at)
    ends = np.searchsorted(at, at + TRIAL_FRAMES)
    first = int(np.argmax(ends - np.arange(len(at))))
    rows, at = rows[first : ends[first]], at[first : ends[first]]
    truth = Poses.empty(labels.skeleton, at[-1] - at[0] + 1)
    truth[at - at[0]] = labels.poses[rows]
    return range(at[0], at[-1] + 1), truth


class _Trial:
    """A tracker is told only a box around the person, and has to find the joints."""

    def __init__(self, clip: Clip, truth: Track) -> None:
        self.clip, self.truth = clip, truth
        self.start = replace(Start.from_keys(truth), pose=None)

    def hits(self, detector: Detector, tracker: Tracker, progress: Progress) -> np.ndarray:
        """For each visible label, whether the tracked and corrected joint is right."""
        clip, truth = self.clip, self.truth
        found = tracker.track(clip, detector, [self.start], 1, between(progress, 0, 0.3))
        track = found[0] if found else Poses.empty(detector.skeleton, len(clip))
        if (mode := tracker.correction(keyed=False)) != "none":
            track = correct_track(clip, track, mode=mode, detector=detector, progress=between(progress, 0.3, 1))
        errors = np.linalg.norm(track.as_skeleton(truth.skeleton).xy - truth.xy, axis=2)
        return (errors <= PCK_TORSOS * torso_sizes(truth.skeleton, truth.xy)[:, None])[truth.state == VISIBLE]
