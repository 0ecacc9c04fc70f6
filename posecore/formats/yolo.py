"""YOLO-pose: a `data.yaml`, and for each picture a text file with a line a pose, in shares of the picture's size."""

import re
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import orjson
import yaml

from posecore.errors import InputError
from posecore.formats import coco
from posecore.formats.dataset import (
    IMPORTED,
    UNKNOWN,
    Dataset,
    Hints,
    Picture,
    Unclear,
    assemble,
    category_name,
    check_points,
    extents,
    name_parts,
    named_skeleton,
    safe_names,
    stem_of,
)
from posecore.formats.folders import Folder, reporting
from posecore.formats.text import MAX_BYTES, batches, expecting, naming, number_rows, parse_json
from posecore.formats.unnamed import hinted_skeleton, numbered_skeleton
from posecore.poses import ABSENT, OCCLUDED, VISIBLE
from posecore.progress import Progress
from posecore.skeleton import Skeleton

PICTURE_LIST = "pictures.json"
"""Ours, beside `data.yaml`: each label file's picture size, clip and frame, which the format has no place for."""
_BOX = 5
"""The class and the box come before the points."""
_MARGIN = 0.1
"""Around the joints, as a share of their longer side: a person is larger than their skeleton."""
_NO_LABELS = re.compile(r"(train|val|valid|test|classes|readme.*|license)\.txt", re.IGNORECASE)
_PLAIN_NAME = re.compile(r'(?!\.|(con|prn|aux|nul|com\d|lpt\d)\.)[^\x00-\x1f:*?"<>|]+', re.IGNORECASE)

Config = dict[str, Any]


def parse_config(content: bytes) -> Config:
    """All values stay text, so that a joint called `no` is no boolean, and nothing is merged or expanded."""
    try:
        config = yaml.load(content, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"not valid YAML ({' '.join(str(error).split())[:120]})") from error
    except RecursionError as error:
        raise InputError("its YAML is nested too deeply") from error
    return {key.lower(): value for key, value in config.items()} if isinstance(config, dict) else {}


def is_config(config: Config) -> bool:
    """Ultralytics' own, or X-AnyLabeling's."""
    return "kpt_shape" in config or isinstance(config.get("classes"), dict)


def is_label_text(start: bytes) -> bool:
    return bool(re.match(rb"\d+(\.0*)?([ \t]+[-+.,\de]+){6}", start))


def label_files(folder: Folder) -> list[str]:
    files = folder.having(".txt")
    listed = [file for file in files if "/labels/" in f"/{file}"]
    return listed or [file for file in files if not _NO_LABELS.fullmatch(name_parts(file)[1])]


def read(folder: Folder, files: list[str], config: Config, hints: Hints, progress: Progress) -> Dataset:
    lines, counts = [], []
    for file in reporting(files, progress):
        try:
            text = folder.read(file).decode("utf-8-sig")
        except (InputError, UnicodeDecodeError) as error:
            raise InputError(f"{file}: {error if isinstance(error, InputError) else 'not text in UTF-8'}") from error
        lines += (found := list(filter(str.strip, text.splitlines())))
        counts.append(len(found))
    if not lines:
        raise InputError("it has no poses: there is no line in any .txt label file")
    image_index = np.repeat(np.arange(len(files)), counts)
    values = _numbers(lines, lambda row: files[image_index[row]])
    skeleton, each = _skeleton(config, hints, values.shape[1] - _BOX)
    check_points(len(values), len(skeleton))
    points, extra = np.split(values[:, _BOX:], [len(skeleton) * each], axis=1)
    points = points.reshape(len(values), len(skeleton), each)
    flag = points[..., 2] if each == 3 else np.where((points < 0).any(axis=2), ABSENT, VISIBLE)
    predicted = not np.isin(flag, (ABSENT, OCCLUDED, VISIBLE)).all()
    if predicted and not ((flag >= 0) & (flag <= 1)).all():
        raise InputError("the third values of its points are neither states (0, 1, 2) nor confidences (0 to 1)")
    state = np.where(flag > 0, VISIBLE, ABSENT) if predicted else flag
    if predicted or each == 2:
        state[(points[..., :2] == 0).all(axis=2)] = ABSENT
    if (far := ((np.abs(points[..., :2]) > 2).any(axis=2) & (state != ABSENT)).any(axis=1)).any():
        raise InputError(f"{files[image_index[far.argmax()]]}: its points are in pixels, not in shares of the picture")

    images = _pictures(folder, files, counts, hints)
    size = np.array([(image.width, image.height) for image in images])[image_index]
    has_ids = extra.size and ((extra[:, -1] % 1 == 0) & (extra[:, -1] >= 0) & (extra[:, -1] < 1e9)).all()
    return assemble(
        skeleton,
        images,
        image_index,
        extra[:, -1] if has_ids else np.zeros(len(values)),  # a prediction may end in a confidence, then a track id
        (points[..., :2] * size[:, None]).round(3),
        state=state,
        score=flag if predicted else 1,
        source=IMPORTED if predicted else UNKNOWN,
        box=np.hstack([(values[:, 1:3] - values[:, 3:5] / 2) * size, values[:, 3:5] * size]).round(3),
        kind="YOLO-pose",
    )


def _numbers(lines: list[str], file_of: Callable[[int], str]) -> np.ndarray:
    try:
        values = np.loadtxt(lines, ndmin=2, comments=None)
        if np.isfinite(values).all():
            return values
    except ValueError:
        pass
    width = len(lines[0].split())
    for row, line in enumerate(lines):
        cells = line.split()
        if odd := next(
            (cell for cell in cells if not re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+\.?(e[-+]?[0-9]{1,2})?", cell)), ""
        ):
            raise InputError(f"{file_of(row)}: it has {reprlib.repr(odd)} in place of a number such as 0.25")
        if len(cells) != width:
            raise InputError(f"{file_of(row)}: a line has {len(cells)} values, but one in {file_of(0)} has {width}")
    raise InputError("its label files are not lines of numbers")


def _skeleton(config: Config, hints: Hints, values: int) -> tuple[Skeleton, int]:
    """The skeleton, and how many values a point has. A line's width alone cannot tell."""
    with expecting("its YAML file"):
        named = config.get("kpt_names") or config.get("classes") or []
        kinds = list(named.values()) if isinstance(named, dict) else [named]
        kinds = [kind for kind in kinds if kind and all(isinstance(joint, str) for joint in kind)]
        if any(kind != kinds[0] for kind in kinds):
            raise InputError("its classes have different joints; put each in a data set of its own")
        joints, each = map(int, config.get("kpt_shape") or (0, 0))
    skeleton = named_skeleton("person", kinds[0]) if kinds else None
    if hints.joints and not skeleton:
        skeleton = hinted_skeleton(hints.joints, joints or None)
    if not (joints or skeleton):
        raise Unclear("it comes with no data.yaml that gives kpt_shape, so say which joints it has", "joints")
    skeleton = skeleton or numbered_skeleton(joints)
    each = each or (3 if values >= 3 * len(skeleton) else 2)
    if joints not in (0, len(skeleton)) or each not in (2, 3):
        raise InputError(f"kpt_shape must be [{len(skeleton)}, 2] or [{len(skeleton)}, 3], but is [{joints}, {each}]")
    if not 0 <= values - len(skeleton) * each <= 2:
        wanted = f"{len(skeleton)} points of {each} values need {_BOX + len(skeleton) * each}"
        raise InputError(f"its lines have {_BOX + values} values, but a class, a box and {wanted}")
    return skeleton, each


def _pictures(folder: Folder, files: list[str], counts: list[int], hints: Hints) -> list[Picture]:
    """The size comes from the picture, else from our list, else from a LabelMe file, else from the user."""
    listed: dict[str, Picture] = {}
    for file in folder.files:
        if file.endswith(PICTURE_LIST):
            with naming(file), expecting("it"):
                entries = parse_json(folder.read(file, MAX_BYTES))
                listed |= dict(zip(entries, coco.read_images(list(entries.values())), strict=True))
    found = {_key(file): file for file in folder.pictures()}
    images = []
    for file, count in zip(files, counts, strict=True):
        picture, note = found.get(_key(file)) if found else None, file[:-3] + "json"
        image = listed.get(stem_of(file)) or Picture(picture or f"{file[:-3]}jpg", 0, 0)
        size = folder.picture_size(picture) if picture else None
        if not (size or image.width) and note in folder:
            with naming(note), expecting("it"):
                labelme = parse_json(folder.read(note, MAX_BYTES))
                size = int(labelme["imageWidth"]), int(labelme["imageHeight"])
        if not (size or image.width or (size := hints.size)) and count:
            raise Unclear(f"the picture of {file} is not there, so say how large the pictures are", "size")
        images.append(replace(image, width=size[0], height=size[1]) if size else image)
    return images


def _key(file: str) -> str:
    """The same for a label file and its picture."""
    return "/labels/".join(f"/{file}".rsplit("/images/", 1)).rpartition(".")[0]


def fitted(data: Dataset) -> Dataset:
    """Without the points off the picture, which make YOLO skip it, and with a name for each picture alone."""
    if unsized := next((image for image in data.images if not (image.width and image.height)), None):
        message = f"{data.name}: YOLO needs each picture's size, and that of {unsized.file_name[:80]!r} is not known"
        raise Unclear(message, "size")
    size = np.array([(image.width, image.height) for image in data.images])[data.image_index]
    off = ((data.poses.xy < -0.5) | (data.poses.xy > size[:, None])).any(axis=2)
    if off.any():
        data = replace(data, poses=data.poses.copy()).noting(
            f"Points off the picture are written as absent: {off.sum():,}."
        )
        data.poses.xy[off], data.poses.state[off] = np.nan, ABSENT
    names = [name_parts(image.file_name)[1] for image in data.images]
    usable = all(_PLAIN_NAME.fullmatch(name) and len(name.encode(errors="replace")) < 200 for name in names)
    if not usable or len({stem_of(name).casefold() for name in names}) < len(names):
        stems = safe_names(f"{image.clip}_{stem_of(image.file_name)}" for image in data.images)
        data = replace(
            data, images=[replace(i, file_name=f"{stem}.jpg") for i, stem in zip(data.images, stems, strict=True)]
        )
        data = data.noting("The pictures' names clash or are not safe, so they are written as CLIP_NAME.jpg.")
    return data.rows(data.poses.present)


def write(splits: Mapping[str, Dataset]) -> Iterator[tuple[str, Iterable[bytes]]]:
    """With no `path`, Ultralytics looks beside the YAML file. It demands `val`, for which `train` stands in."""
    skeleton = next(iter(splits.values())).skeleton
    config = {split: f"images/{split if split in splits else 'train'}" for split in ("train", "val", *splits)} | {
        "kpt_shape": [len(skeleton), 3],
        "flip_idx": skeleton.mirror_order.tolist(),
        "names": {0: category_name(skeleton)},
        "kpt_names": {0: list(skeleton.joints)},
    }
    if not skeleton.mirror_pairs:  # they may be unknown, and without flip_idx Ultralytics does not mirror
        del config["flip_idx"]
    yield "data.yaml", [yaml.safe_dump(config, sort_keys=False, default_flow_style=None, encoding="utf-8")]
    listed = {stem_of(image.file_name): coco.image_entry(image) for data in splits.values() for image in data.images}
    yield PICTURE_LIST, [orjson.dumps(listed)]
    for split, data in splits.items():
        for some in batches(len(data.images)):
            part, starts = data.batch(some)
            lines = _lines(part)
            for image, (start, stop) in zip(data.images[some], pairwise(starts), strict=True):
                yield f"labels/{split}/{stem_of(image.file_name)}.txt", ["".join(lines[start:stop]).encode()]


def _lines(data: Dataset) -> list[str]:
    size = np.array([(data.images[place].width, data.images[place].height) for place in data.image_index.tolist()])
    size = size.reshape(-1, 2)
    tight = extents(data.poses)
    margin = np.maximum(_MARGIN * tight[:, 2:].max(axis=1, keepdims=True), 1)
    box = np.where((data.box[:, 2:] > 0).all(axis=1, keepdims=True), data.box, tight + margin * [-1, -1, 2, 2])
    low, high = (box[:, :2] / size).clip(0, 1), ((box[:, :2] + box[:, 2:]) / size).clip(0, 1)
    shares = np.nan_to_num(data.poses.xy / size[:, None]).clip(0, 1).round(6)
    cells = np.empty((len(box), 2 + 2 * len(data.skeleton)), object)
    cells[:, 0], cells[:, 1] = "0", number_rows(np.hstack([(low + high) / 2, high - low]).round(6))
    cells[:, 2::2] = np.array(number_rows(shares.reshape(-1, 2)), object).reshape(data.poses.state.shape)
    cells[:, 2::2][data.poses.state == ABSENT] = "0,0"
    cells[:, 3::2] = np.array(["0", "1", "2"], object)[data.poses.state]
    return [" ".join(row).replace(",", " ") + "\n" for row in cells.tolist()]
