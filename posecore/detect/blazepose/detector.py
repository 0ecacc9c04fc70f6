"""BlazePose behind the `Detector` protocol."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import cache, partial

import numpy as np

from posecore.detect.base import CLEAR, SURE, Detector, Sighting, overlap, prominence, same_pose, whole_box
from posecore.detect.blazepose.aiming import LIMBS, PARTS_A_CROP, TRUNK, crop_around, same_aim, tiles, upright_around
from posecore.detect.blazepose.hiding import same_head, taken_by, without_others
from posecore.detect.blazepose.networks import Crop, Networks, Retouch
from posecore.detect.blazepose.readout import PARTS, Reading, Readout
from posecore.detect.catalogue import load_detector
from posecore.detect.consensus import consensus, sided_as
from posecore.features.view import View
from posecore.skeleton import BODY14
from posecore.threads import all_cores

VARIED = [
    (0.98, 0.0, True),
    (0.92, 0.08, False),
    (0.9, -0.08, True),
    (1.0, -0.04, False),
    (0.88, 0.04, True),
    (0.96, 0.0, False),
    (0.95, 0.12, True),
    (0.87, -0.1, False),
]
"""Zoom, turn and mirroring of further looks. Each makes other errors, which a vote then outweighs."""
_LEAST_HEAD = 0.2
_PARTS_A_WINDOW = 22
"""The person network finds people down to about a third of its window."""
_MOST_WINDOWS, _MOST_BLIND_CROPS = 80, 12
_CROWD = 20
"""Asked for more, it also looks for people of half the size, as its windows cost little."""
_SETTLING_LOOKS, _MOST_BESIDE = 4, 4
_WELL_FOLLOWED = 1.0
"""A followed person's score, less how far they are from where they were expected, that needs no further look."""
_TILT_COST = 0.8
_SMALLEST_CROP = 24.0
_SAME_AS_LABELS = 0.18
"""The mean miss, in the labels' extent, beyond which the network has seen something else."""


class BlazePoseDetector:
    skeleton, joints, threshold = PARTS, BODY14, 0.0

    def __init__(self, networks: Networks, readout: Readout) -> None:
        self.networks, self._readout = networks, readout

    def search(self, image: np.ndarray, people: int) -> list[Sighting]:
        """The most prominent people come first, each as the consensus of several looks."""
        frame = whole_box(image)
        (whole,) = tiles(frame, frame.max())
        turned = [whole.varied(turn=quarter * math.pi / 2) for quarter in (1, 2, 3)]
        halves, quarters = (tiles(frame, frame.max() / n) if frame.max() > 160 * n else [] for n in (2, 4))
        blind = [whole.varied(1.1), whole.varied(0.8), *tiles(frame, frame[2:].min())[:_MOST_BLIND_CROPS]]
        stages = [([whole], blind[:1]), ([*turned, *halves], blind[1:]), (quarters, turned)]
        with all_cores() as pool:
            found: list[Sighting] = []
            for windows, crops in stages:
                found += self._settled(image, [*self._heads(image, windows, people + 1, pool), *crops], found, pool)
                if len(_different([one for one in found if one.score > CLEAR])) >= people:
                    break
            found = sorted(_different(found), key=lambda one: (one.score < 0, -prominence(image, one)))[:people]
            return [self._agreed(image, one, pool) if one.score > 0 or one is found[0] else one for one in found]

    def scan(self, image: np.ndarray, box: np.ndarray, part_sizes: Sequence[float], people: int) -> list[Sighting]:
        longest = max(*(box[2:] - box[:2]), _SMALLEST_CROP)
        smallest = min(part_sizes, default=longest) / (2 if people > _CROWD else 1)
        sides = [longest]
        while sides[-1] > 1.2 * _PARTS_A_WINDOW * smallest:
            sides.append(max(sides[-1] / 2, _PARTS_A_WINDOW * smallest))
        sides = [side for side in sides if side < 4 * _PARTS_A_WINDOW * max(part_sizes, default=longest)]
        windows = [window for side in sides for window in tiles(box, side)][:_MOST_WINDOWS]
        with all_cores() as pool:
            found = self._settled(image, self._heads(image, windows, people + 1, pool), [], pool)
            if not any(one.score > CLEAR for one in found):  # a head may be hidden, or turned away
                blind: list[Crop] = []
                for size in sorted(part_sizes, reverse=True)[(len(part_sizes) - 1) % 3 :: 3]:
                    if len(more := blind + tiles(box, PARTS_A_CROP * size)) <= _MOST_BLIND_CROPS:
                        blind = more
                found += self._settled(image, blind or tiles(box, longest), found, pool, most=3)
        if not any(one.score > CLEAR for one in found):
            found = self._with_second_opinion(image, found, _part_model().scan(image, box, part_sizes, 2))
        return _different(found)[:people]

    def _with_second_opinion(
        self, image: np.ndarray, found: Sequence[Sighting], opinions: Sequence[Sighting]
    ) -> list[Sighting]:
        """Among doubtful poses, upright ones and those that the part model sees too are far more often right."""
        backed = []
        for opinion in opinions:
            if (support := min(opinion.score - _part_model().threshold + 0.2, 0.8)) > 0:
                crop = crop_around(opinion.xy)  # its parts are the first of ours
                one = max((self.sight(image, crop.varied(mirror=way)) for way in (False, True)), key=lambda o: o.score)
                if math.dist(crop.centre, _aim(one).centre) < 0.15 * crop.side:
                    backed.append(replace(one, score=one.score + support))
        tilts = [(one, 1 - max(math.cos(_aim(one).angle), 0)) for one in (*found, *backed)]
        return [replace(one, score=one.score - _TILT_COST * tilt) for one, tilt in tilts]

    def follow(self, image: np.ndarray, expected: Sighting, pull: np.ndarray, others: Sequence[Sighting]) -> Sighting:
        def merit(one: Sighting) -> float:
            apart = np.linalg.norm(sided_as(PARTS, one, expected).xy - expected.xy, axis=1)[LIMBS] / expected.part_size
            return one.score - float(np.minimum(apart, 3).mean())

        sight = partial(self.sight, image, retouch=partial(without_others, expected, others))
        found = sight(_aim(expected))
        if (
            merit(found) < _WELL_FOLLOWED
        ):  # a wrong pose aims the next crop wrongly, and so lasts; an upright crop breaks out
            found = max(found, sight(upright_around(expected.xy)), key=merit)
        if merit(found) < _WELL_FOLLOWED:
            found = max(found, sight(_aim(found).varied(mirror=True)), key=merit)
        if any(taken_by(other, found, expected) for other in others):
            return replace(expected, chances=expected.chances / 2, score=self.threshold - SURE)
        return found

    def glance(self, image: np.ndarray, expected: Sighting, turn: int, others: Sequence[Sighting] = ()) -> Sighting:
        crop = _aim(expected).varied(*VARIED[turn % len(VARIED)])
        return self.sight(image, crop, partial(without_others, expected, others))

    def beside(self, image: np.ndarray, person: Sighting, known: Sequence[Sighting]) -> list[Sighting]:
        aims = [_aim(one) for one in (person, *known)]
        window = Crop(aims[0].centre, 1.5 * aims[0].side)
        crops = [crop for _, crop in self.networks.people(image, window, 0.5)[:_MOST_BESIDE]]
        fresh = [crop for crop in crops if all(math.dist(crop.centre, aim.centre) > 0.07 * aim.side for aim in aims)]
        found = _different([one for crop in fresh if (one := self.sight(image, crop)).score > CLEAR])
        return [one for one in found if not any(same_head(one, other) for other in (person, *known))]

    def at_labels(self, image: np.ndarray, xy: np.ndarray) -> Sighting | None:
        known = np.isfinite(xy[:, 0])
        if known[LIMBS].sum() < 4:
            return None
        labels, extent = xy[known], max(np.ptp(xy[known], axis=0).max(), _SMALLEST_CROP / 4)

        def misfit(one: Sighting) -> float:
            apart = np.linalg.norm(one.xy[[np.arange(len(xy)), PARTS.mirror_order]][:, known] - labels, axis=2)
            return float(np.minimum(apart / extent, 0.3).mean(axis=1).min())

        if known[TRUNK].all():
            whole = np.where(known[:, None], xy, xy[TRUNK].mean(axis=0))
            crop = crop_around(whole)
            found = self.sight(image, replace(crop, side=max(crop.side, _SMALLEST_CROP)))
        else:  # the network itself says where the rest of the body is, and so where to aim
            box = np.r_[labels.min(axis=0) - extent / 2, labels.max(axis=0) + extent / 2]
            found = min(self.scan(image, box, extent / np.array([2, 3, 4, 6]), 4), key=misfit)
            whole = np.where(known[:, None], xy, found.xy)
            found = min(found, self.sight(image, _aim(replace(found, xy=whole))), key=misfit)
        if misfit(found) < _SAME_AS_LABELS:
            return found
        size = max(crop_around(whole).side, _SMALLEST_CROP) / PARTS_A_CROP
        return Sighting(np.where(known[:, None], xy, found.xy), np.full(len(xy), 0.1), self.threshold, size)

    def guided(self, image: np.ndarray, view: View, bonus: np.ndarray) -> Sighting:
        """The network takes no hints, so the view only says where to look."""
        middle = view.to_pixels(np.array([view.columns - 1, view.rows - 1]) / 2)
        crop = Crop(middle, view.spacing * max(view.columns, view.rows), view.angle)
        return self._settle(image, self.sight(image, crop))

    def swap_gains(self, image: np.ndarray, sighting: Sighting) -> np.ndarray:
        """Its sides are the person's own already, though a steady track outweighs one look."""
        return np.full(2, -0.06 * sighting.chances[LIMBS].mean())

    def sight(self, image: np.ndarray, crop: Crop, retouch: Retouch | None = None) -> Sighting:
        look = self.networks.look(image, crop, retouch)
        reading = Reading.of(look, image)
        xy, chances = self._readout.parts(reading)
        side = math.sqrt(Crop.of_circle(*look.regressed[-2:]).side * crop_around(xy).side)
        size = min(max(side, _SMALLEST_CROP), 6 * max(image.shape)) / PARTS_A_CROP
        return Sighting(xy, chances, reading.score, size)

    def _heads(self, image: np.ndarray, windows: Sequence[Crop], most: int, pool: Executor) -> list[Crop]:
        """The crops of the likeliest different people whom the person network sees in any of the windows."""
        seen = pool.map(lambda window: self.networks.people(image, window, _LEAST_HEAD), windows)
        crops: list[Crop] = []
        for _, crop in sorted((one for some in seen for one in some), key=lambda one: -one[0]):
            if len(crops) < 2 * most and not any(same_aim(crop, other) for other in crops):
                crops.append(crop)
        return crops

    def _settled(
        self, image: np.ndarray, crops: Sequence[Crop], known: Sequence[Sighting], pool: Executor, most: int = 100
    ) -> list[Sighting]:
        """What the crops show. Only the `most` promising are looked at again, and none that shows a known pose."""
        fresh: list[Sighting] = []
        for one in sorted(pool.map(partial(self.sight, image), crops), key=lambda one: -one.score):
            if not any(same_pose(one, other) and other.score > one.score for other in (*known, *fresh)):
                fresh.append(one)
        return list(pool.map(partial(self._settle, image), fresh[:most]))

    def _settle(self, image: np.ndarray, sighting: Sighting) -> Sighting:
        """Aim at what was seen, until the aim stays put or nothing comes of it."""
        best = sighting
        for number in range(_SETTLING_LOOKS):
            crop = _aim(sighting)
            sighting = self.sight(image, crop.varied(mirror=number % 2 == 0))
            best = max(best, sighting, key=lambda one: one.score)
            if same_aim(crop, _aim(sighting)) or best.score < -0.8:
                break
        return best

    def _agreed(self, image: np.ndarray, sighting: Sighting, pool: Executor) -> Sighting:
        return consensus(PARTS, [sighting, *pool.map(partial(self.glance, image, sighting), range(len(VARIED) - 2))])


@cache
def _part_model() -> Detector:
    return load_detector("yang")


def _aim(sighting: Sighting) -> Crop:
    """A pose that has shrunk to a point, or to a few joints, is still looked for at about its size."""
    crop = crop_around(sighting.xy)
    return replace(crop, side=max(crop.side, 0.8 * PARTS_A_CROP * sighting.part_size))


def _different(sightings: Sequence[Sighting]) -> list[Sighting]:
    """Best first. The network tells overlapping people apart, so only a doubtful pose goes for lying on a better."""
    kept: list[Sighting] = []
    for one in sorted(sightings, key=lambda one: -one.score):
        limit = 0.85 if one.score > CLEAR else 0.5
        if not any(same_pose(one, other) or overlap(one.box, other.box) > limit for other in kept):
            kept.append(one)
    return kept
