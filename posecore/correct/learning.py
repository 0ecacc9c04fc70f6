"""Learning what a person's parts look like in one clip (Neubauer, Winter and Yang, 3.4)."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from posecore.correct.svms import Svms, windows_at
from posecore.correct.words import Descriptors, Vocabulary
from posecore.features.filter_bank import SIDE

NEGATIVES_A_FRAME = 30
MINING_ROUNDS = 5
_DRAWN_A_ROUND = 60
_NEGATIVE_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class Example:
    """A frame to learn from."""

    descriptors: Descriptors
    places: np.ndarray
    """(parts, 2) int, inside the view."""
    trust: np.ndarray
    """(parts,) from 1 for a person's label down to 0 for a part that is not to be learnt from."""

    def background(self, random: np.random.Generator) -> np.ndarray:
        """(places, 2), shuffled: all windows around the person that overlap no part's."""
        free = np.ones(np.subtract(self.descriptors.colour.shape[:2], SIDE - 1), bool)
        for x, y in self.places:
            free[max(y - SIDE + 1, 0) : y + SIDE, max(x - SIDE + 1, 0) : x + SIDE] = False
        return random.permutation(np.argwhere(free)[:, ::-1])


@dataclass(frozen=True, eq=False)
class Appearance:
    vocabulary: Vocabulary
    parts: Svms
    """A class for each part, and a last one for the background."""
    person: Svms | None
    """The background pass: class 0 is any part, and class 1 the background."""

    def scores(self, frame: Descriptors) -> tuple[np.ndarray, np.ndarray | None]:
        """(parts, rows, columns) of each part's SVM, and (rows, columns) that are above 0 on the person."""
        words = self.vocabulary.words(frame)
        return self.parts.scores(words)[:-1], self.person.scores(words)[0] if self.person else None


def learn_appearance(examples: Sequence[Example], pool: Executor, *, mining: bool, background_pass: bool) -> Appearance:
    random = np.random.default_rng(0)
    backgrounds = [example.background(random) for example in examples]
    negatives = drawn = [places[:NEGATIVES_A_FRAME] for places in backgrounds]
    if mining:
        negatives = _mined(examples, backgrounds, pool, random)
    vocabulary, words = _vocabulary(examples, negatives, pool, random)
    windows, labels, weights = _training_set(examples, words, negatives)
    parts = len(examples[0].places)
    part_svms, person = Svms.train(windows, labels, weights, parts + 1), None
    if background_pass:
        # Hard negatives are often limbs that the tracker missed, and this pass must not rule those out.
        windows, labels, weights = _training_set(examples, words, drawn)
        person = Svms.train(windows, labels == parts, weights, 2)
    return Appearance(vocabulary, part_svms, person)


def _mined(
    examples: Sequence[Example], backgrounds: Sequence[np.ndarray], pool: Executor, random: np.random.Generator
) -> list[np.ndarray]:
    """Each frame's background windows that SVMs which never saw any background take for a part."""
    none = [places[:0] for places in backgrounds]
    words = _vocabulary(examples, none, pool, random)[1]
    svms = Svms.train(*_training_set(examples, words, none), len(examples[0].places))
    return [
        hard_negatives(places, svms.scores(frame).max(axis=0)) for places, frame in zip(backgrounds, words, strict=True)
    ]


def hard_negatives(background: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """Draw shuffled places in rounds, and keep those whose (rows, columns) likeness to any part is above 0.

    The rounds are counted, so mining ends. Where false positives are scarce, the likeliest of the rest fill up.
    """
    for rounds in range(1, MINING_ROUNDS + 1):
        drawn = background[: rounds * _DRAWN_A_ROUND]
        scores = likeness[drawn[:, 1], drawn[:, 0]]
        if np.count_nonzero(scores > 0) >= NEGATIVES_A_FRAME:
            break
    return drawn[np.argsort(-scores, kind="stable")[:NEGATIVES_A_FRAME]]


def _vocabulary(
    examples: Sequence[Example], negatives: Sequence[np.ndarray], pool: Executor, random: np.random.Generator
) -> tuple[Vocabulary, list[np.ndarray]]:
    """Learnt from the parts' windows and the negatives, with each example's map of words."""
    windows = [np.r_[one.places[one.trust > 0], places] for one, places in zip(examples, negatives, strict=True)]
    vocabulary = Vocabulary.learn([example.descriptors for example in examples], windows, random)
    return vocabulary, list(pool.map(vocabulary.words, [example.descriptors for example in examples]))


def _training_set(
    examples: Sequence[Example], words: Sequence[np.ndarray], negatives: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    windows, labels, weights = [], [], []
    for example, frame, places in zip(examples, words, negatives, strict=True):
        parts = np.flatnonzero(example.trust > 0)
        windows.append(windows_at(frame, np.r_[example.places[parts], places]))
        labels += [parts, np.full(len(places), len(example.places))]
        weights += [example.trust[parts], np.full(len(places), _NEGATIVE_WEIGHT)]
    return np.concatenate(windows), np.concatenate(labels), np.concatenate(weights)
