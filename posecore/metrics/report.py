"""The scores of each layer, over any number of clips."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from posecore.metrics.oks import average_precision
from posecore.metrics.pairing import Paired, limb_joints
from posecore.skeleton import plain_name

OVERLAPS = np.arange(51) / 50
AP_OVERLAP = 0.5
PCK_TORSOS = 0.2
PCP_TAUS = np.arange(51)
"""Errors in pixels of a picture scaled to a torso of 100."""
PCP_TAU = 20
_REGION_ORDER = ("head", "left torso", "right torso", "left arm", "right arm", "left leg", "right leg", "other")


@dataclass(frozen=True)
class Scores:
    """PCK and PCP are percentages, the others run from 0 to 1. None where no labelled point is of that kind."""

    points: int
    pck: float | None
    mean_iou: float
    ap: float
    ap_area: float
    pcp: float | None
    pcp_area: float | None


@dataclass(frozen=True)
class LayerScores(Scores):
    oks_ap: float | None
    oks_ap50: float | None
    oks_ap75: float | None
    unmoved: int
    by_joint: dict[str, Scores]
    by_region: dict[str, Scores]
    by_clip: dict[str, Scores]
    ap_by_clip_and_joint: dict[str, dict[str, float]]
    ap_curve: list[float]
    """At each of `OVERLAPS`."""
    pcp_curve: list[float] | None
    """At each of `PCP_TAUS`."""
    pcp_curve_by_joint: dict[str, list[float]]
    iou_by_frame: list[dict[str, Any]]
    """For each labelled pose: `clip`, `frame` (None for a still), `image`, `track_id` and its mean `iou`."""


@dataclass(frozen=True)
class Report:
    labelled_points: int
    """The points that were scored."""
    handed_back: int
    """The labelled points that were left out, because a layer only repeats them."""
    message: str | None
    """Why there are no scores, if there are none."""
    layers: dict[str, LayerScores]

    def as_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        layers = {
            name: vars(layer) | {key: _plain(getattr(layer, key)) for key in ("by_joint", "by_region", "by_clip")}
            for name, layer in self.layers.items()
        }
        return vars(self) | {"overlaps": OVERLAPS.tolist(), "pcp_taus": PCP_TAUS.tolist(), "layers": layers}


def _plain(groups: dict[str, Scores]) -> dict[str, dict[str, Any]]:
    return {name: asdict(scores) for name, scores in groups.items()}


@dataclass(frozen=True)
class _Points:
    """One row for each scored point."""

    iou: np.ndarray
    error: np.ndarray
    """In torsos."""
    part: np.ndarray
    """The same number for one joint in one clip."""
    in_pck: np.ndarray
    in_pcp: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "_Points":
        return _Points(*(getattr(self, column.name)[rows] for column in fields(self)))

    def shares(self) -> np.ndarray:
        """Weights that give each part of each clip the same say, as AP does."""
        _, part, counts = np.unique(self.part, return_inverse=True, return_counts=True)
        return 1 / (counts[part] * len(counts))

    def scores(self) -> Scores:
        shares, pck, pcp = self.shares(), self.error[self.in_pck], self.error[self.in_pcp]
        return Scores(
            points=len(self.iou),
            pck=100 * float(np.mean(pck <= PCK_TORSOS)) if pck.size else None,
            mean_iou=float(self.iou.mean()),
            ap=min(float(shares @ (self.iou > AP_OVERLAP)), 1.0),
            ap_area=min(float(shares @ self.iou), 1.0),  # the exact area under the curve of steps
            pcp=100 * float(np.mean(pcp <= PCP_TAU / 100)) if pcp.size else None,
            pcp_area=100 * float(np.mean(1 - np.minimum(100 * pcp / PCP_TAUS[-1], 1))) if pcp.size else None,
        )

    def ap_curve(self) -> list[float]:
        thresholds_passed = np.searchsorted(OVERLAPS, self.iou)
        at_least = np.bincount(thresholds_passed, self.shares(), len(OVERLAPS) + 1)[::-1].cumsum()[::-1]
        return at_least[1:].clip(max=1).tolist()

    def pcp_curve(self) -> list[float]:
        return (100 * np.searchsorted(np.sort(self.error), PCP_TAUS / 100, "right") / len(self.error)).tolist()


def box_iou(offset: np.ndarray, side: np.ndarray) -> np.ndarray:
    """The intersection over union of two squares of that side, whose centres are `offset` (..., 2) apart."""
    shared = np.clip(1 - np.abs(offset) / side[..., None], 0, 1).prod(axis=-1)
    return shared / (2 - shared)


def score(clips: Sequence[Paired], order: Sequence[str] = ()) -> Report:
    """Score each layer over the clips that have it. The layers named in `order` come first."""
    scored = [clip for clip in clips if clip.scored.any()]
    handed_back = sum(clip.handed_back for clip in clips)
    names = dict.fromkeys(layer for clip in scored for layer in clip.layers)
    names = dict.fromkeys(name for name in order if name in names) | names
    layers = {name: _layer_scores(name, [clip for clip in scored if name in clip.layers]) for name in names}
    message = None
    if scored and not layers:
        message = "There are labels, but no predictions to score against them."
    elif handed_back and not layers:
        message = "Nothing to score: the predictions only hand back the labels. Score against labels they never saw."
    elif not layers:
        message = "Nothing to score: there are no labels of visible joints."
    return Report(sum(int(clip.scored.sum()) for clip in scored), handed_back, message, layers)


def _layer_scores(layer: str, clips: list[Paired]) -> LayerScores:
    pieces, part_clip, part_region, by_frame = [], [], [], []
    part_joint: list[str] = []
    for clip in clips:
        row, joint = np.nonzero(clip.scored)
        offset = clip.layers[layer].offset[row, joint]
        iou = box_iou(offset, clip.box_size[row])
        error = np.linalg.norm(offset, axis=1) / clip.torso[row]
        names = [plain_name(name) for name in clip.skeleton.joints]
        in_pcp = np.array([name.endswith(("elbow", "wrist")) for name in names])
        in_pcp |= not in_pcp.any()
        pieces.append((iou, error, joint + len(part_joint), limb_joints(clip.skeleton)[joint], in_pcp[joint]))
        region_of = {index: region for region, indices in clip.skeleton.regions.items() for index in indices}
        part_clip += [clip.name] * len(names)
        part_joint += clip.skeleton.joints
        part_region += [region_of.get(index, "other") for index in range(len(names))]
        by_frame += _iou_by_frame(clip, row, iou)
    points = _Points(*map(np.concatenate, zip(*pieces, strict=True)))

    by_clip, by_joint, by_region = (_groups(points, labels) for labels in (part_clip, part_joint, part_region))
    ap_by_part: dict[str, dict[str, float]] = {name: {} for name in by_clip}
    counts, hits = np.bincount(points.part), np.bincount(points.part, points.iou > AP_OVERLAP)
    for part in np.flatnonzero(counts):
        ap_by_part[part_clip[part]][part_joint[part]] = float(hits[part] / counts[part])
    oks = average_precision([clip.layers[layer].detections for clip in clips])
    return LayerScores(
        **vars(points.scores()),
        oks_ap=None if oks is None else float(oks.mean()),
        oks_ap50=None if oks is None else float(oks[0]),
        oks_ap75=None if oks is None else float(oks[5]),
        unmoved=sum(clip.layers[layer].unmoved for clip in clips),
        by_joint={name: group.scores() for name, group in by_joint.items()},
        by_region={name: by_region[name].scores() for name in _REGION_ORDER if name in by_region},
        by_clip={name: group.scores() for name, group in by_clip.items()},
        ap_by_clip_and_joint=ap_by_part,
        ap_curve=points.ap_curve(),
        pcp_curve=points[points.in_pcp].pcp_curve() if points.in_pcp.any() else None,
        pcp_curve_by_joint={name: group.pcp_curve() for name, group in by_joint.items()},
        iou_by_frame=by_frame,
    )


def _groups(points: _Points, label_of_part: list[str]) -> dict[str, _Points]:
    """The points by their part's label, in the labels' order."""
    numbers = {label: number for number, label in enumerate(dict.fromkeys(label_of_part))}
    group = np.array([numbers[label] for label in label_of_part])[points.part]
    rows = np.split(np.argsort(group, kind="stable"), np.bincount(group, minlength=len(numbers)).cumsum()[:-1])
    return {label: points[at] for label, at in zip(numbers, rows, strict=True) if at.size}


def _iou_by_frame(clip: Paired, row: np.ndarray, iou: np.ndarray) -> list[dict[str, Any]]:
    counts, sums = np.bincount(row), np.bincount(row, iou)
    labels = sorted(np.flatnonzero(counts).tolist(), key=lambda label: clip.images[label].frame_id or 0)
    return [
        {
            "clip": clip.name,
            "frame": clip.images[label].frame_id,
            "image": clip.images[label].file_name,
            "track_id": int(clip.track_id[label]),
            "iou": float(sums[label] / counts[label]),
        }
        for label in labels
    ]
