"""DeepLabCut's CSV: labels of one or several individuals, in both index layouts, and prediction files."""

import re
import reprlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Literal

import numpy as np
import yaml

from posecore.errors import InputError
from posecore.formats.dataset import (
    IMPORTED,
    PLACED,
    Dataset,
    Picture,
    assemble,
    check_points,
    frame_picture,
    name_parts,
    named_skeleton,
    numbers_for,
    safe_names,
    stem_of,
)
from posecore.formats.identities import with_track_ids
from posecore.formats.table import Table, name_cell, name_in, no_formula, whole_number
from posecore.formats.text import batches, number_rows
from posecore.poses import ABSENT

SCORER = "posemend"
_SINGLE = "single"
"""Not an individual: the column of the points that a scene has once, such as a cage's corners."""
_COORDS = ("x", "y", "likelihood")
_DATA = "labeled-data/"
# The settings that DeepLabCut's `create_new_project` starts with. It mends `project_path` when it opens the file.
_NEW_PROJECT = {"date": "Jan1", "project_path": ".", "iteration": 0, "TrainingFraction": [0.95], "snapshotindex": -1}
_NEW_PROJECT |= {"default_net_type": "resnet_50", "default_augmenter": "default", "batch_size": 8, "pcutoff": 0.6}
_NEW_PROJECT |= {"start": 0, "stop": 1, "numframes2pick": 20, "corner2move2": [50, 50], "move2corner": True}
_NEW_PROJECT |= {"cropping": False, "x1": 0, "x2": 640, "y1": 277, "y2": 624}
_NEW_PROJECT |= {"skeleton_color": "black", "dotsize": 12, "alphavalue": 0.7, "colormap": "rainbow"}
_NEW_PROJECT |= {"engine": "pytorch"}

Layout = Literal["columns", "path", "predictions"]


def is_header(cells: list[str]) -> bool:
    return len(cells) > 2 and cells[0] in ("scorer", "individuals", "bodyparts")


def read(table: Table, file_name: str) -> Dataset:
    start, columns = _columns(table)
    individuals = list(dict.fromkeys(who for who, _, _ in columns))
    joints = list(dict.fromkeys(joint for _, joint, _ in columns))
    skeleton = named_skeleton("animal", joints)
    where = np.array([(individuals.index(who), joints.index(joint), coord) for who, joint, coord in columns]).T
    clip = re.sub(r"(DLC|DeepCut)_.*", "", stem_of(file_name))  # predictions are named after video and model
    images: list[Picture] = []
    found, places = [np.zeros((0, len(joints), 3))], [np.zeros((0, 2), int)]
    for rows, numbers in table.batches(start + len(columns)):
        values = np.full((len(rows), len(individuals), len(joints), 3), np.nan)
        cells = list(chain.from_iterable(row[start:] for row in rows))
        values[:, where[0], where[1], where[2]] = table.numbers(cells, numbers).reshape(len(rows), -1)
        if (half := np.isnan(values[..., 0]) != np.isnan(values[..., 1])).any():
            raise InputError(f"row {numbers[np.argwhere(half)[0, 0]]} has a point with only one of x and y")
        values[values[..., 2] < 0] = np.nan  # how DeepLabCut 3 writes an individual that it did not find
        present = ~np.isnan(values[..., 0]).all(axis=2)
        found.append(values[present])
        places.append(np.argwhere(present) + np.array([len(images), 0]))
        images += [_picture(row[:start], number, clip) for row, number in zip(rows, numbers, strict=True)]
        check_points(len(images), len(joints))
    points, (image_index, individual) = np.concatenate(found), np.concatenate(places).T
    predicted = 2 in where[2]
    data = assemble(
        skeleton,
        images,
        image_index,
        _track_ids(individuals)[individual],
        points[..., :2],
        score=points[..., 2],
        source=IMPORTED if predicted else PLACED,
        kind="DeepLabCut predictions" if predicted else "DeepLabCut",
    )
    if _SINGLE in individuals:
        return data.noting('The points of "single" belong to no individual, and are poses without a track id.')
    return data


def _columns(table: Table) -> tuple[int, list[tuple[str, str, int]]]:
    """How many columns the index takes, and each other column's individual, joint and place in `_COORDS`."""
    header: dict[str, list[str]] = {}
    while "coords" not in header and len(header) < 4 and (row := table.row()) and row[0].lower() not in header:
        header[row[0].lower()] = row
    coords = [cell.lower() for cell in header.get("coords", [])]
    if "bodyparts" not in header or "x" not in coords:
        raise InputError('a DeepLabCut file needs a header row "bodyparts", and under it "coords" with x and y')
    while not coords[-1]:
        coords.pop()
    start = min(coords.index(coord) for coord in _COORDS if coord in coords)
    who, joints = (
        [*map(name_in, header.get(level, [])), *[""] * len(coords)] for level in ("individuals", "bodyparts")
    )
    columns = []
    for place in range(start, len(coords)):
        if coords[place] not in _COORDS or not joints[place]:
            raise InputError(f"column {place + 1} needs a body part, and x, y or likelihood under it")
        columns.append((who[place], joints[place], _COORDS.index(coords[place])))
    if len(set(columns)) < len(columns):
        raise InputError("two of its columns have the same individual, body part and coordinate")
    return start, columns


def _picture(index: list[str], row: int, clip: str) -> Picture:
    name = "/".join(filter(None, map(name_in, index))).replace("\\", "/")
    if not name or re.fullmatch("[-0-9.,]+", name):
        if (frame := whole_number(name)) is None:
            raise InputError(f"row {row} has {reprlib.repr(name)} in place of an image or a frame number")
        return frame_picture(clip, frame)
    extracted = re.fullmatch(r"img([0-9]{1,9})", stem_of(name), re.IGNORECASE)
    return Picture(name, 0, 0, int(extracted[1]) if extracted else None, name_parts(name)[0])


def _track_ids(individuals: list[str]) -> np.ndarray:
    named = [name for name in individuals if name != _SINGLE]
    ids = dict(zip(named, numbers_for(named), strict=True))
    return np.array([ids.get(name, 0) for name in individuals])


def with_individuals(data: Dataset) -> Dataset:
    """Track ids for all poses, but for those of `single`: without an id, and with joints that nobody else has."""
    data = data.rows(data.poses.present)
    unnamed, has = data.track_id == 0, data.poses.state != ABSENT
    once = len(np.unique(data.image_index[unnamed])) == unnamed.sum()
    if not unnamed.all() and once and not (has[unnamed].any(axis=0) & has[~unnamed].any(axis=0)).any():
        ids = data.track_id.copy()
        ids[~unnamed] = with_track_ids(data.rows(~unnamed)).track_id
        return replace(data, track_id=ids)
    return with_track_ids(data)


def write(data: Dataset, layout: Layout, people: np.ndarray) -> Iterator[bytes]:
    """`people` are the track ids to give columns to: all files of one DeepLabCut project must have the same."""
    coords = _COORDS if layout == "predictions" else _COORDS[:2]
    is_unique = _unique_joints(data)
    order = np.argsort(people == 0, kind="stable")
    columns = [(who, joint) for who in order for joint in np.flatnonzero(is_unique == (people[who] == 0))]
    header = {
        "scorer": [SCORER] * len(columns),
        "individuals": [_individual(people[who]) for who, _ in columns],
        "bodyparts": [name_cell(data.skeleton.joints[joint]) for _, joint in columns],
    }
    if len(people) == 1:
        del header["individuals"]
    gap = ",," * (layout == "columns")
    for level, cells in header.items():
        yield f"{level}{gap},{','.join(cell for cell in cells for _ in coords)}\n".encode()
    yield f"coords{gap},{','.join(coords * len(columns))}\n".encode()

    index, row_of_image = _frame_index(data) if layout == "predictions" else _image_index(data, layout)
    row, who = row_of_image[data.image_index], np.searchsorted(people, data.track_id)
    by_row, picked = np.argsort(row, kind="stable"), np.array(columns).T
    for rows in batches(len(index)):
        poses = by_row[slice(*np.searchsorted(row, [rows.start, rows.stop], sorter=by_row))]
        values = np.full((len(index[rows]), len(people), len(data.skeleton), 3), np.nan)
        likelihood = np.where(data.poses.state[poses] != ABSENT, data.poses.score[poses].round(4), np.nan)
        values[row[poses] - rows.start, who[poses]] = np.dstack([data.poses.xy[poses], likelihood])
        lines = number_rows(values[:, picked[0], picked[1], : len(coords)].reshape(len(values), -1))
        yield "".join(f"{start},{line}\n" for start, line in zip(index[rows], lines, strict=True)).encode()


def _frame_index(data: Dataset) -> tuple[list[str], np.ndarray]:
    """A row for every frame, since DeepLabCut's tools take a row's place for its frame."""
    length = data.length(data.images[0].clip, range(len(data.images)))
    check_points(length, len(data.skeleton))
    return list(map(str, range(length))), np.array([image.frame_id for image in data.images])


def _image_index(data: Dataset, layout: Layout) -> tuple[list[str], np.ndarray]:
    clips = list(data.clips())
    folders = dict(zip(clips, safe_names(clip or "video" for clip in clips), strict=True))
    index = []
    for image in data.images:
        file = image.file_name if image.file_name.startswith(_DATA) else picture_path(image, folders[image.clip])
        parts = ["labeled-data", *name_parts(file)]
        index.append(",".join(map(name_cell, parts)) if layout == "columns" else name_cell("/".join(parts)))
    return index, np.arange(len(index))


def picture_path(image: Picture, folder: str) -> str:
    """Where a picture lies in a project. A frame is named as DeepLabCut would have extracted it."""
    keeps_name = image.frame_id is None or image.file_name.startswith(_DATA)
    return f"{_DATA}{folder}/{name_parts(image.file_name)[1] if keeps_name else f'img{image.frame_id:06d}.jpg'}"


def project_config(data: Dataset, people: np.ndarray) -> bytes:
    """The `config.yaml` that makes a folder of labels a project. DeepLabCut finds the folders by the videos' names."""
    joints = np.array(list(map(no_formula, data.skeleton.joints)), object)
    sizes = {name_parts(image.file_name)[0]: (image.width, image.height) for image in data.images}
    config = {
        "Task": "poses",
        "scorer": SCORER,
        "multianimalproject": len(people) > 1,
        "video_sets": {f"videos/{folder}.mp4": {"crop": f"0, {w}, 0, {h}"} for folder, (w, h) in sizes.items()},
        "bodyparts": joints.tolist(),
        "skeleton": [joints[list(bone)].tolist() for bone in data.skeleton.bones],
    } | _NEW_PROJECT
    if len(people) > 1:
        config |= {
            "individuals": [_individual(person) for person in people if person],
            "uniquebodyparts": joints[_unique_joints(data)].tolist(),
            "multianimalbodyparts": joints[~_unique_joints(data)].tolist(),
            "bodyparts": "MULTI!",
            "identity": False,
            "default_augmenter": "multi-animal-imgaug",
            "default_track_method": "ellipse",
        }
    return yaml.safe_dump(config, sort_keys=False, default_flow_style=None, encoding="utf-8")


def _individual(track_id: int) -> str:
    return f"person{track_id}" if track_id else _SINGLE


def _unique_joints(data: Dataset) -> np.ndarray:
    return (data.poses.state[data.track_id == 0] != ABSENT).any(axis=0)
