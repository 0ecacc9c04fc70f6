"""MODEC's structured SVM, solved by stochastic subgradient steps, so that no constraint is ever stored.

Each step finds an arm's best placement near its labels, in one of the modes nearest to them, and the placements of
other modes that most nearly beat it. The right one must lead each by how wrong that is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import softmax

from posecore.detect.modec.halves import Fits, Half, HalfSearch, cascade_features, halves_of
from posecore.detect.modec.model import CHAIN, COARSE_SHAPE, ModecModel
from posecore.detect.tree import patches
from posecore.features.filter_bank import SIDE
from posecore.features.hog import CHANNELS
from posecore.progress import Progress
from posecore.threads import all_cores
from posecore.train.descent import Adam, Whitening
from posecore.train.examples import Person
from posecore.train.modec_material import Look, draw_look
from posecore.train.modec_modes import mode_distances

BATCH = 8
LOSSES = np.array([0.3, 0.3, 0.6, 0.4, 0.9, 0.6, 1.1], np.float32)
"""The lead that each misplaced part of the chain calls for."""
SOFTNESS = 0.25
"""Wrong poses within about this of the best share its blame."""
RIVALS, NEAREST = 8, 3
"""Modes searched for an arm: those that the cascade likes, and those that may be right."""
LATENT_REACH = 0.75
SHARING, OWN_SHARE = 1.6, 0.15
"""Modes whose limbs lie within about so many cells learn from each other's examples, but for a share of their own."""
RATES = {"filters": 3e-4, "coarse": 1e-4, "springs": 1e-3, "biases": 3e-3}
DECAY = {"filters": 3.0, "coarse": 10.0, "springs": 0.0, "biases": 0.05}
LEAST_SPRING = 0.005


@dataclass(frozen=True, eq=False)
class _Push:
    """A placement whose score should rise, or with a negative weight fall."""

    weight: float
    mode: int
    places: np.ndarray
    patches: np.ndarray
    coarse_patch: np.ndarray


class ModecSvm:
    """The weights of a MODEC while they are learnt. `outline` has its modes, its cascade and its settings."""

    def __init__(self, outline: ModecModel, looks: Sequence[Look]) -> None:
        """Start each filter as a linear discriminant of its mode's examples."""
        self._outline, modes = outline, len(outline.offsets)
        seen, rough, own = [], [], []
        for look in looks:
            for side, half in enumerate(halves_of(look.image, look.torso, look.zoom, outline.cell)):
                last = half.view.columns - 1, half.view.rows - 1
                seen.append(
                    patches(half.features, half.view.to_places(look.chains[side]).round().clip(0, last).astype(int))
                )
                rough.append(half.coarse_patches[len(half.coarse_patches) // 2])
                own.append(mode_distances(outline.offsets, look.shapes()[side]).argmin())
        fine, coarse = np.array(seen), np.array(rough)
        self._fine, self._coarse = Whitening.of(fine.reshape(-1, fine.shape[2])[::3]), Whitening.of(coarse)
        self._mixing = _mixing(outline.offsets)
        members = np.eye(modes, dtype=np.float32)[own].T
        members /= members.sum(axis=1, keepdims=True) + 30
        self.weights = {
            "filters": 0.01 * self._fine(members @ (fine - self._fine.mean).transpose(1, 0, 2)),
            "coarse": 0.01 * self._coarse(members @ (coarse - self._coarse.mean)),
            "springs": np.full((modes, CHAIN - 1, 2), 0.05, np.float32),
            "biases": np.zeros(modes, np.float32),
        }
        self._adam = Adam(self.weights, RATES, DECAY)

    def model(self) -> ModecModel:
        filters = self._fine(self._mixing @ self.weights["filters"]).transpose(1, 0, 2)
        coarse = self._coarse(self.weights["coarse"])
        return replace(
            self._outline,
            filters=filters.reshape(-1, CHAIN, SIDE, SIDE, CHANNELS),
            coarse=coarse.reshape(-1, *COARSE_SHAPE),
            springs=self.weights["springs"].copy(),
            biases=self.weights["biases"] - (filters @ self._fine.mean).sum(axis=1) - coarse @ self._coarse.mean,
        )

    def learn(
        self, people: Sequence[Person], steps: range, all_steps: int, random: np.random.Generator, progress: Progress
    ) -> None:
        """Take some of the steps. The step size falls to nothing at `all_steps`."""
        with all_cores() as pool:
            for step in steps:
                search = HalfSearch(self.model())
                pushes = pool.map(partial(_pushes, search, people), random.spawn(BATCH))
                self._adam.step(self._ascent(search, [one for some in pushes for one in some]), step, all_steps)
                self.weights["springs"].clip(LEAST_SPRING, out=self.weights["springs"])
                progress(step + 1, all_steps)

    def _ascent(self, search: HalfSearch, pushes: list[_Push]) -> dict[str, np.ndarray]:
        ascent = {name: np.zeros_like(weight) for name, weight in self.weights.items()}
        for push in pushes:
            ascent["filters"][:, push.mode] += push.weight * (push.patches - self._fine.mean)
            ascent["coarse"][push.mode] += push.weight * (push.coarse_patch - self._coarse.mean)
            ascent["springs"][push.mode] -= (
                push.weight * (np.diff(push.places, axis=0) - search.offsets[push.mode]) ** 2
            )
            ascent["biases"][push.mode] += push.weight
        return ascent | {
            "filters": self._fine(self._mixing @ ascent["filters"]),
            "coarse": self._coarse(ascent["coarse"]),
        }


def _mixing(offsets: np.ndarray) -> np.ndarray:
    """(7, modes, modes): for each part, the root of how alike two modes' limbs lie on either side of it."""
    steps = np.pad(offsets, ((0, 0), (1, 1), (0, 0)), mode="edge")
    around = np.concatenate([steps[:, :-1], steps[:, 1:]], axis=2).transpose(1, 0, 2)
    alike = np.exp(-np.square(around[:, :, None] - around[:, None]).sum(axis=3) / (4 * SHARING**2))
    values, vectors = np.linalg.eigh((1 - OWN_SHARE) * alike + OWN_SHARE * np.eye(len(offsets)))
    return (vectors * values[:, None] ** 0.5 @ vectors.transpose(0, 2, 1)).astype(np.float32)


def _pushes(search: HalfSearch, people: Sequence[Person], random: np.random.Generator) -> list[_Push]:
    """From both arms of one random look."""
    model, pushes = search.model, []
    look = draw_look(people[int(random.integers(len(people)))], random)
    own = other = halves_of(look.image, look.torso, look.zoom, model.cell)
    if random.random() < 0.4:  # a search covers several levels, so a wrong pose may come from another
        other = halves_of(look.image, look.torso, float(random.choice(model.zooms)), model.cell)
    for side, shape in enumerate(look.shapes()):
        near = mode_distances(model.offsets, shape).argsort()[:NEAREST]
        liked = model.cascade @ cascade_features(look.image, look.torso, side) + 2 * random.gumbel(
            size=len(model.biases)
        )
        liked[near] = np.inf
        modes = np.r_[near, np.argsort(-liked)[len(near) : len(near) + RIVALS]]
        responses = search.responses(other[side], modes)
        wrongness = np.clip((_misses(other[side], look, side) - 1) / 2, 0, 1) * LOSSES[:, None, None]
        wrong = search.fits(other[side], modes, responses, wrongness)
        responses = responses[: len(near)] if other is own else search.responses(own[side], near)
        anywhere = replace(own[side], window=np.array([0, 0, own[side].view.columns, own[side].view.rows]))
        right = search.fits(
            anywhere, near, responses, -3 * np.maximum(_misses(own[side], look, side) - LATENT_REACH, 0)
        )
        shares = softmax(np.r_[right.scores.max(), wrong.scores] / SOFTNESS)
        pushes += _weighted(own[side], near, right, (1 - shares[0]) * softmax(right.scores / SOFTNESS))
        pushes += _weighted(other[side], modes, wrong, -shares[1:])
    return pushes


def _misses(half: Half, look: Look, side: int) -> np.ndarray:
    """(7, rows, columns): how far each place is from each part's label, in cells of the person's own level."""
    view = half.view
    x, y = view.to_places(look.chains[side]).clip(0, [view.columns - 1, view.rows - 1]).T[..., None, None]
    across, down = (
        (np.arange(view.columns) - x).astype(np.float32),
        (np.arange(view.rows)[:, None] - y).astype(np.float32),
    )
    return np.sqrt(across**2 + down**2) * np.float32(view.spacing / look.spacing)


def _weighted(half: Half, modes: np.ndarray, fits: Fits, weights: np.ndarray) -> list[_Push]:
    kept = np.flatnonzero(np.abs(weights) > 0.02)
    seen = patches(half.features, fits.places[kept].reshape(-1, 2)) if kept.size else np.zeros((0, 1))
    return [
        _Push(float(weights[i]), modes[i], fits.places[i], own, half.coarse_patches[fits.coarse_places[i]])
        for i, own in zip(kept, seen.reshape(-1, CHAIN, seen.shape[1]), strict=True)
    ]
