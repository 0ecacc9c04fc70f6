"""Recognising a label file, folder or zip by its contents, and reading it."""

import codecs
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from posecore.archive import Archive
from posecore.errors import InputError
from posecore.formats import arrays, coco, cvat, dlc, label_studio, openpose, posetrack, sleap, tidy, yolo
from posecore.formats.dataset import Dataset, Hints, name_parts, stem_of
from posecore.formats.folders import LABEL_SUFFIXES, SMALL_BYTES, Folder, Zipped, reporting, suffix_of
from posecore.formats.table import open_table
from posecore.formats.text import MAX_BYTES, check_bytes, load_json, naming, no_cycle_collection, parse_json
from posecore.progress import Progress, no_progress, share

MANIFEST = "manifest.json"
_ZIP, _HDF5 = (b"PK\x03\x04", b"PK\x05\x06"), b"\x89HDF"
_YAML = (".yaml", ".yml")
_START_BYTES = 2**12
_YOLO_DEPTH = 3
"""`labels/train/1.txt` is this many folders from its `data.yaml`, its own included."""


def read_labels(
    path: Path, hints: Hints | None = None, name: str | None = None, progress: Progress = no_progress
) -> Dataset:
    """Read any format, or raise `InputError`; `Unclear` if a hint is needed. Messages call it `name`."""
    name, hints = name or str(path), hints or Hints()
    with naming(name), no_cycle_collection():
        data = _read_path(path, hints, name, progress)
        if not data.poses.present.any():
            raise InputError("it has no poses")
    return replace(data.sized(lambda image: hints.size) if hints.size else data, name=name)


def _read_path(path: Path, hints: Hints, name: str, progress: Progress) -> Dataset:
    if path.is_dir():
        return _read_folder(Folder(path), hints, progress)
    if not path.is_file():
        raise InputError("not a regular file" if path.exists() else "no such file or folder")
    beside = Folder(path.parent, deep=False)
    start = _start(beside, path.name)
    if start.startswith(_ZIP):
        with closing(Archive(path, name)) as archive:
            if arrays.is_arrays(archive):
                return arrays.read(archive)
            return _read_folder(Zipped(archive, path.stem), hints, progress)
    if suffix_of(path.name) in _YAML:
        config, folder = yolo.parse_config(beside.read(path.name)), Folder(path.parent)
        if yolo.is_config(config):
            return yolo.read(folder, yolo.label_files(folder), config, hints, progress)
        if "bodyparts" not in config:
            raise InputError("it is neither a YOLO-pose data.yaml, with kpt_shape, nor a DeepLabCut config.yaml")
        return _read_folder(folder, hints, progress)
    if yolo.is_label_text(start):
        for root in path.absolute().parents[:_YOLO_DEPTH]:
            if config := _yolo_config(Folder(root, deep=False)):
                return yolo.read(Folder(root), [path.absolute().relative_to(root).as_posix()], config, hints, progress)
        return yolo.read(beside, [path.name], {}, hints, progress)
    return _read_file(beside, path.name, hints, progress)


def _start(folder: Folder, file: str) -> bytes:
    """A file's first bytes, past any byte-order mark and white space."""
    with folder.open(file) as opened:
        start = opened.read(_START_BYTES)
    check_bytes(len(start))
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        start = start.decode("utf-16", "ignore").encode()
    return start.removeprefix(codecs.BOM_UTF8).lstrip()


def _yolo_config(folder: Folder) -> yolo.Config:
    for file in folder.having(*_YAML):
        with naming(file):
            if b"kpt_shape" in (content := folder.read(file)).lower() or b"has_visible" in content:
                return yolo.parse_config(content)
    return {}


def _read_file(folder: Folder, file: str, hints: Hints, progress: Progress) -> Dataset:
    start = _start(folder, file)
    with folder.on_disk(file) as path:
        if start.startswith(_HDF5):
            return sleap.read(path, hints)
        if start.startswith(_ZIP):
            with closing(Archive(path, file)) as archive:
                return arrays.read(archive)
        if start.startswith(b"<"):
            if label_studio.is_config(start):
                raise InputError("it is Label Studio's interface and has no poses; give the JSON export beside it")
            return cvat.read(path, progress)
        if start.startswith((b"{", b"[")) or suffix_of(file) == ".json":
            return _read_json(load_json(path, coco.packed, progress), folder, file, hints)
        if b"\0" in start:
            raise InputError("not a label file that Posemend reads")
        with open_table(path, lambda cells: dlc.is_header(cells) or tidy.is_header(cells), progress) as table:
            if tidy.is_header(table.header):
                return tidy.read(table)
            data = dlc.read(table, file)
    here = file.removesuffix(name_parts(file)[1])
    return data.sized(
        lambda image: folder.picture_size(at) if (at := here + name_parts(image.file_name)[1]) in folder else None
    )


def _read_json(raw: Any, folder: Folder, file: str, hints: Hints) -> Dataset:
    if openpose.is_frame(raw):
        return openpose.read_frames([(file, raw)], hints)
    if openpose.is_results(raw):
        return openpose.read_results(raw, hints)
    if label_studio.is_labelme(raw):
        return label_studio.read_labelme([(file, raw)])
    if label_studio.is_export(raw):
        joints: list[str] = []
        if len(configs := _interfaces(folder)) == 1:
            with naming(configs[0]), folder.on_disk(configs[0]) as path:
                joints = label_studio.config_joints(path)
        return label_studio.read(raw, joints)
    if not isinstance(raw, dict) or {"images", "annotations"}.isdisjoint(raw):
        raise InputError(
            "it has no poses in a JSON layout that Posemend reads: COCO, PoseTrack, OpenPose, Label Studio"
        )
    return posetrack.read(raw) if coco.is_posetrack(raw) else coco.read(raw)


def _interfaces(folder: Folder) -> list[str]:
    return [file for file in folder.having(".xml") if label_studio.is_config(_head(folder, file))]


def _head(folder: Folder, file: str) -> bytes:
    with folder.open(file) as opened:
        return opened.read(_START_BYTES)


def _read_folder(folder: Folder, hints: Hints, progress: Progress) -> Dataset:
    """A YOLO data set, a file for each frame, or any label files with the same joints."""
    passed_over = set(_interfaces(folder))
    files = [
        file for file in folder.having(*LABEL_SUFFIXES) if name_parts(file)[1] != MANIFEST and file not in passed_over
    ]
    if (config := _yolo_config(folder)) or (not files and yolo.label_files(folder)):
        return yolo.read(folder, yolo.label_files(folder), config, hints, progress)
    files = [file for file in files if name_parts(file)[1].startswith("CollectedData_")] or files
    if not files:
        raise InputError(f"it has no poses: it holds no label file ({', '.join(LABEL_SUFFIXES)} or YOLO's .txt)")
    if all(suffix_of(file) == ".json" for file in files):
        if b'"people"' in (head := _head(folder, files[0])[:100]):
            return openpose.read_frames(_each_json(folder, reporting(files, progress), SMALL_BYTES), hints)
        if b'"shapes"' in head:
            return label_studio.read_labelme(_each_json(folder, reporting(files, progress), MAX_BYTES))
    parts: list[Dataset] = []
    for place, file in enumerate(files):
        with naming(file):
            part = _read_file(folder, file, hints, share(progress, place, len(files)))
        if parts and set(part.skeleton.joints) != set(parts[0].skeleton.joints):
            raise InputError(f"{files[0]} and {file} have different joints; give one at a time")
        parts.append(part.on_skeleton(parts[0].skeleton) if parts else part)
    return Dataset.join(_kept_apart(parts, files))


def _each_json(folder: Folder, files: Iterable[str], limit: int) -> Iterator[tuple[str, Any]]:
    for file in files:
        with naming(file):
            raw = parse_json(folder.read(file, limit))
        yield file, raw


def _kept_apart(parts: list[Dataset], files: list[str]) -> list[Dataset]:
    """Where two files give a clip the same name, or none, each clip is called after its file."""
    clips = [clip for part in parts for clip in {image.clip for image in part.images}]
    if len(parts) == 1 or ("" not in clips and len(set(clips)) == len(clips)):
        return parts
    renamed = []
    for part, file in zip(parts, files, strict=True):
        stem = file.removesuffix(name_parts(file)[1]) + stem_of(file)
        names = {image.clip: f"{stem}/{image.clip}" if image.clip else stem for image in part.images}
        images = [replace(image, clip=names[image.clip]) for image in part.images]
        lengths = {names[clip]: length for clip, length in part.lengths.items() if clip in names}
        renamed.append(replace(part, images=images, lengths=lengths))
    return renamed
