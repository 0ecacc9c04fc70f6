"""The tree of parts that any skeleton gives, and how large those parts are."""

import warnings

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from posecore.skeleton import Skeleton

BONES_PER_PART = 1.4
"""A part box's side, in mean distances between neighbouring parts."""


def spanning_parts(skeleton: Skeleton, xy: np.ndarray) -> tuple[Skeleton, np.ndarray]:
    """The joints and a part halfway along each long bone, with their (parts, joints) weights.

    `xy` is (poses, joints, 2). Bone N joins part N + 1 to its parent.
    """
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # two joints never labelled together
        lengths = np.array(
            [np.nanmedian(np.linalg.norm(xy - xy[:, [j]], axis=2), axis=0) for j in range(len(skeleton))]
        )
    lengths = np.nan_to_num(lengths, nan=np.nanmax(lengths)) + 1e-6
    costs = lengths + lengths.max()  # bones first; joints that no bone reaches hang on their nearest neighbour
    for a, b in skeleton.bones:
        costs[a, b] = costs[b, a] = lengths[a, b]
    order, parents = breadth_first_order(minimum_spanning_tree(costs), lengths.sum(axis=1).argmin(), directed=False)
    long = 0.7 * np.median(lengths[order[1:], parents[order[1:]]]) if len(order) > 1 else 0
    identity = np.eye(len(skeleton))
    names, bones, weights = [skeleton.joints[order[0]]], [], [identity[order[0]]]
    for joint in order[1:]:
        own, above = skeleton.joints[joint], skeleton.joints[parents[joint]]
        chain = [(own, identity[joint])]
        if lengths[joint, parents[joint]] > long:
            chain.insert(0, (f"{own} midway", (identity[joint] + identity[parents[joint]]) / 2))
        for name, weight in chain:
            bones.append((names.index(above), len(names)))
            names.append(above := name)
            weights.append(weight)
    return Skeleton(f"{skeleton.name} parts", tuple(names), tuple(bones)), np.array(weights)


def blended(weights: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """(poses, parts, 2) from (poses, joints, 2). A part is missing only if one of its own joints is."""
    return np.stack([row[row != 0] @ xy[:, row != 0] for row in weights], axis=1)


def parents_of(parts: Skeleton) -> np.ndarray:
    return np.array([-1] + [parent for parent, _ in sorted(parts.bones, key=lambda bone: bone[1])])


def part_sizes(parts: Skeleton, xy: np.ndarray) -> np.ndarray:
    """(poses,) the side of each pose's part boxes. Its longer bones decide, as foreshortening only shortens."""
    lengths = np.linalg.norm(xy[:, 1:] - xy[:, parents_of(parts)[1:]], axis=2)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a pose with no whole bone gives NaN
        typical = np.nanmedian(lengths / np.nanmean(lengths, axis=1, keepdims=True), axis=0)
        return BONES_PER_PART * np.nanquantile(lengths / np.where(typical > 0, typical, np.nan), 0.75, axis=1)
