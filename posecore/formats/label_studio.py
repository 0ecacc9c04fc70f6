"""Files that list each point with its name: Label Studio's JSON export, and the LabelMe JSON of X-AnyLabeling."""

import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from posecore.errors import InputError
from posecore.formats.dataset import (
    IMPORTED,
    MAX_NUMBER,
    PLACED,
    UNKNOWN,
    Dataset,
    Picture,
    assemble,
    check_points,
    named_skeleton,
)
from posecore.formats.markup import XmlReader
from posecore.formats.text import expecting
from posecore.poses import OCCLUDED, VISIBLE

Entry = dict[str, Any]


@dataclass(frozen=True)
class _Point:
    image: int
    person: str
    joint: str
    x: float
    y: float
    state: int
    score: float
    source: int


class _Config(XmlReader):
    """The labelling interface, which gives the joints' order."""

    def __init__(self) -> None:
        super().__init__()
        self.joints: list[str] = []
        self._parents: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        self.check_depth()
        self._parents[self.depth - 1 :] = [tag.lower()]
        if self._parents[-2:] == ["keypointlabels", "label"]:
            self.joints.append(attributes["value"])


def is_config(start: bytes) -> bool:
    return b"<view" in start[:200].lower()


def config_joints(path: Path) -> list[str]:
    (config := _Config()).read(path)
    return config.joints


def is_export(raw: Any) -> bool:
    task = raw[0] if isinstance(raw, list) and raw else raw
    return isinstance(task, dict) and "data" in task and not {"annotations", "predictions"}.isdisjoint(task)


def read(raw: Any, joints: Sequence[str]) -> Dataset:
    """A task gives its ground truth, else its last annotation, else its last prediction."""
    images: list[Picture] = []
    points, passed_over = [], 0
    for number, task in enumerate(raw if isinstance(raw, list) else [raw], 1):
        with expecting(f"task {number}"):
            done = [each for each in task.get("annotations") or [] if not each.get("was_cancelled")]
            done.sort(key=lambda each: bool(each.get("ground_truth")))
            guesses = [each for each in task.get("predictions") or [] if isinstance(each, dict)]
            passed_over += max(len(done) - 1, 0)
            results = (done or guesses or [{"result": []}])[-1]["result"]
            marks = [result for result in results if result.get("type") == "keypointlabels"]
            if any(float(mark.get("image_rotation") or 0) for mark in marks):
                raise InputError(f"task {number} was labelled on a rotated picture, which is not read")
            size = _size(*((marks[0]["original_width"], marks[0]["original_height"]) if marks else (0, 0)))
            address = next((value for value in task["data"].values() if isinstance(value, str)), f"{number}.jpg")
            name = unquote(task["data"].get("image", address)).split("?d=")[-1].partition("?")[0]
            images.append(Picture(name.rpartition("/")[2][:1000], *size))
            owner = _owners(results)
            for mark in marks:
                value, score = mark["value"], 1 if done else float(mark.get("score", 1))
                xy = (round(float(value[axis]) * side / 100, 3) for axis, side in zip("xy", size, strict=True))
                who, joint = owner.get(mark.get("id"), owner[None]), str(value["keypointlabels"][0])
                points.append(
                    _Point(number - 1, who, joint, next(xy), next(xy), VISIBLE, score, PLACED if done else IMPORTED)
                )
    data = _assemble(images, points, joints, "Label Studio")
    note = f"Only one annotation of each task was read; {passed_over:,} others were skipped."
    return data.noting(note) if passed_over else data


def _size(width: Any, height: Any) -> tuple[int, int]:
    if not (0 <= int(width) < MAX_NUMBER and 0 <= int(height) < MAX_NUMBER):
        raise ValueError("the picture's size is out of range")
    return int(width), int(height)


def _owners(results: list[Entry]) -> dict[Any, str]:
    """Each point's person: its parent, else the box that it has a relation with. Under None, that of the rest."""
    boxes = {result["id"] for result in results if str(result.get("type")).startswith("rectangle")}
    owner: dict[Any, str] = {None: str(next(iter(boxes))) if len(boxes) == 1 else ""}
    for result in results:
        if result.get("type") == "relation":
            ends = result["from_id"], result["to_id"]
            owner |= {point: str(box) for point, box in (ends, ends[::-1]) if box in boxes}
    return owner | {result["id"]: str(result["parentID"]) for result in results if result.get("parentID")}


def is_labelme(raw: Any) -> bool:
    return isinstance(raw, dict) and "shapes" in raw and "imagePath" in raw


def read_labelme(files: Iterable[tuple[str, Any]]) -> Dataset:
    """Each file's name and contents. The points of a group are one person."""
    images: list[Picture] = []
    points, skipped = [], 0
    for file, raw in files:
        with expecting(file):
            for shape in raw["shapes"]:
                if shape.get("shape_type") == "point":
                    (x, y), state = map(float, shape["points"][0]), OCCLUDED if shape.get("difficult") else VISIBLE
                    who, score = str(shape.get("group_id")), float(shape.get("score") or 1)
                    points.append(_Point(len(images), who, str(shape["label"]), x, y, state, score, UNKNOWN))
                else:
                    skipped += 1
            images.append(Picture(str(raw["imagePath"]), *_size(raw["imageWidth"], raw["imageHeight"])))
    data = _assemble(images, points, (), "LabelMe")
    return data.noting(f"Shapes that are no points were skipped: {skipped:,}.") if skipped else data


def _assemble(images: list[Picture], points: list[_Point], order: Sequence[str], kind: str) -> Dataset:
    if not points:
        raise InputError("it has no poses: none of its labels is a keypoint")
    places = {joint: place for place, joint in enumerate(dict.fromkeys([*order, *(point.joint for point in points)]))}
    skeleton = named_skeleton("person", places)
    rows = {key: row for row, key in enumerate(dict.fromkeys((point.image, point.person) for point in points))}
    check_points(len(rows), len(skeleton))
    values = np.zeros((len(rows), len(skeleton), 5))
    for point in points:
        cell = values[rows[point.image, point.person], places[point.joint]]
        if cell[2]:
            twice = f"{images[point.image].file_name} has {reprlib.repr(point.joint)} twice"
            raise InputError(f"{twice} in one person; group each person's points, or relate them to their box")
        cell[:] = point.x, point.y, point.state, point.score, point.source
    state, score, source = np.moveaxis(values[..., 2:], 2, 0)
    image_index, unnamed = [image for image, _ in rows], np.zeros(len(rows))
    return assemble(
        skeleton, images, image_index, unnamed, values[..., :2], state=state, score=score, source=source, kind=kind
    )
