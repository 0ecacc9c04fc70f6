"""Places where each joint might be, given the estimate so far."""

from dataclasses import dataclass

import numpy as np

from posecore.poses import Poses
from posecore.propagate.limbs import Limbs
from posecore.propagate.looks import Looks
from posecore.propagate.motion import likely_places
from posecore.propagate.paths import Trail, by_flow, by_lucas_kanade, follow, follow_steps
from posecore.propagate.seen import Seen
from posecore.propagate.span import Span
from posecore.propagate.stage import Stage
from posecore.propagate.steps import Steps

_NEARBY = np.concatenate(
    [r * np.exp(2j * np.pi * np.arange(n) / n) for r, n in ((0, 1), (0.06, 6), (0.13, 10), (0.23, 14))]
)
_SWEEP = np.outer([0.6, 1.0], np.exp(2j * np.pi * np.arange(24) / 24)).ravel()


@dataclass(frozen=True)
class Estimate:
    """(frames, joints) places, and each one's chance of being right."""

    points: np.ndarray
    chance: np.ndarray


@dataclass(frozen=True)
class Evidence:
    """What the pictures say about a span, whatever the estimate."""

    span: Span
    stage: Stage
    looks: Looks
    limbs: Limbs
    flow: Trail
    corners: Trail
    """Lucas-Kanade's paths."""
    stepped: Trail
    """The step model's."""
    seen: Seen | None

    @classmethod
    def of(cls, span: Span, sighted: Poses | None = None) -> "Evidence":
        """`sighted` is a pose network's track on the span's frames."""
        stage = Stage.of(span.crops)
        looks = Looks.of(span, stage)
        flow, corners = follow(span, stage, by_flow), follow(span, stage, by_lucas_kanade)
        seen = Seen.of(span, sighted)
        limbs = Limbs.none(span) if seen else Limbs.of(span)  # the pose network knows limbs better, and time is short
        return cls(span, stage, looks, limbs, flow, corners, follow_steps(Steps.of(span, stage, looks)), seen)

    def first_estimate(self) -> Estimate:
        span, trail = self.span, self.stepped
        doubt = trail.miss.min(axis=0) * 2 * span.share + trail.wobble[0] + abs(trail.raw - self.flow.raw)[0]
        return pin(span, trail.blend(span.share), 1 / (1 + (doubt / 0.5) ** 2))

    def roughness(self) -> list[np.ndarray]:
        """How far the keyframes disagree with the pictures where following is easy: the labels' own jitter.

        First for each joint, and then for the whole body, as (frames, 1).
        """
        trails = self.flow, self.corners, self.stepped
        least = np.min([trail.miss for trail in trails], axis=(0, 1))
        ease = ~self.span.loose / (0.05 + self.flow.wobble.sum(axis=0) + self.stepped.wobble.sum(axis=0)) + 1e-6
        whole = (ease * np.minimum(least, 0.5)).sum(axis=1, keepdims=True) / ease.sum(axis=1, keepdims=True)
        return [least, 2 * whole, 2 * np.median(least, axis=1, keepdims=True)]


def pin(span: Span, points: np.ndarray, chance: np.ndarray) -> Estimate:
    """An estimate in which the placed points stay where they are."""
    points, chance = np.where(span.pinned, span.line, points), np.where(span.pinned, 1, chance)
    return Estimate(points.astype(np.complex64), chance.astype(np.float32))


def beside(span: Span) -> np.ndarray:
    """(2, frames, joints): the neighbouring frame towards each joint's near point, and the one away from it."""
    step = np.where(span.near > span.frame, 1, -1)
    return np.clip([span.frame + step, span.frame - step], 0, len(span.line) - 1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / (abs(vectors) + 1e-6))


def _swung(span: Span, bones: np.ndarray) -> np.ndarray:
    """(2, frames, joints): bones turned evenly from keyframe to keyframe, the short way round and the long way."""
    first = span.on(bones, span.near)
    angle = np.angle(span.on(bones, span.far) * first.conj())
    angles = np.array([angle, angle - 2 * np.pi * np.sign(angle) * (abs(angle) > 0.7)])
    return np.asarray(_unit(first) * span.between(abs(bones)) * np.exp(1j * angles * span.share))


def _filtered(span: Span, stage: Stage, estimate: Estimate) -> np.ndarray:
    """(2, frames, joints): the sure estimates of other frames, carried by the flow from the near and the far side."""
    brought = np.array([estimate.points, estimate.points])
    heed = np.where(span.pinned, 1, 0.6 * estimate.chance**3)
    for way, step in enumerate((1, -1)):
        for frame in range(len(heed))[::step][1:]:
            last = frame - step
            start = brought[way, last] + heed[last] * (estimate.points[last] - brought[way, last])
            brought[way, frame] = by_flow(stage, start, last, frame)
    return np.where(span.near > span.frame, brought[::-1], brought)


def _smoothed(span: Span, offsets: np.ndarray, chance: np.ndarray, width: float) -> np.ndarray:
    """A straight fit through the sure values on the frames around each frame."""
    apart = (span.frame[:, 0] - span.frame[:, :1]).astype(np.float32)
    kernel, weights = np.exp(-0.5 * (apart / width) ** 2), chance**2 + 0.01
    s0, s1, s2 = ((kernel * apart**power) @ weights for power in range(3))
    t0, t1 = ((kernel * apart**power) @ (weights * offsets) for power in range(2))
    return np.asarray(((s2 + 1e-3) * t0 - s1 * t1) / (s0 * (s2 + 1e-3) - s1**2))


def _paced(span: Span, evidence: Evidence, points: np.ndarray) -> np.ndarray:
    """The straight line, travelled when the pictures show the joint and its relatives moving."""
    camera = evidence.looks.camera[:, None]
    ahead = np.minimum(span.frame + 1, len(points) - 1)
    speed = abs(evidence.stage.carry(points, span.frame, ahead) - points - (camera[ahead[:, 0]] - camera))
    speed = speed + speed[:, span.kin.parent] + speed[:, span.kin.child] + speed.mean(axis=1, keepdims=True) + 0.005
    clock = np.cumsum(speed, axis=0) - speed
    start, end = span.on(clock, span.near), span.on(clock, span.far)
    share = abs(clock - start) / (abs(end - start) + 1e-6) * ~span.loose
    steady = span.line - camera
    return np.asarray(camera + (1 - share) * span.on(steady, span.near) + share * span.on(steady, span.far))


def _bent(span: Span, points: np.ndarray) -> np.ndarray:
    """Where a joint must be, on the side where it is now, for both its bones to keep their lengths."""
    parent, child = points[:, span.kin.parent], points[:, span.kin.child]
    upper, lower, reach = span.between(abs(points - parent)), span.between(abs(points - child)), abs(child - parent)
    along = np.clip(
        (upper**2 - lower**2 + reach**2) / (2 * reach + 1e-6), -upper, reach * upper / (upper + lower + 1e-6) + lower
    )
    side = np.sign(((points - parent) * (child - parent).conj()).imag)
    bent = parent + _unit(child - parent) * (along + 1j * side * np.sqrt(np.maximum(upper**2 - along**2, 0)))
    return np.where(reach > 1e-3, bent, points)


def _searched(evidence: Evidence, points: np.ndarray) -> list[np.ndarray]:
    """The places that look most like the joint: close to the estimate, and anywhere that its bone can reach."""
    span, parent = evidence.span, evidence.span.kin.parent
    lengths = abs(points - points[:, parent])
    reach = np.maximum(span.on(lengths, span.near), span.on(lengths, span.far))
    places = np.dstack([points[..., None] + _NEARBY, points[:, parent, None] + reach[..., None] * _SWEEP])
    places = places.astype(np.complex64)
    measures = evidence.looks.measure(span, places, points, parent)
    unlike_limb = -evidence.limbs.measure(span, places, points) @ np.array([0.3, 0.15, 0.1, 0.05], np.float32)
    near, far = (measures[..., k : k + 3] @ np.array([1, 0.7, 1], np.float32) for k in (0, 3))
    striking = -measures[..., 6:] @ np.array([1, 0.7, 1, 0.7], np.float32)
    close, swept = slice(len(_NEARBY)), slice(len(_NEARBY), None)
    pull = 2 * abs(_NEARBY)
    by_limbs = [
        (close, unlike_limb[..., close] + pull),
        (swept, (unlike_limb + 0.5 * striking + 0.25 * (near + far))[..., swept]),
    ]
    found = []
    for among, costs in [
        (close, near[..., close] + pull),
        (close, far[..., close] + pull),
        (close, striking[..., close] + 2 * pull),
        *([] if evidence.seen else by_limbs),
        (swept, np.minimum(near, far)[..., swept]),
        (swept, (striking + 0.25 * (near + far))[..., swept]),
    ]:
        weights = np.exp((costs.min(axis=-1, keepdims=True) - costs) * 6)
        best = np.take_along_axis(places[..., among], costs.argmin(axis=-1)[..., None], axis=-1)
        weights *= abs(places[..., among] - best) < 0.2
        found.append((weights * places[..., among]).sum(axis=-1) / weights.sum(axis=-1))
    return found


def propose(evidence: Evidence, estimate: Estimate) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """(frames, joints) places by the name of their kind, and which joints the motion model had a say on."""
    span, points, kin = evidence.span, estimate.points, evidence.span.kin
    parent, child = points[:, kin.parent], points[:, kin.child]
    bones, offsets = points - parent, points - span.curve
    sure = estimate.chance**2 + 0.01
    body = (offsets * sure).sum(axis=1, keepdims=True) / sure.sum(axis=1, keepdims=True)
    likely, human = likely_places(span, points, estimate.chance)
    neighbours = beside(span)
    misses = [span.on(span.line, end) - evidence.stage.carry(points, span.frame, end) for end in (span.near, span.far)]
    groups = {
        "estimate": [points],
        "drawn": [span.line, span.curve, _paced(span, evidence, points)],
        "flow": [evidence.flow.raw[0], *evidence.flow.closed],
        "corners": [evidence.corners.raw[0], *evidence.corners.closed],
        "stepped": [*evidence.stepped.raw, *evidence.stepped.closed],
        "carried": [evidence.stage.carry(span.on(points, frames), frames, span.frame) for frames in neighbours],
        "filtered": list(_filtered(span, evidence.stage, estimate)),
        "retraced": [points + (1 - span.share) * misses[0] + span.share * misses[1]],
        "smoothed": [
            span.curve + _smoothed(span, offsets, estimate.chance, 1.5),
            parent + _smoothed(span, bones, estimate.chance, 2.5),
        ],
        "towed": [span.curve + body, *(span.curve + offsets[:, other] for other in (kin.parent, kin.child, kin.twin))],
        "swung": [*(parent + _swung(span, bones)), child + _swung(span, points - child)[0]],
        "fitted": [parent + _unit(bones) * span.between(abs(bones)), _bent(span, points)],
        "likely": list(likely),
        "searched": _searched(evidence, points),
        "seen": evidence.seen.places(points, neighbours) if evidence.seen else [],
    }
    return {f"{kind}{n}": place for kind, group in groups.items() for n, place in enumerate(group)}, human
