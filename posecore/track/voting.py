"""Choosing each frame's parts together, from the votes of the frames around it.

Each frame has a few ballots: whole poses, with a weight for each part. Flow carries them to the neighbouring frames.
A part's candidates are the densest spots of its votes, and the skeleton's bones choose among those.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from posecore.track.motion import Motion

REACH = 10
"""Frames that a ballot is carried."""
_CLEARLY = 1.15
"""How much more support a spot needs than the first ballot's, to be taken instead."""
_STRETCH_COST = 4.0
_AT_ONCE = 100


@dataclass(frozen=True, eq=False)
class Rules:
    nearness: np.ndarray
    """(2 * REACH + 1,) the say of the frames around."""
    bandwidth: float
    """Part sizes within which votes support each other."""
    sharpness: float
    """The power to which weights are raised, so that sure votes outweigh many doubtful ones."""
    calibration: float
    """A vote's own chance and its share of the votes partly say the same, so their product alone is too low."""


_NEARNESS = np.exp(-0.5 * (np.arange(-REACH, REACH + 1) / (0.45 * REACH)) ** 2).astype(np.float32)
FOR_PART_MODELS = Rules(_NEARNESS, bandwidth=0.5, sharpness=1, calibration=1.4)


@dataclass(frozen=True, eq=False)
class Ballots:
    """One frame's. The first is the pose that is to be corrected."""

    xy: np.ndarray
    """(ballots, parts, 2)."""
    weights: np.ndarray
    """(ballots, parts), each about the chance that it is right."""
    part_size: float
    to_next: Motion | None
    """None where the next frame has no ballots, or is of another shot."""


def elect(
    parents: np.ndarray, frames: Iterable[Ballots], rules: Rules = FOR_PART_MODELS
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each frame, its (parts, 2) places and (parts,) chances. It holds only a stretch of frames at a time."""
    coming, held, done = iter(frames), list[Ballots](), 0
    while True:
        fresh = list(islice(coming, _AT_ONCE))
        held += fresh
        stop = len(held) - REACH if len(fresh) == _AT_ONCE else len(held)
        if stop > done:
            votes, weights = _carried(held)
            for row in range(done, stop):
                yield _choose(parents, held[row], votes[row], weights[row], rules)
        if len(fresh) < _AT_ONCE:
            return
        held, done = held[-2 * REACH :], REACH


def _carried(frames: Sequence[Ballots]) -> tuple[np.ndarray, np.ndarray]:
    """(frames, 2 * REACH + 1, ballots, parts, 2) places of the ballots of the frames around each, and their weights."""
    votes = np.zeros((len(frames), 2 * REACH + 1, *frames[0].xy.shape), np.float32)
    weights = np.zeros(votes.shape[:-1], np.float32)
    votes[:, REACH], weights[:, REACH] = [frame.xy for frame in frames], [frame.weights for frame in frames]
    for row in range(len(frames) - 1):
        if motion := frames[row].to_next:
            votes[row + 1, :REACH] = motion.carry(votes[row, 1 : REACH + 1])
            weights[row + 1, :REACH] = weights[row, 1 : REACH + 1]
    for row in range(len(frames) - 1, 0, -1):
        if motion := frames[row - 1].to_next:
            votes[row - 1, REACH + 1 :] = motion.carry_back(votes[row, REACH:-1])
            weights[row - 1, REACH + 1 :] = weights[row, REACH:-1]
    return votes, weights


def _choose(
    parents: np.ndarray, own: Ballots, votes: np.ndarray, weights: np.ndarray, rules: Rules
) -> tuple[np.ndarray, np.ndarray]:
    parts = len(parents)
    votes, chances = votes.reshape(-1, parts, 2) @ [1, 1j] / own.part_size, weights.reshape(-1, parts).clip(max=1)
    weights = (weights**rules.sharpness * rules.nearness[:, None, None]).reshape(-1, parts)
    total = weights.sum(axis=0) + 1e-9
    spots = np.vstack([own.xy @ [1, 1j] / own.part_size, (votes * weights).sum(axis=0) / total])
    lengths = np.abs(spots - spots[:, parents])[:-1]
    for _ in range(3):  # mean shift
        pulls = weights * np.exp(-0.5 * np.square(np.abs(votes - spots[:, None]) / rules.bandwidth))
        support = pulls.sum(axis=1) + 1e-9
        spots += (pulls * (votes - spots[:, None])).sum(axis=1) / support
    merits = np.log(support)
    merits[0] += np.log(_CLEARLY)
    chosen = _best_joined(parents, spots, merits, lengths.max(axis=0)), np.arange(parts)
    agreement = np.minimum((pulls * chances).sum(axis=1)[chosen] / total, 1)
    return np.c_[spots[chosen].real, spots[chosen].imag] * own.part_size, 1 - (1 - agreement) ** rules.calibration


def _best_joined(parents: np.ndarray, spots: np.ndarray, merits: np.ndarray, longest: np.ndarray) -> np.ndarray:
    """Which of its (candidates, parts) complex spots each part takes, if bones pay for passing `longest`."""
    stretch = np.maximum(np.abs(spots[:, None] - spots[None, :, parents]) - longest, 0)
    costs, merits = _STRETCH_COST * stretch**2, merits.copy()
    best = np.zeros(merits.shape, int)
    for part in range(len(parents) - 1, 0, -1):
        options = merits[:, part, None] - costs[..., part]
        best[:, part] = options.argmax(axis=0)
        merits[:, parents[part]] += options.max(axis=0)
    chosen = np.full(len(parents), merits[:, 0].argmax())
    for part in range(1, len(parents)):
        chosen[part] = best[chosen[parents[part]], part]
    return chosen
