"""NumPy's `.npz`: arrays with a row for each pose."""

import io
from collections.abc import Iterator

import numpy as np

from posecore.archive import Archive
from posecore.errors import InputError
from posecore.formats.dataset import (
    MAX_NUMBER,
    SOURCES,
    UNKNOWN,
    Dataset,
    Picture,
    assemble,
    frame_picture,
    named_skeleton,
)
from posecore.formats.text import MAX_BYTES, check_bytes, expecting
from posecore.poses import VISIBLE


def is_arrays(archive: Archive) -> bool:
    return bool(archive.files) and all(file.endswith(".npy") for file in archive.files)


def write(data: Dataset) -> Iterator[bytes]:
    def of_images(values: list) -> np.ndarray:
        return np.array(values)[data.image_index]

    np.savez(
        content := io.BytesIO(),
        joints=np.array(data.skeleton.joints),
        bones=np.array(data.skeleton.bones, int).reshape(-1, 2),
        source_names=np.array(SOURCES),
        xy=data.poses.xy,
        state=data.poses.state,
        score=data.poses.score,
        source=data.source,
        person=data.track_id,
        clip=of_images([image.clip for image in data.images]),
        frame=of_images([-1 if image.frame_id is None else image.frame_id for image in data.images]),
        time=of_images([np.nan if image.time is None else image.time for image in data.images]),
        image=of_images([image.file_name for image in data.images]),
        size=of_images([(image.width, image.height) for image in data.images]),
    )
    yield content.getvalue()


def read(archive: Archive) -> Dataset:
    """Only `xy` and `joints` must be there. Without `frame`, row N is frame N."""
    check_bytes(sum(map(archive.size, archive.files)), MAX_BYTES)
    if not {"xy.npy", "joints.npy"} <= set(archive.files):
        raise InputError('an .npz file needs the arrays "xy", of (poses, joints, 2), and "joints", their names')

    def load(name: str) -> np.ndarray:
        with expecting(f'its array "{name}"'), archive.open(f"{name}.npy") as file:
            try:
                return np.lib.format.read_array(file, allow_pickle=False)
            except MemoryError as error:
                raise ValueError("it claims to be larger than it is") from error

    def column(name: str, shape: tuple[int, ...], default: object, highest: int | None = None) -> np.ndarray:
        if f"{name}.npy" not in archive.files:
            return np.broadcast_to(np.array(default), shape)
        values, is_text = load(name), isinstance(default, str)
        if values.shape != shape or values.dtype.kind not in ("U" if is_text else "fiub") or not values.itemsize:
            wanted = f"{'text' if is_text else 'numbers'} of shape {shape}"
            raise InputError(f'its array "{name}" must be {wanted}, but is {values.dtype} of {values.shape}')
        lowest = -1 if name == "frame" else 0
        if highest and not ((values % 1 == 0) & (values >= lowest) & (values <= highest)).all():
            raise InputError(f'its array "{name}" must hold whole numbers from 0 to {highest:,}')
        return values.astype(int) if highest else values

    def rows_of(name: str) -> int:
        return next(iter(load(name).shape), 0) if f"{name}.npy" in archive.files else 0

    joints, bones = column("joints", (rows_of("joints"),), ""), column("bones", (rows_of("bones"), 2), 0, MAX_NUMBER)
    skeleton = named_skeleton("person", joints.tolist(), map(tuple, bones.tolist()))
    xy = column("xy", (rows_of("xy"), len(skeleton), 2), 0)
    rows, points = xy.shape[:1], xy.shape[:2]
    keys = zip(
        column("image", rows, "").tolist(),
        *column("size", (*rows, 2), 0, MAX_NUMBER).T.tolist(),
        column("frame", rows, np.arange(len(xy)), MAX_NUMBER).tolist(),
        column("clip", rows, "").tolist(),
        [None if time != time else time for time in column("time", rows, np.nan).astype(float).tolist()],
        strict=True,
    )
    places: dict[tuple, int] = {}
    image_index = [places.setdefault(key, len(places)) for key in keys]
    images = [
        Picture(name, width, height, None if frame < 0 else frame, clip, time)
        if name or frame < 0
        else frame_picture(clip, frame, (width, height), time)
        for name, width, height, frame, clip, time in places
    ]
    person = column("person", rows, 0, MAX_NUMBER)
    return assemble(
        skeleton,
        images,
        image_index,
        person,
        xy,
        state=column("state", points, VISIBLE, VISIBLE),
        score=column("score", points, 1),
        source=column("source", points, UNKNOWN, len(SOURCES) - 1),
        kind="NumPy arrays",
    )
