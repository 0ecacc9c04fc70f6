"""MODEC as a detector: a part model finds the torso, and MODEC finds the head and the arms around it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from posecore.detect.base import Detector, Sighting, sigmoid
from posecore.detect.modec.body import ARM_JOINTS, CHAINS, FLANKS, HIPS, NOSE, PART_SIZE, PARTS, SHOULDER, Torso
from posecore.detect.modec.finder import WithLegs
from posecore.detect.modec.halves import Half, HalfSearch, cascade_features, halves_of
from posecore.detect.modec.model import ModecModel
from posecore.detect.modec.modes import Offer
from posecore.detect.tree import add_pull
from posecore.features.view import View
from posecore.skeleton import UPPER7
from posecore.threads import serial_blas

FINDER_NATS = 8.0
"""MODEC's score for one unit of the finder's."""
FINDER_PULL = np.array([4, 0, 8, 0, 7, 0, 7])
"""The most that each part of a chain gains by lying where the finder surely saw it."""
UPPER_BODY_SAY = 0.2
"""The whole-body model knows arms better than MODEC where it applies. The upper-body one knows them less well."""
BODY_ZOOMS = np.array([0.92, 1.08])
"""The finder has settled the size already, so two levels do."""
_AGREE = 0.4
"""Part sizes within which two modes' poses agree on a part."""
_HIP_CORNER = np.array([0.45, 1.55])

Bonus = Callable[[int, Half], np.ndarray]
"""For a side and its half, what each part of the chain gains at each place."""


class ModecDetector:
    """A sighting's score is the finder's, since MODEC never saw a picture without a person."""

    def __init__(self, model: ModecModel, finder: Detector, finder_say: float = 1.0) -> None:
        """With a `finder_say` of 0, the finder gives the torso, and the arms are MODEC's alone."""
        self.model, self.finder, self.mode_poses = model, finder, model.mode_poses
        self.skeleton, self.joints, self.threshold = PARTS, UPPER7, finder.threshold
        self._search, self._say = HalfSearch(model), finder_say

    def search(self, image: np.ndarray, people: int) -> list[Sighting]:
        return [self._with_arms(image, body) for body in self.finder.search(image, people)]

    def scan(self, image: np.ndarray, box: np.ndarray, part_sizes: Sequence[float], people: int) -> list[Sighting]:
        return [self._with_arms(image, body) for body in self.finder.scan(image, box, part_sizes, people)]

    def follow(self, image: np.ndarray, expected: Sighting, pull: np.ndarray, others: Sequence[Sighting]) -> Sighting:
        def towards_expected(side: int, half: Half) -> np.ndarray:
            return _pull(half, expected.xy[CHAINS[side]], FINDER_NATS * pull[CHAINS[side]])

        return self._with_arms(image, self.finder.follow(image, expected, pull, others), towards_expected)

    def guided(self, image: np.ndarray, view: View, bonus: np.ndarray) -> Sighting:
        body = self.finder.guided(image, view, bonus)
        sides = PARTS.mirror_order if view.stretch[0] < 0 else np.arange(len(PARTS))

        def resampled(side: int, half: Half) -> np.ndarray:
            return FINDER_NATS * view.resampled(bonus[sides[CHAINS[side]]], half.view)

        return self._with_arms(image, body.reordered(sides), resampled).reordered(sides)

    def swap_gains(self, image: np.ndarray, sighting: Sighting) -> np.ndarray:
        return self.finder.swap_gains(image, sighting)

    def on_torso(self, image: np.ndarray, torso_xywh: np.ndarray) -> Sighting:
        """MODEC as published: the box alone says where to look. The hips are put at its lower corners."""
        torso = Torso.in_box(torso_xywh)
        xy, chances = np.zeros((len(PARTS), 2)), np.zeros(len(PARTS))
        chances[HIPS] = chances[FLANKS] = 0.5
        xy[HIPS] = [torso.top + _HIP_CORNER @ torso.axes(side) for side in range(2)]
        with serial_blas():
            body = Sighting(xy, chances, 0.0, PART_SIZE * torso.width)
            found = self.joined(body, self.unaided(image, torso))
            return replace(found, score=self.finder.follow(image, found, found.chances, ()).score)

    def unaided(self, image: np.ndarray, torso: Torso) -> list[Offer]:
        """The cascade's modes on every level, with no word from the finder."""
        return self.around(image, torso, self.cascade(image, torso), self.model.zooms)

    def offers(self, image: np.ndarray, body: Sighting, priors: np.ndarray, most: int) -> list[Offer]:
        torso = Torso.of(body.xy, body.part_size, body.angle)
        worth = priors + self._cascade_scores(image, torso)
        modes = [np.argsort(-row, kind="stable")[: min(most, np.isfinite(row).sum())] for row in worth]
        return self.around(image, torso, modes, BODY_ZOOMS, [self._towards(body)])

    def joined(self, body: Sighting, offers: Sequence[Offer]) -> Sighting:
        right, left = offers
        both = right.scores[:, None] + left.scores + self.model.pairs[np.ix_(right.modes, left.modes)]
        xy, chances, noses = body.xy.copy(), body.chances.copy(), []
        for chain, offer, best in zip(CHAINS, offers, np.unravel_index(both.argmax(), both.shape), strict=True):
            clues = confidence_clues(offer, int(best))
            xy[chain], chances[chain] = offer.parts[best], sigmoid((clues * self.model.confidence).sum(axis=1))
            noses.append(xy[NOSE].copy())
        xy[NOSE] = np.mean(noses, axis=0)
        # Two models' errors differ: where they nearly agree the truth is between them, and elsewhere the surer wins.
        theirs = self._trust(body)
        near = np.exp(-np.square(xy - body.xy).sum(axis=1) / (2 * (_AGREE * body.part_size) ** 2))
        ours, theirs = np.where(chances >= theirs, [chances, near * theirs], [near * chances, theirs])
        xy += (theirs / np.maximum(ours + theirs, 1e-9))[:, None] * (body.xy - xy)
        chances = np.maximum(ours, theirs)
        xy[FLANKS] = (xy[HIPS] + xy[CHAINS[:, SHOULDER]]) / 2
        return replace(body, xy=xy, chances=chances)

    def cascade(self, image: np.ndarray, torso: Torso) -> list[np.ndarray]:
        """For each side, the modes that a glance leaves possible."""
        share = self.model.strictness
        return [
            np.flatnonzero(row >= min(share * row.max() + (1 - share) * row.mean(), row.max()))
            for row in self._cascade_scores(image, torso)
        ]

    def around(
        self,
        image: np.ndarray,
        torso: Torso,
        modes: Sequence[np.ndarray],
        zooms: np.ndarray,
        bonuses: Sequence[Bonus] = (),
    ) -> list[Offer]:
        """Each side's best pose in each of its modes, over some levels."""
        levels, offers = [halves_of(image, torso, zoom, self.model.cell) for zoom in zooms.tolist()], []
        for side, wanted in enumerate(modes):
            scores, parts = [], []
            for half in (level[side] for level in levels):
                bonus = sum((one(side, half) for one in bonuses), half.no_bonus()).astype(np.float32, copy=False)
                fits = self._search.fits(half, wanted, self._search.responses(half, wanted), bonus)
                scores.append(fits.scores)
                parts.append(half.view.to_pixels(fits.places))
            level = np.argmax(scores, axis=0)
            best = np.array(parts)[level, np.arange(len(wanted))]
            sizes = zooms[level] * PART_SIZE * torso.width
            offers.append(Offer(wanted, np.max(scores, axis=0), best[:, ARM_JOINTS], sizes, best))
        return offers

    def _trust(self, body: Sighting) -> np.ndarray:
        return self._say * (1.0 if isinstance(body, WithLegs) else UPPER_BODY_SAY) * body.chances

    def _towards(self, body: Sighting) -> Bonus:
        pull = FINDER_PULL * self._trust(body)[CHAINS]
        return lambda side, half: _pull(half, body.xy[CHAINS[side]], pull[side])

    def _cascade_scores(self, image: np.ndarray, torso: Torso) -> np.ndarray:
        return np.array([cascade_features(image, torso, side) for side in range(2)]) @ self.model.cascade.T

    def _with_arms(self, image: np.ndarray, body: Sighting, *bonuses: Bonus) -> Sighting:
        torso = Torso.of(body.xy, body.part_size, body.angle)
        with serial_blas():
            modes = self.cascade(image, torso)
            return self.joined(body, self.around(image, torso, modes, BODY_ZOOMS, [self._towards(body), *bonuses]))


def confidence_clues(offer: Offer, chosen: int) -> np.ndarray:
    """(7, 3) for each part of the chosen pose: the belief in modes that agree on it, the pose's score, and 1."""
    belief = np.exp(offer.scores - offer.scores.max())
    apart = np.square(offer.parts - offer.parts[chosen]).sum(axis=2) / (_AGREE * offer.sizes[chosen]) ** 2
    support = belief @ np.exp(-apart / 2) / belief.sum()
    return np.stack([support, np.full_like(support, offer.scores[chosen]), np.ones_like(support)], axis=1)


def _pull(half: Half, xy: np.ndarray, pull: np.ndarray) -> np.ndarray:
    bonus = half.no_bonus()
    add_pull(bonus[:, None], half.view.to_places(xy), pull)
    return bonus
