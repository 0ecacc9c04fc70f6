"""Which parts a model of a skeleton has, and which mixture each example belongs to."""

import numpy as np
from sklearn.cluster import KMeans

from posecore.detect.parts import blended, parents_of, spanning_parts
from posecore.skeleton import YANG26, Skeleton, joint_weights


def part_tree(skeleton: Skeleton, xy: np.ndarray) -> tuple[Skeleton, np.ndarray]:
    """The parts for (poses, joints, 2), and their (poses, parts, 2) places. Bone N joins part N + 1 to its parent.

    A whole person gets Yang's 26. Any other skeleton gets its joints, and a part halfway along each long bone.
    """
    weights = joint_weights(skeleton, YANG26)
    if weights.any(axis=1).all():
        parts = Skeleton(YANG26.name, YANG26.joints, tuple(sorted(YANG26.bones, key=lambda bone: bone[1])))
    else:
        parts, weights = spanning_parts(skeleton, xy)
    return parts, blended(weights, xy)


def offsets(parts: Skeleton, places: np.ndarray) -> np.ndarray:
    """(..., parts, 2) from each part's parent to it. The root takes its first child's."""
    found = places - places[..., parents_of(parts), :]
    found[..., 0, :] = found[..., 1, :]
    return found


def mixture_centres(part_offsets: np.ndarray, mixtures: int) -> np.ndarray:
    """(parts, mixtures, 2): k-means of each part's offsets from its parent."""
    centres = []
    for own in part_offsets.transpose(1, 0, 2):
        centres.append(KMeans(mixtures, n_init=3, random_state=0).fit(own[np.isfinite(own[:, 0])]).cluster_centers_)
    return np.array(centres)
