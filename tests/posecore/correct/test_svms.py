import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import LinearSVC

from posecore.correct.learning import NEGATIVES_A_FRAME, Example, hard_negatives
from posecore.correct.svms import PENALTY, Svms, histograms, windows_at
from posecore.correct.words import COLOUR_WORDS, SIFT_WORDS, WORDS, Descriptors

GRID = np.argwhere(np.ones((8, 6)))


def random_words(random):
    return np.dstack(
        [random.integers(SIFT_WORDS, size=(10, 12)), SIFT_WORDS + random.integers(COLOUR_WORDS, size=(10, 12))]
    )


def test_a_histogram_is_a_pyramid_of_depth_five():
    (row,) = histograms(windows_at(random_words(np.random.default_rng(0)), GRID[:1])).toarray()
    cells = row.reshape(1 + 4 + 9 + 16 + 25, WORDS)
    assert ((cells[-25:] > 0).sum(axis=1) == 2).all()
    np.testing.assert_array_equal(cells[0] > 0, cells[-25:].any(axis=0))


@pytest.mark.parametrize("classes", [2, 4])
def test_the_sliding_window_gives_what_the_svms_give_window_by_window(classes):
    words = random_words(np.random.default_rng(1)).astype(np.int32)
    windows, labels = windows_at(words, GRID), np.arange(len(GRID)) % classes
    scores = Svms.train(windows, labels, np.ones(len(GRID)), classes).scores(words)[:, GRID[:, 1], GRID[:, 0]]
    direct = LinearSVC(C=PENALTY, tol=1e-4).fit(histograms(windows), labels).decision_function(histograms(windows))
    np.testing.assert_allclose(scores[-1], direct.reshape(len(GRID), -1)[:, -1], atol=0.1)
    assert (scores.argmax(axis=0) == labels).mean() > 0.9


@given(st.integers(0, 2**16))
def test_negatives_overlap_no_part(seed):
    random = np.random.default_rng(seed)
    places = random.integers(0, [20, 26], (6, 2))
    example = Example(Descriptors(np.zeros((30, 24, 1)), np.zeros((30, 24, 3))), places, np.ones(6))
    background = example.background(random)
    assert len(background) and (np.abs(background[:, None] - places).max(axis=2) >= 5).all()


@pytest.mark.parametrize("false_positives", [0, 3, 500])
@pytest.mark.parametrize("places", [0, 7, 600])
def test_mining_ends_and_keeps_the_hardest(false_positives, places):
    background = np.argwhere(np.ones((30, 20)))[:places, ::-1]
    likeness = np.where(np.arange(600) < false_positives, 1.0, -1.0).reshape(30, 20)
    kept = hard_negatives(background, likeness)
    assert len(kept) == min(places, NEGATIVES_A_FRAME)
    assert (likeness[kept[:, 1], kept[:, 0]] > 0).sum() == min(false_positives, len(kept))
