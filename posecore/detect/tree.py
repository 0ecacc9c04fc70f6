"""The best placement of a tree of parts with mixtures, by dynamic programming."""

from typing import NamedTuple

import cv2
import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view

from posecore.features.distance import NEVER, distance_transform, spring_cost, workspace
from posecore.features.filter_bank import SIDE

PULL_REACH = 5


class Tree(NamedTuple):
    """How parts hang together. Parents come before their children; part 0 is the root."""

    parents: np.ndarray
    """(parts,) int64."""
    springs: np.ndarray
    """(parts, mixtures, 4) float32: the stretch to the parent costs x square, x linear, y square, y linear."""
    anchors: np.ndarray
    """(parts, mixtures, 2) int64: where a part rests, in cells (x, y) from its parent."""
    biases: np.ndarray
    """(parts, parent's mixtures, mixtures) float32. The root's are in row [0, 0]."""


def best_placements(tree: Tree, scores: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """The best placements whose roots are local maxima, best first.

    `scores` is (parts, mixtures, rows, columns) float32 and is overwritten.
    Returns (count,) total scores and (count, parts, 3) of each part's x, y and mixture.
    """
    flat = scores.reshape(*scores.shape[:2], -1)
    columns = scores.shape[3]
    reach = _pass_messages(*tree, flat, columns)
    roots = flat[0] + tree.biases[0, 0, :, None]
    best = roots.max(axis=0)
    cells = best.argmax(keepdims=True) if count == 1 else _peaks(best.reshape(-1, columns), count)
    placements = np.zeros((len(cells), len(scores), 3), np.int64)
    placements[:, 0] = np.array([cells % columns, cells // columns, roots[:, cells].argmax(axis=0)]).T
    for placement in placements:
        _backtrack(*tree, scores, reach, placement)
    return best[cells], placements


def patches(features: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(places, 800): the features that a filter covers at each place, whose first columns are x and y."""
    return sliding_window_view(features, (SIDE, SIDE, features.shape[2]))[places[:, 1], places[:, 0]].reshape(
        len(places), -1
    )


def _peaks(best: np.ndarray, count: int) -> np.ndarray:
    cells = np.flatnonzero(best == cv2.dilate(best, np.ones((3, 3), np.uint8)))
    return cells[np.argsort(-best.ravel()[cells], kind="stable")[:count]]


@njit(cache=True, nogil=True, fastmath=True)
def _pass_messages(
    parents: np.ndarray, springs: np.ndarray, anchors: np.ndarray, biases: np.ndarray, scores: np.ndarray, columns: int
) -> np.ndarray:
    """Add to each part's scores the best that its subtree can do. Returns how far each part may lie from its parent."""
    parts, mixtures, cells = scores.shape
    space = workspace(cells // columns, columns)
    spread, message = np.zeros((mixtures, cells), np.float32), np.zeros(cells, np.float32)
    reach = np.zeros((parts, mixtures), np.int64)
    for part in range(parts - 1, 0, -1):
        for own in range(mixtures):
            reach[part, own] = distance_transform(
                scores[part, own], columns, springs[part, own], anchors[part, own], space, spread[own]
            )
        for theirs in range(mixtures):
            for i in range(cells):
                message[i] = NEVER
            for own in range(mixtures):
                bias, offer = biases[part, theirs, own], spread[own]
                for i in range(cells):
                    message[i] = offer[i] + bias if offer[i] + bias > message[i] else message[i]
            parent = scores[parents[part], theirs]
            for i in range(cells):
                parent[i] += message[i]
    return reach


@njit(cache=True, nogil=True, fastmath=True)
def _backtrack(
    parents: np.ndarray,
    springs: np.ndarray,
    anchors: np.ndarray,
    biases: np.ndarray,
    scores: np.ndarray,
    reach: np.ndarray,
    placement: np.ndarray,
) -> None:
    """Fill in a placement below its root. Searching again around one place is cheaper than storing every choice."""
    parts, mixtures, rows, columns = scores.shape
    for part in range(1, parts):
        parent = parents[part]
        px, py, theirs = placement[parent, 0], placement[parent, 1], placement[parent, 2]
        best, best_x, best_y, best_mixture = -1e38, px, py, 0
        for own in range(mixtures):
            spring, anchor, far = springs[part, own], anchors[part, own], reach[part, own]
            for y in range(max(py - far, 0), min(py + far + 1, rows)):
                base = biases[part, theirs, own] - spring_cost(spring[2], spring[3], py + anchor[1] - y)
                for x in range(max(px - far, 0), min(px + far + 1, columns)):
                    value = scores[part, own, y, x] + base - spring_cost(spring[0], spring[1], px + anchor[0] - x)
                    if value > best:
                        best, best_x, best_y, best_mixture = value, x, y, own
        placement[part, 0], placement[part, 1], placement[part, 2] = best_x, best_y, best_mixture


@njit(cache=True, nogil=True, fastmath=True)
def own_scores(
    parents: np.ndarray,
    springs: np.ndarray,
    anchors: np.ndarray,
    biases: np.ndarray,
    filters: np.ndarray,
    features: np.ndarray,
    placement: np.ndarray,
) -> np.ndarray:
    """(parts,) each part's share of a placement's score: its filter's response and its bias, less its spring."""
    own = np.zeros(len(parents))
    for part in range(len(parents)):
        x, y, mixture = placement[part, 0], placement[part, 1], placement[part, 2]
        weights, total = filters[part, mixture], np.float32(0)
        for row in range(SIDE):
            for column in range(SIDE):
                for channel in range(features.shape[2]):
                    total += weights[row, column, channel] * features[y + row, x + column, channel]
        if part == 0:
            own[part] = total + biases[0, 0, mixture]
            continue
        parent, spring, anchor = placement[parents[part]], springs[part, mixture], anchors[part, mixture]
        own[part] = total + biases[part, parent[2], mixture]
        own[part] -= spring_cost(spring[0], spring[1], parent[0] + anchor[0] - x)
        own[part] -= spring_cost(spring[2], spring[3], parent[1] + anchor[1] - y)
    return own


@njit(cache=True, nogil=True, fastmath=True)
def add_pull(scores: np.ndarray, places: np.ndarray, pull: np.ndarray) -> None:
    """Reward each part for lying near its place, by at most its `pull`, so that clear evidence still wins."""
    parts, mixtures, rows, columns = scores.shape
    for part in range(parts):
        px, py = places[part, 0], places[part, 1]
        for y in range(max(int(py) - PULL_REACH, 0), min(int(py) + PULL_REACH + 2, rows)):
            for x in range(max(int(px) - PULL_REACH, 0), min(int(px) + PULL_REACH + 2, columns)):
                nearness = max(1 - ((x - px) ** 2 + (y - py) ** 2) / PULL_REACH**2, 0)
                for mixture in range(mixtures):
                    scores[part, mixture, y, x] += pull[part] * nearness**2
