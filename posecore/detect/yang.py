"""Yang and Ramanan's detector: a flexible mixture of parts on a pyramid of HOG features."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from posecore.detect.base import Sighting, different_people, stands_out
from posecore.detect.part_model import SHIPPED, PartModel, load_part_model
from posecore.detect.tree import add_pull, best_placements, own_scores
from posecore.features.filter_bank import SIDE, FilterBank
from posecore.features.hog import CHANNELS, hog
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
_FIRST_SIDE = 240


def load(model: Path | None) -> "YangDetector":
    return YangDetector(load_part_model(model or SHIPPED))


class YangDetector:
    def __init__(self, model: PartModel) -> None:
        self.model = model
        self.skeleton, self.joints, self.threshold = model.parts, model.joints, model.threshold
        self._bank = FilterBank(model.filters.reshape(-1, SIDE, SIDE, CHANNELS))

    def search(self, image: np.ndarray, people: int) -> list[Sighting]:
        """The authors' exact search, of every place on every level."""
        longest = max(image.shape[:2])
        return self._search(image, people, min(max(longest, self.model.enlarge_to), LONGEST_SIDE) / longest)

    def search_largest_first(self, image: np.ndarray, people: int) -> list[Sighting]:
        """Most of a search goes on small people, who are sought only while too few larger ones stand out."""
        zoom = _FIRST_SIDE / min(image.shape[:2])
        while zoom * 1.5 < min(1, LONGEST_SIDE / max(image.shape[:2])):
            found = self._search(image, people, zoom)
            if len(found) == people and all(stands_out(self, image, one) for one in found):
                return found
            zoom *= 2
        return self.search(image, people)

    def _search(self, image: np.ndarray, people: int, zoom: float) -> list[Sighting]:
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

    def scan(self, image: np.ndarray, box: np.ndarray, part_sizes: Sequence[float], people: int) -> list[Sighting]:
        legs = np.array([0, 0, 0, _LEGS if box[3] >= len(image) - 1 else 0])
        views = [View.around((box + size * legs).reshape(2, 2), size / SIDE, margin=1) for size in sorted(part_sizes)]
        with all_cores() as pool:
            found = pool.map(partial(self._scan, image, people), views)
            return different_people([one for some in found for one in some], people)

    def _scan(self, image: np.ndarray, people: int, view: View) -> list[Sighting]:
        features = view.features(image, self.model.cell)
        return self.best(view, features, self.responses(features), people)

    def follow(self, image: np.ndarray, expected: Sighting, pull: np.ndarray, others: Sequence[Sighting]) -> Sighting:
        view = View.around(expected.xy, expected.part_size / SIDE, FOLLOW_MARGIN, expected.angle)
        features = view.features(image, self.model.cell)
        scores = self.responses(features)
        add_pull(scores, view.to_places(expected.xy), pull)
        for other in others:
            add_pull(scores, view.to_places(other.xy), np.full(len(pull), -KEEP_OFF))
        return self.best(view, features, scores, 1)[0]

    def guided(self, image: np.ndarray, view: View, bonus: np.ndarray) -> Sighting:
        features = view.features(image, self.model.cell)
        scores = self.responses(features)
        scores += bonus[:, None]
        return self.best(view, features, scores, 1)[0]

    def swap_gains(self, image: np.ndarray, sighting: Sighting) -> np.ndarray:
        if self.model.facing is None:
            return np.full(2, -1.0)
        return self.model.facing.swap_gains(image, self.skeleton, sighting.xy, sighting.part_size)

    def responses(self, features: np.ndarray) -> np.ndarray:
        """(parts, mixtures, rows, columns): how well each filter fits at each place."""
        flat = self._bank.responses(features)
        return flat.reshape(*self.model.filters.shape[:2], *flat.shape[1:])

    def best(self, view: View, features: np.ndarray, scores: np.ndarray, people: int) -> list[Sighting]:
        """The best placements under `scores`, which are overwritten. Their own scores are the model's alone."""
        model, found = self.model, []
        for placement in best_placements(model.tree, scores, 1 if people == 1 else people * _CANDIDATES_A_PERSON)[1]:
            own = own_scores(*model.tree, model.filters, features, placement)
            score = float(own.sum())
            log_odds = model.confidence[:, 0] * own + model.confidence[:, 1] * score + model.confidence[:, 2]
            chances = 0.5 + 0.5 * np.tanh(log_odds / 2)
            found.append(Sighting(view.to_pixels(placement[:, :2]), chances, score, SIDE * view.spacing, view.angle))
        return found
