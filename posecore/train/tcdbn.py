"""Learning T-CDBN's dynamics: mode transitions from labelled motion, and the softmax models from labelled clips."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.cluster import KMeans

from posecore.detect.base import Sighting, completed
from posecore.detect.modec.body import ARM_JOINTS, CHAINS, PART_SIZE, PARTS, arm_shapes, part_places
from posecore.detect.modec.modes import ModeDetector, Offer
from posecore.detect.parts import part_sizes
from posecore.detect.sides import reorder, swap_orders, turned_away
from posecore.errors import InputError
from posecore.features.flow import Glimpse
from posecore.poses import Track
from posecore.progress import Progress, no_progress
from posecore.threads import serial_blas
from posecore.track.tcdbn.dynamics import CLUES, RATE, Dynamics, state_clues
from posecore.track.tcdbn.settings import MOST_TOP_MODES
from posecore.video import Clip

SHAPES, LAGS = 192, 12
FEWEST_STEPS = 20
"""Pairs of neighbouring frames on which an arm is labelled."""
MOST_STEPS = 4000
"""Such pairs that the softmax models learn from. More are thinned evenly."""
_ARMS = CHAINS[:, ARM_JOINTS]
_OUTWARDS = np.array([[[1, 1]], [[-1, 1]]])


@dataclass(frozen=True, eq=False)
class Motion:
    """A person's labels, on any skeleton that has arms."""

    track: Track
    fps: float = RATE
    open_clip: Callable[[], Clip] | None = None


@dataclass(frozen=True, eq=False)
class _Bodies:
    """A motion's (frames, 17, 2) parts with the observer's sides, and (frames, 2, 4) `arm_shapes` or NaN."""

    xy: np.ndarray
    sizes: np.ndarray
    shapes: np.ndarray

    @property
    def steps(self) -> np.ndarray:
        """The frames on which an arm is labelled, as it is on the one before."""
        known = np.isfinite(self.shapes).all(axis=2)
        return np.flatnonzero((known[1:] & known[:-1]).any(axis=1)) + 1


def train_dynamics(
    detector: ModeDetector, clips: Sequence[Motion], motions: Sequence[Motion] = (), progress: Progress = no_progress
) -> Dynamics:
    """The softmax models learn from `clips`. So do the transitions, unless there are `motions` for them."""
    seen = _bodies(clips)
    moving = _bodies(motions) if motions else seen
    for bodies in seen, moving:
        if (steps := sum(len(one.steps) for one in bodies)) < FEWEST_STEPS:
            raise InputError(
                f"training needs {FEWEST_STEPS} pairs of neighbouring frames with a labelled shoulder, elbow and "
                f"wrist, and there are {steps}"
            )
    shapes, votes = _votes(moving, [motion.fps for motion in motions or clips])
    total = sum(len(one.steps) for one in seen)
    stride, cases = -(-total // MOST_STEPS), []
    with serial_blas():
        for done, found in enumerate(_cases(detector, clips, seen, stride), 1):
            cases += found
            progress(min(done * stride, total), total)
    clues, ranks = (np.array(column) for column in zip(*cases, strict=True))
    softmax = [fit_softmax(clues, ranks[:, min(q, ranks.shape[1] - 1)]) for q in range(MOST_TOP_MODES)]
    return Dynamics(shapes, votes, np.array(softmax, np.float32))


def _bodies(motions: Sequence[Motion]) -> list[_Bodies]:
    placed = [part_places(motion.track.skeleton, motion.track.xy) for motion in motions]
    everyone = np.concatenate([np.zeros((0, len(PARTS), 2)), *placed])
    everyone = reorder(everyone, swap_orders(PARTS)[3 * (turned_away(PARTS, everyone) % 2)])
    sizes = part_sizes(PARTS, everyone) if np.isfinite(everyone).any() else np.zeros(len(everyone))
    widths = np.where(sizes >= 2, sizes, np.nan) / PART_SIZE
    shapes = arm_shapes(everyone[:, _ARMS] * _OUTWARDS) / widths[:, None, None]
    ends = np.cumsum([len(xy) for xy in placed])[:-1]
    return [_Bodies(*arrays) for arrays in zip(*(np.split(a, ends) for a in (everyone, sizes, shapes)), strict=True)]


def _votes(bodies: Sequence[_Bodies], rates: Iterable[float]) -> tuple[np.ndarray, np.ndarray]:
    """The typical shapes, and how often each followed each at every lag."""
    known = np.concatenate([one.shapes.reshape(-1, 4) for one in bodies])
    known = np.unique(known[np.isfinite(known).all(axis=1)], axis=0)
    clusters = KMeans(min(SHAPES, len(known)), n_init=1, random_state=0).fit(known[:: len(known) // 40_000 + 1])
    votes = np.zeros((LAGS, clusters.n_clusters, clusters.n_clusters), np.uint32)
    for one, fps in zip(bodies, rates, strict=True):
        labelled = np.isfinite(one.shapes).all(axis=2)
        own = clusters.predict(np.nan_to_num(one.shapes).reshape(-1, 4)).reshape(-1, 2)
        for lag in range(LAGS):
            gap = max(round((lag + 1) * fps / RATE), 1)
            both = labelled[:-gap] & labelled[gap:]
            np.add.at(votes[lag], (own[:-gap][both], own[gap:][both]), 1)
    return clusters.cluster_centers_.astype(np.float32), votes


def _cases(
    detector: ModeDetector, clips: Sequence[Motion], seen: Sequence[_Bodies], stride: int
) -> Iterator[list[tuple[np.ndarray, np.ndarray]]]:
    """For each step's arms: every mode's (modes, 3) clues, and the modes by their nearness to the labels."""
    modes = len(detector.mode_poses)
    for motion, bodies in zip(clips, seen, strict=True):
        assert motion.open_clip is not None
        steps = set(bodies.steps[::stride].tolist())
        frames = sorted(steps | {frame - 1 for frame in steps})
        last: Glimpse | None = None
        with motion.open_clip() as clip, closing(clip.picked(frames)) as images:
            for frame, image in zip(frames, images, strict=True):
                size, known = bodies.sizes[frame], np.isfinite(bodies.xy[frame, :, 0]) * 1.0
                labels = Sighting(completed(PARTS, bodies.xy[frame], size), known, 0.0, size)
                glimpse = Glimpse.around(image, labels.xy, size)
                if frame in steps and last:
                    pull = known.copy()
                    pull[CHAINS[:, ARM_JOINTS[0] + 1 :]] = 0  # the arms are for the detector to find
                    body = detector.finder.follow(image, labels, pull, ())
                    offers = detector.offers(image, body, np.zeros((2, modes)), modes)
                    yield [
                        _case(
                            detector,
                            offer,
                            last.carry(bodies.xy[frame - 1, _ARMS[side]], glimpse)[0],
                            bodies,
                            frame,
                            side,
                        )
                        for side, offer in enumerate(offers)
                        if np.isfinite(bodies.shapes[frame - 1 : frame + 1, side]).all()
                    ]
                last = glimpse


def _case(
    detector: ModeDetector, offer: Offer, before: np.ndarray, bodies: _Bodies, frame: int, side: int
) -> tuple[np.ndarray, np.ndarray]:
    clues = state_clues(before[None], bodies.sizes[[frame - 1]], offer.arms, offer.sizes)[0]
    apart = arm_shapes(detector.mode_poses[offer.modes]) - bodies.shapes[frame, side]
    return clues, np.linalg.norm(apart, axis=1).argsort()


def fit_softmax(clues: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(3,) weights under which the `wanted` one of each case's (modes, 3) clues is likeliest."""
    rows = np.arange(len(clues))

    def surprise(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(clues @ weights, axis=1)
        expected = np.einsum("cm,cmf->f", np.exp(logs), clues)
        return weights @ weights / 2 - logs[rows, wanted].sum(), weights + expected - clues[rows, wanted].sum(axis=0)

    return minimize(surprise, np.zeros(CLUES), jac=True).x
