"""A tidy CSV: one row for each joint of each pose."""

import reprlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

import numpy as np

from posecore.errors import InputError
from posecore.formats.dataset import (
    MAX_JOINTS,
    SOURCES,
    UNKNOWN,
    Dataset,
    Picture,
    assemble,
    check_points,
    frame_picture,
    named_skeleton,
)
from posecore.formats.identities import with_track_ids
from posecore.formats.table import Table, name_cell, name_in, whole_number
from posecore.formats.text import Codes, batches, number_rows
from posecore.poses import ABSENT, OCCLUDED, VISIBLE
from posecore.skeleton import plain_name

COLUMNS = ("clip", "frame", "time", "person", "joint", "x", "y", "state", "score", "source")
_OF_A_POSE = ("clip", "frame", "time", "person", "image")
_STATES = {"absent": ABSENT, "occluded": OCCLUDED, "visible": VISIBLE, "": VISIBLE}


def is_header(cells: list[str]) -> bool:
    return {"joint", "x", "y"} <= set(cells) and bool({"frame", "image"} & set(cells))


def fitted(data: Dataset) -> Dataset:
    """Rows tell poses apart by the person, so where one picture has two with the same id, or none, they get ids."""
    distinct = np.unique(data.image_index * (data.track_id.max(initial=0) + 1) + data.track_id)
    return data.rows(data.poses.present) if len(distinct) == len(data.poses) else with_track_ids(data)


def write(data: Dataset) -> Iterator[bytes]:
    """Stills have no frame number, so they get one more column, `image`."""
    stills = data.has_stills
    yield (",".join(COLUMNS) + ",image" * stills + "\n").encode()
    clips = {clip: name_cell(clip) for clip in {image.clip for image in data.images}}
    joints = [name_cell(joint) for joint in data.skeleton.joints]
    sources = np.array(["", *SOURCES[1:]], object)
    for rows in batches(len(data.poses)):
        poses, images = data.poses[rows], [data.images[place] for place in data.image_index[rows]]
        starts = [
            f"{clips[image.clip]},{_or_empty(image.frame_id)},{_or_empty(image.time)},{person or ''}"
            for image, person in zip(images, data.track_id[rows].tolist(), strict=True)
        ]
        columns = [
            np.array(starts, object).repeat(len(joints)).tolist(),
            joints * len(poses),
            number_rows(poses.xy.reshape(-1, 2)),
            number_rows(poses.state.reshape(-1, 1)),
            number_rows(np.where(poses.state != ABSENT, poses.score.round(4), np.nan).reshape(-1, 1)),
            sources[data.source[rows].ravel()].tolist(),
        ]
        if stills:
            columns.append([cell for image in images for cell in repeat(name_cell(image.file_name), len(joints))])
        yield ("\n".join(map(",".join, zip(*columns, strict=True))) + "\n").encode()


def _or_empty(value: float | None) -> str:
    return "" if value is None else str(round(value, 6))


def read(table: Table) -> Dataset:
    header = [cell.lower() for cell in table.row()]
    if twice := next((name for name in (*COLUMNS, "image") if header.count(name) > 1), None):
        raise InputError(f"it has two columns called {twice}")
    codes = {name: Codes() for name in ("pose", "joint", "state", "source")}
    pieces = []
    for rows, numbers in table.batches(len(header)):
        cells = dict.fromkeys((*COLUMNS, "image"), ("",) * len(rows))
        cells.update(zip(header, zip(*rows, strict=True), strict=True))
        pieces.append(
            (
                np.array(numbers, np.int32),
                codes["pose"].of(zip(*(cells[name] for name in _OF_A_POSE), strict=True)),
                *(codes[name].of(cells[name]) for name in ("joint", "state", "source")),
                *(table.numbers(cells[name], numbers) for name in ("x", "y", "score")),
            )
        )
        if len(codes["joint"]) > MAX_JOINTS:
            raise InputError(f"its joint column has over {MAX_JOINTS} different names")
    if not pieces:
        raise InputError("it has a header, but no poses")
    row, pose, joint, state, source, x, y, score = map(np.concatenate, zip(*pieces, strict=True))
    pieces.clear()
    if (half := np.isnan(x) != np.isnan(y)).any():
        raise InputError(f"row {row[half.argmax()]} has only one of x and y")

    def first_rows(coded: np.ndarray) -> list[int]:
        return row[np.unique(coded, return_index=True)[1]].tolist()

    images, places, pose_of = _poses(table, list(codes["pose"]), first_rows(pose))
    joints, joint_of = _joints(codes["joint"], first_rows(joint))
    check_points(len(places), len(joints))
    cell = pose_of[pose] * len(joints) + joint_of[joint]
    if (counts := np.bincount(cell)).max() > 1:
        first, second = row[cell == counts.argmax()][:2]
        raise InputError(f"rows {first} and {second} give the same joint of the same person on the same frame")

    def spread(values: np.ndarray, empty: float = 0) -> np.ndarray:
        dense = np.full(len(places) * len(joints), empty, values.dtype)
        dense[cell] = values
        return dense.reshape(len(places), -1)

    states = np.array(list(map(_state, codes["state"], first_rows(state))), np.uint8)
    named = [cell.strip().lower() for cell in codes["source"]]
    sources = np.array([SOURCES.index(name) if name in SOURCES else UNKNOWN for name in named], np.uint8)
    return assemble(
        named_skeleton("person", joints),
        images,
        places[:, 0],
        places[:, 1],
        np.stack([spread(x, np.nan), spread(y, np.nan)], axis=2),
        state=spread(states[state]),
        score=spread(score),
        source=spread(sources[source]),
        kind="tidy CSV",
    )


def _poses(table: Table, keys: list[tuple[str, ...]], rows: list[int]) -> tuple[list[Picture], np.ndarray, np.ndarray]:
    """The pictures, each pose's (picture, track id), and each key's pose."""
    clips, frames, times, people, names = zip(*keys, strict=True)
    clip_names, track_ids = {cell: name_in(cell) for cell in set(clips)}, _track_ids(people)
    pictures: list[Picture] = []
    picture_of, pose_of, found = Codes(), Codes(), []
    seconds = table.numbers(times, rows).tolist()
    for cell, frame, time, person, name, row in zip(clips, frames, seconds, people, names, rows, strict=True):
        clip, number, name = clip_names[cell], whole_number(frame), name and name_in(name)
        if number is None and (frame.strip() or not name):
            raise InputError(f"row {row} has {reprlib.repr(frame)} in place of a frame number (0, 1, 2...)")
        if (place := picture_of[clip, number, name]) == len(pictures):
            shown = None if time != time else time
            pictures.append(
                Picture(name, 0, 0, number, clip, shown)
                if name or number is None
                else frame_picture(clip, number, time=shown)
            )
        found.append(pose_of[place, track_ids[person]])
    return pictures, np.array(list(pose_of)), np.array(found)


def _track_ids(people: Sequence[str]) -> dict[str, int]:
    """Numbers stay, moved up by one if they start at 0. Names are numbered as they come."""
    numbers = {cell: whole_number(cell) for cell in dict.fromkeys(people) if cell.strip()}
    names = Codes()
    if None in numbers.values():
        ids = {cell: names[cell.strip().casefold()] + 1 for cell in numbers}
    else:
        shift = 0 in numbers.values()
        ids = {cell: (number or 0) + shift for cell, number in numbers.items()}
    return dict.fromkeys(people, 0) | ids


def _joints(cells: Iterable[str], rows: list[int]) -> tuple[list[str], np.ndarray]:
    """The joints in the spelling in which they first come, and each cell's place among them."""
    spellings: dict[str, str] = {}
    places, found = Codes(), []
    for cell, row in zip(cells, rows, strict=True):
        if not (name := name_in(cell)):
            raise InputError(f"row {row} names no joint")
        spellings.setdefault(plain_name(name), name)
        found.append(places[plain_name(name)])
    return list(spellings.values()), np.array(found)


def _state(cell: str, row: int) -> int:
    state = _STATES.get(cell.strip().lower(), whole_number(cell))
    if state is None or state > VISIBLE:
        raise InputError(
            f"row {row} has the state {reprlib.repr(cell)}; states are 0 (absent), 1 (occluded) and 2 (visible)"
        )
    return state
