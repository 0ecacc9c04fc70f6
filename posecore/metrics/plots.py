"""A report's plots, each with all layers on it."""

import io
import textwrap
import threading
import warnings
from collections import defaultdict
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from posecore.metrics.report import OVERLAPS, PCP_TAUS, LayerScores, Report

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("-", "--", "-.", ":")
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # users name layers, and a $ in a name is only a $
    "svg.hashsalt": "posemend",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "grid.color": "#e6e6e6",
}
_MOST_MARKERS = 60
_MOST_STEPS = 600
_drawing = threading.Lock()  # matplotlib's settings are global

_Legend = list[tuple[Any, str]]


def plot(report: Report, subject: str, kind: str) -> bytes:
    """Draw `ap`, `pcp`, `regions` or `frames` as `svg` or `png`."""
    draw = {"ap": _ap, "pcp": _pcp, "regions": _regions, "frames": _frames}[subject]
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(7.2, 4.4), layout="constrained")
        axes = figure.add_subplot()
        if legend := draw(axes, report.layers):
            figure.legend(*zip(*legend, strict=True), loc="outside lower center", ncols=2, frameon=False)
        else:
            axes.clear()
            axes.set_axis_off()
            message = report.message or "No elbow or wrist is labelled."
            axes.text(0.5, 0.5, textwrap.fill(message, 60), ha="center", va="center")
        content = io.BytesIO()
        figure.savefig(content, format=kind, dpi=150, metadata={"Date": None} if kind == "svg" else None)
    return content.getvalue()


def _short(name: str) -> str:
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= 28 else f"…{name[-27:]}"


def _line(place: int) -> dict[str, Any]:
    return {"color": _COLOURS[place % len(_COLOURS)], "linestyle": _DASHES[place % len(_DASHES)], "linewidth": 1.8}


def _ap(axes: Axes, layers: dict[str, LayerScores]) -> _Legend:
    axes.set(title="AP against overlap", xlabel="Overlap threshold (IoU)", ylabel="AP", xlim=(0, 1), ylim=(0, 1.02))
    return [
        (axes.plot(OVERLAPS, layer.ap_curve, **_line(place))[0], f"{_short(name)} (area {layer.ap_area:.3f})")
        for place, (name, layer) in enumerate(layers.items())
    ]


def _pcp(axes: Axes, layers: dict[str, LayerScores]) -> _Legend:
    axes.set(title="PCP against allowed error", xlabel="Allowed error (torso = 100)", ylabel="PCP (%)")
    axes.set(xlim=(0, PCP_TAUS[-1]), ylim=(0, 102))
    return [
        (axes.plot(PCP_TAUS, layer.pcp_curve, **_line(place))[0], f"{_short(name)} (area {layer.pcp_area:.1f})")
        for place, (name, layer) in enumerate(layers.items())
        if layer.pcp_curve
    ]


def _regions(axes: Axes, layers: dict[str, LayerScores]) -> _Legend:
    regions = list(dict.fromkeys(region for layer in layers.values() for region in layer.by_region))
    axes.set(title="IoU by body region", ylabel="Mean IoU", ylim=(0, 1))
    axes.set_xticks(range(len(regions)), regions)
    axes.grid(False, axis="x")
    legend: _Legend = []
    for place, (name, layer) in enumerate(layers.items()):
        width = 0.8 / len(layers)
        centres = np.array([regions.index(region) for region in layer.by_region]) - 0.4 + width * (place + 0.5)
        heights = [scores.mean_iou for scores in layer.by_region.values()]
        bars = axes.bar(centres, heights, 0.92 * width, color=_line(place)["color"])
        legend.append((bars, f"{_short(name)} (mean {layer.mean_iou:.3f})"))
    return legend


def _frames(axes: Axes, layers: dict[str, LayerScores]) -> _Legend:
    """The mean over people and clips at each frame number; stills take their place in the file."""
    legend: _Legend = []
    poses = [pose for layer in layers.values() for pose in layer.iou_by_frame]
    stills = any(pose["frame"] is None for pose in poses)
    for place, (name, layer) in enumerate(layers.items()):
        at_frame = defaultdict(list)
        for number, pose in enumerate(layer.iou_by_frame):
            at_frame[number if stills else pose["frame"]].append(pose["iou"])
        points = np.array(sorted((frame, sum(ious) / len(ious)) for frame, ious in at_frame.items()))
        points = np.array([run.mean(axis=0) for run in np.array_split(points, min(len(points), _MOST_STEPS))])
        marker = "o" if stills or len(points) <= _MOST_MARKERS else ""
        style: dict[str, Any] = _line(place) | {"linewidth": 0 if stills else 1.4, "marker": marker, "markersize": 3}
        legend.append((axes.plot(*points.T, **style)[0], _short(name)))
    clips = len({pose["clip"] for pose in poses})
    title = (
        "IoU by picture" if stills else "IoU against frame" + (f", mean of up to {clips} clips" if clips > 1 else "")
    )
    axes.set(title=title, xlabel="Labelled pose" if stills else "Frame", ylabel="Mean IoU", ylim=(0, 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return legend
