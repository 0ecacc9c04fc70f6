"""Writing a data set in any format: as one file, or as a folder or zip with splits, frames and a manifest."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from posecore.errors import InputError
from posecore.files import replacing
from posecore.formats import arrays, coco, cvat, dlc, posetrack, sleap, tidy, yolo
from posecore.formats.catalogue import FORMATS
from posecore.formats.dataset import SOURCES, Dataset, safe_names, stem_of
from posecore.formats.destination import Put, destination
from posecore.formats.identities import with_track_ids
from posecore.formats.reading import MANIFEST
from posecore.formats.splits import SPLITS, split_clips
from posecore.poses import ABSENT, OCCLUDED
from posecore.progress import Progress, no_progress

if TYPE_CHECKING:
    from posecore.video import Clip

JPEG_QUALITY = 95
_STEPS_A_PICTURE = 9
"""Writing a frame's labels is one step of progress."""
_DLC_PROJECTS = ("dlc", "dlc-path")
_WITHOUT_OCCLUSION = ("posetrack", *_DLC_PROJECTS, "dlc-predictions", "slp")


@dataclass(frozen=True)
class Settings:
    format: str = "coco"
    images: bool = False
    """Write the frames that have poses, as JPEG files."""
    split: Sequence[float] | None = None
    seed: int = 0
    video: Callable[[str], AbstractContextManager["Clip"]] | None = None
    """Opens the clip of that name."""
    record: Mapping[str, Any] = field(default_factory=dict)
    """What else the manifest says."""


def fitted(data: Dataset, to: str) -> Dataset:
    """As the format can hold it, with notes on what that changed."""
    if to in _WITHOUT_OCCLUSION and (hidden := int((data.poses.state == OCCLUDED).sum())):
        data = data.noting(f"The format has no flag for occlusion; points that lose theirs: {hidden:,}.")
    if to == "posetrack":
        return posetrack.fitted(data)
    if to == "yolo":
        return yolo.fitted(data)
    if to.startswith("dlc"):
        return dlc.with_individuals(data)
    if to == "csv":
        return tidy.fitted(data)
    return with_track_ids(data) if to == "cvat" else data


def _pieces(data: Dataset, settings: Settings, people: np.ndarray) -> Iterable[bytes]:
    """One file's contents."""
    writers: dict[str, Callable[[], Iterable[bytes]]] = {
        "coco": lambda: coco.write(data),
        "posetrack": lambda: posetrack.write(data),
        "cvat": lambda: cvat.write_video(data) if data.is_video else cvat.write_images(data),
        "cvat-images": lambda: cvat.write_images(data),
        "dlc": lambda: dlc.write(data, "columns", people),
        "dlc-path": lambda: dlc.write(data, "path", people),
        "dlc-predictions": lambda: dlc.write(_one_video(data, settings), "predictions", people),
        "slp": lambda: sleap.write(data, settings.images),
        "csv": lambda: tidy.write(data),
        "npz": lambda: arrays.write(data),
    }
    return writers[settings.format]()


def _one_video(data: Dataset, settings: Settings) -> Dataset:
    if not data.is_video:
        remedy = "its pictures are stills" if data.has_stills else "write a folder or .zip, with a file for each clip"
        raise InputError(f"{data.name}: a file in the format {settings.format} holds the frames of one clip; {remedy}")
    return data


@contextmanager
def _valid_names(name: str) -> Iterator[None]:
    try:
        yield
    except (UnicodeEncodeError, orjson.JSONEncodeError) as error:
        raise InputError(f"{name}: the name of a clip, an image or a joint is not valid Unicode") from error


def write_file(data: Dataset, out: Path, settings: Settings, progress: Progress = no_progress) -> Dataset:
    """Write one file, whole or not at all, and return what it holds. YOLO has no such form."""
    data = fitted(data, settings.format)
    with _valid_names(data.name), replacing(out) as scratch, scratch.open("wb") as file:
        file.writelines(_contents(data, settings, np.unique(data.track_id), progress))
    return data


def _contents(data: Dataset, settings: Settings, people: np.ndarray, progress: Progress) -> Iterator[bytes]:
    if settings.format != "mp4":
        yield from _pieces(data, settings, people)
        return
    from posecore.formats import drawn  # the video package is slow to import

    if settings.video is None:
        raise InputError(f"{data.name}: drawing its poses needs their video")
    with settings.video(_one_video(data, settings).images[0].clip) as clip:
        yield from drawn.write(data, clip, progress)


def write_bundle(
    sets: Sequence[Dataset], out: Path, settings: Settings, progress: Progress = no_progress
) -> dict[str, Any]:
    """Write a new folder or a .zip, whole or not at all, and return its manifest.

    `sets` have different skeletons and different clips. If there are several, each gets a folder.
    """
    settings = replace(settings, images=settings.images and settings.format != "mp4")
    clips = list(dict.fromkeys(image.clip for data in sets for image in data.images))
    folders = dict(zip(clips, safe_names(stem_of(clip) for clip in clips), strict=True))
    sets = [fitted(_labelled(data, settings, folders), settings.format) for data in sets]
    counts = {clip: counted for data in sets for clip, counted in _counts(data).items()}
    split_of = dict.fromkeys(counts, "")
    if settings.split:
        split_of = split_clips({clip: counts[clip]["poses"] for clip in counts}, settings.split, settings.seed)
    manifest = {
        "posemend": version("posemend"),
        **{name: getattr(settings, name) for name in ("format", "images", "split", "seed")},
        **settings.record,
        "poses": sum(counted["poses"] for counted in counts.values()),
        "clips": [{"name": clip, "split": split_of[clip] or None} | counts[clip] for clip in counts],
        "notes": list(dict.fromkeys(note for data in sets for note in data.notes)),
    }
    roots = [f"{name}/" * (len(sets) > 1) for name in safe_names(data.skeleton.name for data in sets)]
    frames = sum(counted["frames"] for counted in counts.values())
    drawing = sum(length for data in sets for length in data.lengths.values()) * (settings.format == "mp4")
    with _valid_names(sets[0].name), destination(out) as put:
        writer = _Bundle(
            put, settings, folders, _Steps(progress, drawing or frames * (1 + _STEPS_A_PICTURE * settings.images))
        )
        for data, root in zip(sets, roots, strict=True):
            writer.write(data, root, split_of)
        put(MANIFEST, [orjson.dumps(manifest, option=orjson.OPT_INDENT_2)])
        progress(1, 1)  # the last chance to cancel
    return manifest


def _labelled(data: Dataset, settings: Settings, folders: Mapping[str, str]) -> Dataset:
    """Without the frames that have no pose, which a trainer would take for empty scenes. Frames get their names."""
    clips = data.clips()
    data = replace(data, lengths={clip: data.length(clip, places) for clip, places in clips.items()})
    has_pose = set(data.image_index.tolist())
    data = data.on_images(
        [at for places in clips.values() for at in places if at in has_pose or data.images[at].frame_id is None]
    )
    if settings.video is None and settings.format in _DLC_PROJECTS:
        return replace(data, images=[replace(i, file_name=dlc.picture_path(i, folders[i.clip])) for i in data.images])
    if settings.video is None:
        return data
    name = FORMATS[settings.format].picture.format
    return replace(
        data, images=[replace(i, file_name=name(clip=folders[i.clip], frame=i.frame_id)) for i in data.images]
    )


def _counts(data: Dataset) -> dict[str, dict[str, Any]]:
    found = {}
    for clip, part in data.by_clip().items():
        sources = Counter(
            dict(zip(SOURCES, np.bincount(part.source[part.poses.state != ABSENT]).tolist(), strict=False))
        )
        sizes = {"frames": len(part.images), "poses": len(part.poses), "points": dict(+sources)}
        found[clip] = {"skeleton": data.skeleton.name} | sizes
    return found


@dataclass
class _Steps:
    progress: Progress
    total: int
    done: int = 0

    def take(self, steps: int) -> None:
        self.done += steps
        self.progress(min(self.done, self.total - 1), self.total)


@dataclass(frozen=True)
class _Bundle:
    put: Put
    settings: Settings
    folders: Mapping[str, str]
    """Each clip's name as a piece of a path."""
    steps: _Steps

    def write(self, data: Dataset, root: str, split_of: Mapping[str, str]) -> None:
        """Each split is a data set of its own in a folder, but for YOLO, which has a layout for them."""
        places = {
            name: [at for at, image in enumerate(data.images) if split_of[image.clip] == name] for name in ("", *SPLITS)
        }
        splits = {name: data.on_images(some) for name, some in places.items() if some}
        if self.settings.format == "yolo":
            splits = {name or "train": part for name, part in splits.items()}
            for name, pieces in yolo.write(splits):
                self.put(root + name, pieces)
                self.steps.take(1)
            for name, part in splits.items():
                self._pictures(part, f"{root}images/{name}/")
            return
        for name, part in splits.items():
            self._labels(part, folder := root + f"{name}/" * bool(name), np.unique(data.track_id))
            self._pictures(part, folder)

    def _labels(self, data: Dataset, root: str, people: np.ndarray) -> None:
        if self.settings.format in _DLC_PROJECTS:
            self.put(root + "config.yaml", [dlc.project_config(data, people)])
        file = FORMATS[self.settings.format].file
        parts = (
            {clip: part for clip, part in data.by_clip().items() if len(part.poses)} if "{clip}" in file else {"": data}
        )
        for clip, part in parts.items():
            pieces = _contents(part, self.settings, people, lambda done, total: self.steps.take(1))
            self.put(root + file.format(clip=self.folders.get(clip)), self._cancellable(pieces))
            self.steps.take(len(part.images) * (self.settings.format != "mp4"))

    def _cancellable(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self.steps.take(0)
            yield piece

    def _pictures(self, data: Dataset, root: str) -> None:
        if not (self.settings.images and self.settings.video):
            return
        from posecore.video import encode_jpeg

        for clip, places in data.clips().items():
            images = [data.images[place] for place in places]
            with self.settings.video(clip) as video, closing(video.picked(i.frame_id or 0 for i in images)) as pictures:
                for image, picture in zip(images, pictures, strict=True):
                    self.put(root + image.file_name, [encode_jpeg(picture, JPEG_QUALITY)])
                    self.steps.take(_STEPS_A_PICTURE)
