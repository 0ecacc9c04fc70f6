import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from posecore.features.distance import distance_transform, workspace
from posecore.features.filter_bank import FilterBank
from posecore.features.hog import OUTSIDE, hog
from posecore.features.pyramid import halve, level_scale, shrink
from posecore.features.view import BORDER, View
from posecore.video import read_image

seeds, sides = st.integers(0, 2**16), st.integers(1, 23)


@pytest.mark.parametrize("name", ["a_64x48", "b_53x70"])
def test_features_and_pyramid_match_the_authors_code(shared, name):
    folder = shared / "reference" / "hog"
    image = read_image(folder / f"{name}.png").astype(np.float32)
    np.testing.assert_allclose(hog(image, 4), np.load(folder / f"{name}_hog_sbin4.npy"), rtol=0, atol=1e-5)
    np.testing.assert_allclose(halve(image), np.load(folder / f"{name}_reduce.npy"), atol=1e-3)
    level = shrink(image, 1 / level_scale(3))
    np.testing.assert_allclose(level, np.load(folder / f"{name}_resize_level4.npy"), atol=0.05)


def test_a_picture_too_small_for_a_cell_is_all_outside():
    features = hog(np.zeros((5, 40, 3), np.uint8), 4, padding=2)
    assert features.shape[0] == 4 and features[..., OUTSIDE].all()


@given(seeds, sides, sides)
def test_the_filter_bank_is_a_correlation(seed, rows, columns):
    random = np.random.default_rng(seed)
    features, filters = random.random((rows + 4, columns + 4, 32), np.float32), random.normal(size=(3, 5, 5, 32))
    direct = np.einsum("yxcij,fijc->fyx", sliding_window_view(features, (5, 5), axis=(0, 1)), filters)
    np.testing.assert_allclose(FilterBank(filters).responses(features), direct, atol=2e-3)


@given(seeds, sides, sides)
def test_the_distance_transform_is_exact(seed, rows, columns):
    random = np.random.default_rng(seed)
    scores = random.normal(size=rows * columns).astype(np.float32)
    spring = np.float32([random.uniform(0.01, 0.3), random.normal(0, 0.1), random.uniform(0.01, 0.3), 0.05])
    anchor, out = random.integers(-4, 5, 2), np.empty_like(scores)
    distance_transform(scores, columns, spring, anchor, workspace(rows, columns), out)
    y, x = np.divmod(np.arange(rows * columns), columns)
    dx, dy = x[:, None] + anchor[0] - x, y[:, None] + anchor[1] - y
    costs = spring[0] * dx**2 + spring[1] * dx + spring[2] * dy**2 + spring[3] * dy
    np.testing.assert_allclose(out, (scores - costs).max(axis=1), atol=1e-3)


@given(st.floats(2, 20), st.floats(-3, 3))
def test_a_view_shows_each_pixel_at_its_place(spacing, angle):
    image, spot = np.zeros((400, 400, 3), np.uint8), np.array([210.0, 170.0])
    image[162:179, 202:219] = 255
    view = View.around(np.array([spot, [190, 200]]), spacing, 4, angle)
    weights = view.picture(image, 4)[..., 0].astype(float)
    middle = (np.indices(weights.shape) * weights).sum(axis=(1, 2))[::-1] / weights.sum()
    np.testing.assert_allclose((middle + 0.5) / 4 - 0.5 - BORDER, view.to_places(spot), atol=0.06)
