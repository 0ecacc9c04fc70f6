"""The two passes over a clip: learn from a sample of its frames, then correct them all."""

from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from posecore.correct.draft import Draft
from posecore.correct.learning import Appearance, Example, learn_appearance
from posecore.correct.words import CELL, Descriptors
from posecore.features.sift import Backend
from posecore.features.view import View
from posecore.progress import Progress
from posecore.threads import all_cores
from posecore.track.motion import Motion
from posecore.track.reading import map_frames
from posecore.track.voting import Ballots, elect
from posecore.video import Clip

EXAMPLES = 32
"""Frames that the SVMs learn from, however long the clip is."""
BACKGROUND_WEIGHT = 2.5


@dataclass(frozen=True)
class Recipe:
    """Which of the correction's stages run."""

    looks: bool = True
    """False leaves the poses as they came to vote alone, which only smooths them."""
    svms: bool = True
    background_pass: bool = True
    mining: bool = True
    together: bool = True
    """False is the paper's rule: each part takes its best window alone."""
    sift: Backend = "builtin"


def correct_draft(clip: Clip, draft: Draft, recipe: Recipe, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """(rows, parts, 2) places, and (rows, parts) chances that they are right."""
    xy, chances = draft.xy.copy(), draft.trust.copy()
    progress(0, len(xy))
    with all_cores() as pool:
        corrector = _Corrector(draft, recipe, _learn(clip, draft, recipe, pool) if recipe.svms else None)
        with closing(map_frames(clip, draft.frames, corrector.ballots, pool)) as ballots:
            alone = ((one.xy[0], one.weights[0]) for one in ballots)
            for row, pose in enumerate(elect(draft.parents, ballots, draft.rules) if recipe.together else alone):
                xy[row], chances[row] = pose
                progress(row + 1, len(xy))
    return xy, chances.clip(0, 0.99)


def _learn(clip: Clip, draft: Draft, recipe: Recipe, pool: Executor) -> Appearance | None:
    def example(row: int, image: np.ndarray) -> Example:
        view, order = draft.view(row), draft.classes(row)
        places = view.to_places(draft.xy[row, order]).round().astype(int)
        return Example(Descriptors.of(view.picture(image, CELL), recipe.sift), places, draft.trust[row, order])

    if not draft.trust.any():
        return None
    rows = _example_rows(draft.trust)
    with closing(clip.picked(draft.frames[rows])) as images:
        examples = [example(row, image) for row, image in zip(rows, images, strict=True)]
    return learn_appearance(examples, pool, mining=recipe.mining, background_pass=recipe.background_pass)


def _example_rows(trust: np.ndarray) -> np.ndarray:
    """The most trusted row of each of `EXAMPLES` equal stretches."""
    rows = np.flatnonzero(trust.any(axis=1))
    stretches = np.array_split(rows, min(EXAMPLES, len(rows)))
    return np.array([stretch[trust[stretch].sum(axis=1).argmax()] for stretch in stretches], int)


@dataclass(frozen=True, eq=False)
class _Corrector:
    draft: Draft
    recipe: Recipe
    appearance: Appearance | None

    def ballots(self, frame: int, image: np.ndarray, following: np.ndarray | None) -> Ballots:
        row = int(np.searchsorted(self.draft.frames, frame))
        draft, view = self.draft, self.draft.view(row)
        parts, person = np.zeros((len(draft.parents), view.rows, view.columns), np.float32), None
        if self.appearance:
            parts, person = self.appearance.scores(Descriptors.of(view.picture(image, CELL), self.recipe.sift))
        if not self.recipe.together:
            xy = _best_windows(view, parts, person, draft.xy[row, draft.classes(row)])[draft.classes(row)]
            return Ballots(xy[None], draft.trust[[row]], draft.part_size[row], None)
        if person is not None:
            parts += BACKGROUND_WEIGHT * person.clip(-1, 0.5)
        looks = draft.looks(row, image, view, parts) if self.recipe.looks else []
        xy, weights = map(np.array, zip((draft.xy[row], draft.weights(row)), *looks, strict=True))
        size, motion = draft.part_size[row], None
        if following is not None:
            motion = Motion.of_poses(view, image, following, draft.xy[row + 1] - draft.xy[row], size)
        return Ballots(xy, weights, size, motion)


def _best_windows(view: View, parts: np.ndarray, person: np.ndarray | None, xy: np.ndarray) -> np.ndarray:
    """Each part goes to the window that its SVM likes best, if that passes the background SVM and beats its own."""
    x, y = view.to_places(xy).round().astype(int).T
    own = parts[np.arange(len(parts)), y, x]
    scores = (parts if person is None else np.where(person > 0, parts, -np.inf)).reshape(len(parts), -1)
    best = np.transpose(np.divmod(scores.argmax(axis=1), view.columns))[:, ::-1]
    return np.where((scores.max(axis=1) > own)[:, None], view.to_pixels(best), xy)
