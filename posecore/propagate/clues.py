"""The numbers by which a joint's candidate places are judged. None depends on the body's size, turn or kind."""

import numpy as np

from posecore.propagate.candidates import Estimate, Evidence, beside, propose
from posecore.propagate.network import Choice

_LANDMARKS = (
    "estimate0",
    "drawn1",
    "flow1",
    "stepped2",
    "stepped3",
    "corners1",
    "towed1",
    "towed3",
    "smoothed0",
    "likely0",
    "likely1",
)
"""The candidates from which every other's distance is a clue."""
_SEEN_LANDMARKS = ("seen0", "seen1", "seen2", "seen3")


def _squashed(distances: list[np.ndarray]) -> list[np.ndarray]:
    """Distances in torsos on a scale that tells small ones apart and has room for large ones."""
    sizes = [abs(distance).astype(np.float32) for distance in distances]
    return [3 * size / (size + 0.2) - 1 for size in sizes]


def gather(evidence: Evidence, estimate: Estimate) -> Choice:
    """The candidates for a better estimate, with their clues: a row for each joint wherever it is not pinned."""
    span, points, chance = evidence.span, estimate.points, estimate.chance
    kin, stage, seen, free = span.kin, evidence.stage, evidence.seen, ~span.pinned
    named, human = propose(evidence, estimate)
    everywhere = np.stack(list(named.values()), axis=-1).astype(np.complex64)
    places, frame = everywhere[free], span.frame[free]

    def column(values: np.ndarray) -> np.ndarray:
        full = values if values.shape == free.shape else np.broadcast_to(values, free.shape)
        return np.asarray(full[free][:, None])

    distances = [places - column(named[name]) for name in _LANDMARKS + (_SEEN_LANDMARKS if seen else ())]
    neighbours = beside(span)
    camera = evidence.looks.camera
    for frames in neighbours:
        stepped = stage.carry(places, frame, frames[free])
        distances += [
            stepped - column(span.on(points, frames)),
            places - column(span.on(points, frames)),
            3 * (stage.carry(stepped, frames[free], frame) - places),
            2 * (stepped - places - column(camera[frames] - camera[span.frame])),
        ]
    distances += [stage.carry(places, frame, end[free]) - column(span.on(points, end)) for end in (span.near, span.far)]
    stretches, bones = [], []
    for other in kin.parent, kin.child, kin.twin:
        bone = points - points[:, other]
        usual = span.between(abs(bone))
        stretches.append(np.tanh(4 * (abs(places - column(points[:, other])) - column(usual))))
        bones += [usual, span.on(bone, span.near) - span.on(bone, span.far)]
    apart = places[:, :, None] - places[:, None, ::2]
    crowd = (1 / (1 + (apart.real**2 + apart.imag**2) * 100)).mean(axis=-1)
    looks = evidence.looks.measure(span, everywhere, points, kin.parent)[free]
    child_looks = evidence.looks.measure(span, everywhere, points, kin.child)[free][..., [2, 5]]
    limbs = [] if seen else [0.15 * evidence.limbs.measure(span, everywhere, points)[free]]
    looks = np.dstack([looks, child_looks, *limbs])
    clues = np.dstack(
        [np.stack([*_squashed(distances), *stretches, 4 * crowd - 2], axis=-1), 3 * (looks - looks[:, :1])]
    )

    trails = evidence.flow, evidence.corners, evidence.stepped
    travel = span.on(points, span.near) - span.on(points, span.far)
    lengths = [
        *(value for trail in trails for value in (*trail.miss, *trail.wobble, trail.closed[0] - trail.closed[1])),
        *bones,
        travel,
        travel / 5,
        span.curve - span.line,
        abs(points - span.curve).mean(axis=1, keepdims=True),
        np.median(evidence.flow.miss[0], axis=1, keepdims=True),
        *evidence.roughness(),
        camera[:, None] - camera[span.near],
        *(seen.lengths(points) if seen else ()),
    ]
    chances = [
        chance,
        *(chance[:, other] for other in (kin.parent, kin.child, kin.twin)),
        *(span.on(chance, frames) for frames in neighbours),
        chance.mean(axis=1, keepdims=True),
        *(seen.chances() if seen else ()),
    ]
    own = np.arange(len(span.joints))
    plain = [
        4 * span.share - 1,
        np.log(np.maximum(abs(span.frame - span.near), 1) / 3),
        np.log(np.maximum(span.after - span.before, 10 * span.loose + 1) / 10),
        span.loose,
        kin.child == own,
        kin.child[kin.child] == kin.child,
        kin.twin == own,
        human,
    ]
    context = [*_squashed(lengths), *(np.log(1.02 - value) / 2 + 1 for value in chances), *plain]
    first = clues[:, 0, 1 : -looks.shape[-1]]
    return Choice(places, clues, np.hstack([*map(column, context), first, looks[:, 0] - 1]).astype(np.float32))
