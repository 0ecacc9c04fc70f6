"""MODEC's modes: clustering half bodies into them, the cascade that guesses them, and which go together."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from posecore.detect.modec.body import ELBOW, SHOULDER, WRIST

PARTNERS = (1, 3, 5, 16)
_HEAD_WEIGHT = 0.6


def _described(shapes: np.ndarray) -> np.ndarray:
    """(..., 6) from (..., 6, 2) steps along a chain: the nose, the elbow and the wrist as seen from the shoulder."""
    places = np.cumsum(shapes, axis=-2)
    shoulder, elbow, wrist = (places[..., part - 1, :] for part in (SHOULDER, ELBOW, WRIST))
    return np.concatenate([_HEAD_WEIGHT * shoulder, elbow - shoulder, wrist - shoulder], axis=-1)


def mode_distances(offsets: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """(..., modes) from each shape of (..., 6, 2) to each mode's."""
    return np.linalg.norm(_described(shapes)[..., None, :] - _described(offsets), axis=-1)


def cluster_modes(shapes: np.ndarray, modes: int) -> tuple[np.ndarray, np.ndarray]:
    """Each mode's median (modes, 6, 2) offsets, and each shape's mode."""
    own = KMeans(modes, n_init=3, random_state=0).fit_predict(_described(shapes))
    return np.array([np.median(shapes[own == mode], axis=0) for mode in range(modes)], np.float32), own


def fit_cascade(features: np.ndarray, own: np.ndarray) -> np.ndarray:
    """(modes, features) of a softmax regression. The features' last column is the constant."""
    mean = features[:, :-1].mean(axis=0)
    fit = LogisticRegression(C=0.03, tol=1e-3, max_iter=300).fit(features[:, :-1] - mean, own)
    weights = np.c_[fit.coef_, fit.intercept_ - fit.coef_ @ mean]
    return (np.r_[-weights, weights] / 2 if len(weights) == 1 else weights).astype(np.float32)


def partner_indicators(own: np.ndarray, modes: int) -> np.ndarray:
    """(modes, modes, 4) whether two modes are among each other's most frequent partners, from (people, 2) modes."""
    counts = np.zeros((modes, modes))
    np.add.at(counts, tuple(own.T), 1)
    ranks = np.argsort(-(counts + counts.T), axis=1, kind="stable").argsort(axis=1)
    return np.minimum(ranks, ranks.T)[..., None] < np.array(PARTNERS)
