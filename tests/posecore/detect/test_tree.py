from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posecore.detect.tree import Tree, best_placements


def total(tree, scores, placement):
    value = tree.biases[0, 0, placement[0][2]]
    for part, (x, y, mixture) in enumerate(placement):
        value += scores[part, mixture, y, x]
        if part:
            px, py, theirs = placement[tree.parents[part]]
            dx, dy = np.array([px - x, py - y]) + tree.anchors[part, mixture]
            value += tree.biases[part, theirs, mixture] - tree.springs[part, mixture] @ [dx * dx, dx, dy * dy, dy]
    return value


@given(st.integers(0, 2**16), st.sampled_from([(-1, 0, 0), (-1, 0, 1)]))
def test_the_placement_is_the_best_of_all(seed, parents):
    random = np.random.default_rng(seed)
    tree = Tree(
        np.array(parents),
        random.uniform([0.05, -0.2] * 2, [0.5, 0.2] * 2, (3, 2, 4)).astype(np.float32),
        random.integers(-1, 2, (3, 2, 2)),
        random.normal(size=(3, 2, 2)).astype(np.float32),
    )
    scores = random.normal(size=(3, 2, 2, 3)).astype(np.float32)
    best = max(total(tree, scores, one) for one in product(product(range(3), range(2), range(2)), repeat=3))
    (score,), (placement,) = best_placements(tree, scores.copy())
    assert score == pytest.approx(best, abs=1e-4)
    assert total(tree, scores, placement) == pytest.approx(best, abs=1e-4)
