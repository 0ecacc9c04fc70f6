"""One pose from several looks at the same person."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from posecore.detect.base import Sighting
from posecore.detect.sides import swap_orders
from posecore.skeleton import Skeleton

_BANDWIDTH = 0.5
"""Part sizes within which looks support each other."""


def consensus(skeleton: Skeleton, looks: Sequence[Sighting]) -> Sighting:
    """Each joint goes to the densest spot of its places, once all looks have the sides that most of them give."""
    orders, size = swap_orders(skeleton), looks[0].part_size
    xy, chances = np.array([look.xy for look in looks]), np.array([look.chances for look in looks])

    def support(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.exp(-0.5 * np.square(a - b).sum(axis=-1) / (_BANDWIDTH * size) ** 2)

    weights = chances**4
    typical = xy[(support(xy[:, None], xy) * weights).sum(axis=(1, 2)).argmax()]
    own = np.arange(len(looks))[:, None], orders[support(xy[:, orders], typical).sum(axis=2).argmax(axis=1)]
    xy, chances, weights = xy[own], chances[own], weights[own]
    votes = support(xy[:, None], xy) * weights
    votes = votes[votes.sum(axis=1).argmax(axis=0), :, np.arange(len(skeleton))].T + 1e-12
    agreed = (votes[..., None] * xy).sum(axis=0) / votes.sum(axis=0)[:, None]
    return replace(looks[0], xy=agreed, chances=(chances * support(xy, agreed) ** 0.25).mean(axis=0))


def sided_as(skeleton: Skeleton, look: Sighting, expected: Sighting) -> Sighting:
    """With the expected pose's sides where those fit clearly better, as a network can take a back for a front."""
    turned = look.reordered(skeleton.mirror_order)
    own, other = (
        np.minimum(np.linalg.norm(one.xy - expected.xy, axis=1), 1.5 * expected.part_size).sum()
        for one in (look, turned)
    )
    return turned if other < 0.7 * own else look
