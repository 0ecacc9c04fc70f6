"""A report as files: JSON, CSV tables, and plots."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, fields
from typing import Any

import orjson

from posecore.formats.table import no_formula
from posecore.metrics.report import OVERLAPS, PCP_TAUS, Report, Scores

_Rows = Iterator[Iterable[Any]]
_SCORES = [column.name for column in fields(Scores)]


def _summary(report: Report) -> _Rows:
    columns = [*_SCORES, "oks_ap", "oks_ap50", "oks_ap75", "unmoved"]
    yield "layer", *columns
    for name, layer in report.layers.items():
        yield name, *(getattr(layer, column) for column in columns)


def _grouped(kind: str) -> Callable[[Report], _Rows]:
    def rows(report: Report) -> _Rows:
        yield "layer", kind, *_SCORES
        for name, layer in report.layers.items():
            for group, scores in getattr(layer, f"by_{kind}").items():
                yield name, group, *astuple(scores)

    return rows


def _parts(report: Report) -> _Rows:
    yield "layer", "clip", "joint", "ap"
    for name, layer in report.layers.items():
        for clip, joints in layer.ap_by_clip_and_joint.items():
            yield from ((name, clip, joint, ap) for joint, ap in joints.items())


def _frames(report: Report) -> _Rows:
    columns = "clip", "frame", "image", "track_id", "iou"
    yield "layer", *columns
    for name, layer in report.layers.items():
        yield from ((name, *(pose[column] for column in columns)) for pose in layer.iou_by_frame)


def _ap(report: Report) -> _Rows:
    yield "layer", "overlap", "ap"
    for name, layer in report.layers.items():
        yield from ((name, *point) for point in zip(OVERLAPS.tolist(), layer.ap_curve, strict=True))


def _pcp(report: Report) -> _Rows:
    yield "layer", "tau", "pcp"
    for name, layer in report.layers.items():
        if layer.pcp_curve:
            yield from ((name, *point) for point in zip(PCP_TAUS.tolist(), layer.pcp_curve, strict=True))


_TABLES = {
    "summary": _summary,
    "clips": _grouped("clip"),
    "joints": _grouped("joint"),
    "regions": _grouped("region"),
    "parts": _parts,
    "frames": _frames,
    "ap": _ap,
    "pcp": _pcp,
}
REPORT_FILES = (
    "report.json",
    *(f"{table}.csv" for table in _TABLES),
    *(f"{plot}.{kind}" for plot in ("ap", "pcp", "regions", "frames") for kind in ("svg", "png")),
)


def report_file(report: Report, name: str) -> bytes:
    """The contents of one of `REPORT_FILES`."""
    if name not in REPORT_FILES:
        raise KeyError(name)
    subject, kind = name.split(".")
    if kind == "json":
        return orjson.dumps(report.as_dict(), option=orjson.OPT_INDENT_2)
    if kind == "csv":
        text = io.StringIO()
        csv.writer(text).writerows(map(_cell, row) for row in _TABLES[subject](report))
        return text.getvalue().encode("utf-8-sig")  # without the mark, Excel misreads names outside ASCII
    from posecore.metrics.plots import plot  # matplotlib takes a third of a second to import

    return plot(report, subject, kind)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return no_formula(value)
    return round(value, 6) if isinstance(value, float) else value
