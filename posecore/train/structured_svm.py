"""Yang and Ramanan's latent structured SVM, solved by stochastic subgradient steps.

Each step finds a person's best placement near the labels (places and mixtures are latent) and two kinds of hard
negative: the best placement in a picture without people, and the wrong pose that most nearly beats the right one.
The hinge losses ask for: person above +1, background below -1, and right above wrong by how wrong it is.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np

from posecore.detect.parts import parents_of
from posecore.detect.tree import Tree, best_placements, patches
from posecore.features.filter_bank import SIDE, FilterBank
from posecore.features.hog import CHANNELS
from posecore.progress import Progress
from posecore.skeleton import Skeleton
from posecore.threads import all_cores
from posecore.train.descent import Adam, Whitening
from posecore.train.examples import CELL, Example, Person, draw_background, draw_example
from posecore.train.parts import mixture_centres, offsets

MIXTURES = 6
BATCH = 8
MARGIN = 4.0
"""How far a pose with every part wrong must score below the right one."""
DETECTION_WEIGHT = 0.3
LATENT_REACH = 1.0
"""Cells that a person's part may lie from its label at no cost."""
FIXED_MIXTURES_UNTIL = 0.6
"""The share of the steps in which a part's mixture is its cluster; after that it is latent."""
LEAST_SPRING = 0.005
RATES = {"filters": 2e-4, "springs": 1e-3, "biases": 1e-2}
DECAY = {"filters": 5.0, "springs": 0.0, "biases": 0.05}


@dataclass(frozen=True, eq=False)
class _Found:
    score: float
    placement: np.ndarray
    patches: np.ndarray


class StructuredSvm:
    """The weights of a part model while they are learnt."""

    def __init__(self, parts: Skeleton, people: Sequence[Person], looks: int, random: np.random.Generator) -> None:
        """Cluster the mixtures, and start each filter as a linear discriminant of its own examples."""
        self.parts, self.parents = parts, parents_of(parts)

        def examples(random: np.random.Generator) -> Iterator[Example]:
            return (draw_example(parts, people[i], random) for i in random.integers(len(people), size=looks))

        again = examples(deepcopy(random))  # drawing them twice spares holding all their pictures
        places = np.array([example.view(margin=1).to_places(example.xy) for example in examples(random)])
        self.centres = mixture_centres(offsets(parts, places), MIXTURES)
        sums = np.zeros((len(parts), MIXTURES, SIDE * SIDE * CHANNELS), np.float32)
        counts, sampled = np.zeros((len(parts), MIXTURES, 1), np.float32), []
        for example, at in zip(again, places, strict=True):
            mixtures = self._mixtures(at)
            known = np.flatnonzero(mixtures >= 0)
            seen = patches(example.view(margin=1).features(example.image, CELL), at[known].round().astype(int))
            sums[known, mixtures[known]] += seen
            counts[known, mixtures[known]] += 1
            sampled.append(random.permutation(seen)[:6].copy())
        self._whiten = Whitening.of(np.concatenate(sampled))
        self.weights = {
            "filters": 0.02 * self._whiten((sums - counts * self._whiten.mean) / (counts + 30)),
            "springs": np.tile(np.array([0.02, 0, 0.02, 0], np.float32), (len(parts), MIXTURES, 1)),
            "biases": np.zeros((len(parts), MIXTURES, MIXTURES), np.float32),
        }
        self._adam = Adam(self.weights, RATES, DECAY)

    def model(self) -> tuple[np.ndarray, Tree]:
        """The (parts, mixtures, 5, 5, 32) filters for plain HOG features, and their tree."""
        filters = self._whiten(self.weights["filters"])
        biases = self.weights["biases"] - (filters @ self._whiten.mean)[:, None, :]
        tree = Tree(self.parents, self.weights["springs"].copy(), self.centres.round().astype(np.int64), biases)
        return filters.reshape(*filters.shape[:2], SIDE, SIDE, CHANNELS), tree

    def learn(
        self,
        people: Sequence[Person],
        backgrounds: Sequence[np.ndarray],
        steps: range,
        all_steps: int,
        random: np.random.Generator,
        progress: Progress,
    ) -> None:
        """Take some of the steps. The step size falls to nothing at `all_steps`."""
        with all_cores() as pool:
            for step in steps:
                filters, tree = self.model()
                bank = FilterBank(filters.reshape(-1, SIDE, SIDE, CHANNELS))
                violations = partial(
                    self._violations, bank, tree, step / all_steps < FIXED_MIXTURES_UNTIL, people, backgrounds
                )
                found = [pair for pairs in pool.map(violations, random.spawn(BATCH)) for pair in pairs]
                self._adam.step(self._ascent(tree, found), step, all_steps)
                squares = self.weights["springs"][..., ::2]
                squares.clip(LEAST_SPRING, out=squares)
                progress(step + 1, all_steps)

    def _mixtures(self, places: np.ndarray) -> np.ndarray:
        """Each part's cluster; -1 where it or its parent is not labelled."""
        distances = np.linalg.norm(offsets(self.parts, places)[:, None] - self.centres, axis=2)
        return np.where(np.isnan(distances[:, 0]), -1, distances.argmin(axis=1))

    def _violations(
        self,
        bank: FilterBank,
        tree: Tree,
        fixed_mixtures: bool,
        people: Sequence[Person],
        backgrounds: Sequence[np.ndarray],
        random: np.random.Generator,
    ) -> list[tuple[float, _Found]]:
        """Placements whose scores should rise (a positive weight) or fall, from one person and one background."""

        def responses(features: np.ndarray) -> np.ndarray:
            flat = bank.responses(features)
            return flat.reshape(len(self.parts), MIXTURES, *flat.shape[1:])

        def best(features: np.ndarray, scores: np.ndarray) -> _Found:
            (score,), (placement,) = best_placements(tree, scores)
            return _Found(score, placement, patches(features, placement))

        def look(example: Example, zoom: float) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
            view = example.view(margin=random.uniform(3, 5), zoom=zoom)
            features, places = view.features(example.image, CELL), view.to_places(example.xy)
            across = (np.arange(view.columns) - places[:, :1]).astype(np.float32) ** 2
            down = (np.arange(view.rows) - places[:, 1:]).astype(np.float32) ** 2
            misses = np.nan_to_num(np.sqrt(across[:, None, None, :] + down[:, None, :, None]), copy=False) / zoom
            return features, responses(features), misses, places

        def loss(misses: np.ndarray) -> np.ndarray:
            return np.clip((misses - 1) / 2, 0, 1) * np.float32(MARGIN / len(self.parts))

        example = draw_example(self.parts, people[int(random.integers(len(people)))], random)
        features, scores, misses, places = look(example, 1.0)
        allowed = scores - 10 * np.maximum(misses - LATENT_REACH, 0)
        if fixed_mixtures:
            mixtures = self._mixtures(places)[:, None]
            allowed[(mixtures >= 0) & (mixtures != np.arange(MIXTURES))] -= 100
        right = best(features, allowed)
        if random.random() < 0.5:  # a search covers every scale, so a wrong pose may come from another
            features, scores, misses, _ = look(example, 2 ** random.uniform(-0.7, 0.4))
        wrong = best(features, scores + loss(misses))
        found = [(1.0, right), (-1.0, wrong)] if wrong.score > right.score else []
        if right.score < 1:
            found.append((DETECTION_WEIGHT, right))
        if random.random() < 0.5:
            features = draw_background(backgrounds[int(random.integers(len(backgrounds)))], random)
            if (nobody := best(features, responses(features))).score > -1:
                found.append((-2 * DETECTION_WEIGHT, nobody))
        return found

    def _ascent(self, tree: Tree, found: list[tuple[float, _Found]]) -> dict[str, np.ndarray]:
        """The direction in which the weights lessen the hinge losses."""
        ascent = {name: np.zeros_like(weight) for name, weight in self.weights.items()}
        part = np.arange(len(self.parts))
        for weight, one in found:
            places, own = one.placement[:, :2], one.placement[:, 2]
            stretch = places[self.parents] + tree.anchors[part, own] - places
            ascent["filters"][part, own] += weight * (one.patches - self._whiten.mean)
            ascent["springs"][part[1:], own[1:]] -= weight * np.stack([stretch**2, stretch], axis=2).reshape(-1, 4)[1:]
            ascent["biases"][part, np.r_[0, own[self.parents[1:]]], own] += weight
        return ascent | {"filters": self._whiten(ascent["filters"])}
