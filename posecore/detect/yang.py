"""Yang and Ramanan's detector: a flexible mixture of parts on a pyramid of HOG features."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from posecore.detect.base import Sighting, different_people, sigmoid, stands_out, whole_box
from posecore.detect.part_model import SHIPPED, PartModel, load_part_model
from posecore.detect.tree import add_pull, best_placements, own_scores
from posecore.features.filter_bank import SIDE, FilterBank, QuickBank
from posecore.features.hog import CHANNELS, hog, typical_cells
from posecore.features.pyramid import LEVELS_PER_OCTAVE, level_count, level_scale, octaves
from posecore.features.view import View
from posecore.threads import all_cores

LONGEST_SIDE = 1600
"""A larger picture is reduced to this for a full search, which bounds its time and memory."""
FOLLOW_MARGIN = 4
"""Cells around the expected pose in which a person is followed."""
KEEP_OFF = 0.15
"""What a part loses by lying on the same part of someone else."""
_LEGS = 2.5
"""Part sizes by which a person may reach below the picture."""
_PADDING = SIDE - 1
_CANDIDATES_A_PERSON = 4
_PARTS_ACROSS = 12
"""The first stage's smallest part, as a share of the picture's shorter side."""
_ROUGH_LEVELS = 3


def load(model: Path | None) -> "YangDetector":
    return YangDetector(load_part_model(model or SHIPPED))


class YangDetector:
    def __init__(self, model: PartModel) -> None:
        self.model = model
        self.skeleton, self.joints, self.threshold = model.parts, model.joints, model.threshold
        filters = model.filters.reshape(-1, SIDE, SIDE, CHANNELS)
        self._exact, self._quick = FilterBank(filters), QuickBank(filters, typical_cells())

    def search(self, image: np.ndarray, people: int) -> list[Sighting]:
        """The authors' exact search, of every place on every level."""
        zoom = self._zoom(image)
        if zoom != 1:
            size = [max(1, round(side * zoom)) for side in image.shape[1::-1]]
            image = cv2.resize(image, size, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA)
        pixels, cell = image.astype(np.float32), self.model.cell
        levels = level_count(pixels, SIDE * cell)

        def search_octaves(first: int) -> list[Sighting]:
            found = []
            for level, picture in octaves(pixels, first, levels):
                spacing = cell * level_scale(level) / zoom
                features = hog(picture, cell, _PADDING)
                view = View(np.full(2, -0.5 * spacing - 0.5), spacing, 0.0, 0, 0)
                found += self.best(view, features, self.responses(features), people)
            return found

        with all_cores() as pool:
            found = pool.map(search_octaves, range(min(levels, LEVELS_PER_OCTAVE)))
            return different_people([one for some in found for one in some], people)

    def search_largest_first(self, image: np.ndarray, people: int) -> list[Sighting]:
        """Most of a search goes on small people, who are sought only while too few larger ones stand out.

        A large picture is scanned at a few sizes an octave, and only what that finds is looked at closely.
        """
        smallest = SIDE * self.model.cell / self._zoom(image)
        octaves_below = round(np.log2(min(image.shape[:2]) / _PARTS_ACROSS / smallest))
        if octaves_below < 1:
            return self.search(image, people)
        sizes = smallest * 2 ** (np.arange(_ROUGH_LEVELS * (octaves_below + 2)) / _ROUGH_LEVELS)
        frame, found = whole_box(image), list[Sighting]()
        for stage in reversed(np.split(sizes, _ROUGH_LEVELS * np.arange(1, octaves_below + 1))):
            best, *others = self.scan(image, frame, list(stage), people + 1)
            likely = [best, *(one for one in others if one.score > self.threshold)]
            found = different_people([*found, *(self._closely(image, one) for one in likely)], people)
            if len(found) == people and all(stands_out(self, image, one) for one in found):
                break
        return found

    def _zoom(self, image: np.ndarray) -> float:
        longest = max(image.shape[:2])
        return float(min(max(longest, self.model.enlarge_to), LONGEST_SIDE) / longest)

    def _closely(self, image: np.ndarray, rough: Sighting) -> Sighting:
        sizes = [rough.part_size * level_scale(level) for level in (-2, -1, 1, 2)]
        views = [View.around(rough.xy, size / SIDE, FOLLOW_MARGIN) for size in sizes]
        return max(rough, *self._scan_all(image, views, 1), key=lambda one: one.score)

    def scan(self, image: np.ndarray, box: np.ndarray, part_sizes: Sequence[float], people: int) -> list[Sighting]:
        legs = np.array([0, 0, 0, _LEGS if box[3] >= len(image) - 1 else 0])
        views = [View.around((box + size * legs).reshape(2, 2), size / SIDE, margin=1) for size in sorted(part_sizes)]
        return self._scan_all(image, views, people)

    def _scan_all(self, image: np.ndarray, views: Sequence[View], people: int) -> list[Sighting]:
        with all_cores() as pool:
            found = pool.map(partial(self._scan, image, people), views)
            return different_people([one for some in found for one in some], people)

    def _scan(self, image: np.ndarray, people: int, view: View) -> list[Sighting]:
        features = view.features(image, self.model.cell)
        return self.best(view, features, self.responses(features, exact=False), people)

    def follow(self, image: np.ndarray, expected: Sighting, pull: np.ndarray, others: Sequence[Sighting]) -> Sighting:
        view = View.around(expected.xy, expected.part_size / SIDE, FOLLOW_MARGIN, expected.angle)
        features = view.features(image, self.model.cell)
        scores = self.responses(features, exact=False)
        add_pull(scores, view.to_places(expected.xy), pull)
        for other in others:
            add_pull(scores, view.to_places(other.xy), np.full(len(pull), -KEEP_OFF))
        return self.best(view, features, scores, 1)[0]

    def guided(self, image: np.ndarray, view: View, bonus: np.ndarray) -> Sighting:
        features = view.features(image, self.model.cell)
        scores = self.responses(features, exact=False)
        scores += bonus[:, None]
        return self.best(view, features, scores, 1)[0]

    def swap_gains(self, image: np.ndarray, sighting: Sighting) -> np.ndarray:
        if self.model.facing is None:
            return np.full(2, -1.0)
        return self.model.facing.swap_gains(image, self.skeleton, sighting.xy, sighting.part_size)

    def responses(self, features: np.ndarray, exact: bool = True) -> np.ndarray:
        """(parts, mixtures, rows, columns): how well each filter fits at each place."""
        flat = (self._exact if exact else self._quick).responses(features)
        return flat.reshape(*self.model.filters.shape[:2], *flat.shape[1:])

    def best(self, view: View, features: np.ndarray, scores: np.ndarray, people: int) -> list[Sighting]:
        """The best placements under `scores`, which are overwritten. Their own scores are the model's alone."""
        model, found = self.model, []
        for placement in best_placements(model.tree, scores, 1 if people == 1 else people * _CANDIDATES_A_PERSON)[1]:
            own = own_scores(*model.tree, model.filters, features, placement)
            score = float(own.sum())
            log_odds = model.confidence[:, 0] * own + model.confidence[:, 1] * score + model.confidence[:, 2]
            chances = sigmoid(log_odds)
            found.append(Sighting(view.to_pixels(placement[:, :2]), chances, score, SIDE * view.spacing, view.angle))
        return found
