import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posecore.errors import InputError
from posecore.features.sift import DIMS, dense_sift, nearest_words
from posecore.sample import sample_clip


@pytest.fixture(scope="module")
def picture():
    """With noise, since on a flat patch VLFeat scales its own rounding errors up to length 1."""
    person = sample_clip(1)[0].read(0)[50:171, 110:213]
    return cv2.add(person, np.random.default_rng(0).integers(0, 12, person.shape, np.uint8))


@pytest.mark.parametrize(("step", "bin_size"), [(1, 2), (2, 2), (2, 3), (3, 3), (4, 2), (2, 4), (5, 6)])
def test_agrees_with_vlfeat(picture, step, bin_size):
    dsift = pytest.importorskip("cyvlfeat.sift").dsift
    grid = dense_sift(picture, step, bin_size)
    rows, columns, _ = grid.descriptors.shape
    for channel in range(3):
        centres, expected = dsift(picture[..., channel].astype("f4"), step, bin_size, fast=True, float_descriptors=True)
        found = grid.descriptors[..., 128 * channel : 128 * (channel + 1)].reshape(-1, 128)
        assert np.abs(found - expected / 512).max() < 0.02  # VLFeat's arctangent and square root are approximate
        assert np.abs(found - expected / 512).mean() < 5e-4
        np.testing.assert_allclose(centres, grid.origin + step * np.mgrid[:rows, :columns].reshape(2, -1).T)


def test_vlfeat_can_be_chosen(picture):
    pytest.importorskip("cyvlfeat")
    theirs, ours = dense_sift(picture, backend="vlfeat"), dense_sift(picture)
    assert (theirs.origin, theirs.step) == (ours.origin, ours.step)
    assert 0 < np.abs(theirs.descriptors - ours.descriptors).max() < 0.02


def test_missing_vlfeat_says_how_to_get_it(picture, monkeypatch):
    monkeypatch.setitem(sys.modules, "cyvlfeat.sift", None)
    with pytest.raises(InputError, match="libvlfeat-dev"):
        dense_sift(picture, backend="vlfeat")


def test_a_red_edge_shows_in_the_red_part_alone():
    image = np.zeros((30, 30, 3), np.uint8)
    image[:, 15:, 0] = 200
    red, green, blue = dense_sift(image).descriptors[3, 3].reshape(3, 16, 8)
    assert np.linalg.norm(red[:, 0]) == pytest.approx(1, abs=1e-3)
    assert not green.any() and not blue.any()


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 5), st.integers(1, 5))
def test_every_descriptor_that_fits_is_made(height, width, step, bin_size):
    image = np.random.default_rng(0).integers(0, 256, (height, 2 * width, 3), np.uint8)[:, ::2]
    descriptors = dense_sift(image, step, bin_size).descriptors
    fitting = [len(range(3 * bin_size, side, step)) for side in (height, width)]
    assert descriptors.shape == (*fitting, DIMS)
    np.testing.assert_allclose(np.linalg.norm(descriptors, axis=2), np.sqrt(3), rtol=0.1)
    assert nearest_words(descriptors, np.ones((2, DIMS))).shape == tuple(fitting)


def test_nearest_words_are_nearest(picture):
    descriptors = dense_sift(picture, 6).descriptors
    words = descriptors.reshape(-1, DIMS)[::9] * np.linspace(0.5, 1.2, 34)[:, None]
    distances = np.linalg.norm(descriptors[..., None, :] - words, axis=-1)
    np.testing.assert_array_equal(nearest_words(descriptors, words), distances.argmin(axis=-1))
