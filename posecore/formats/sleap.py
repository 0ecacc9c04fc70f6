"""SLEAP's `.slp`, through sleap-io."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from posecore.errors import InputError
from posecore.formats.dataset import (
    IMPORTED,
    PLACED,
    Dataset,
    Hints,
    Picture,
    assemble,
    category_name,
    frame_picture,
    name_parts,
    named_skeleton,
    numbers_for,
)
from posecore.formats.text import MAX_BYTES, file_pieces
from posecore.poses import ABSENT


def _sleap_io() -> ModuleType:
    try:
        import sleap_io
    except ImportError as error:
        raise InputError("SLEAP files need the extra `sleap`: in Posemend's folder, pip install '.[sleap]'") from error
    return sleap_io


def _check(path: Path) -> None:
    """HDF5 can claim tables far larger than the file, and take their contents from other files."""
    import h5py

    with h5py.File(path, "r") as file:
        if "instances" not in file:
            raise InputError("it is an HDF5 file but not SLEAP's; from DeepLabCut, give the CSV file beside it")
        links: list[Any] = []
        file.visititems_links(lambda name, link: links.append(link))
        if not all(isinstance(link, h5py.HardLink) for link in links):
            raise InputError("it links to other files, which no label file needs")
        tables: list[Any] = []
        file.visititems(lambda name, item: tables.append(item) if isinstance(item, h5py.Dataset) else None)
        if any(table.external or table.is_virtual for table in tables):
            raise InputError("it links to other files, which no label file needs")
        if sum(table.nbytes for table in tables if not table.name.endswith("/video")) > MAX_BYTES:
            raise InputError(f"its tables unpack to over the limit of {MAX_BYTES // 2**20} MiB")


def read(path: Path, hints: Hints) -> Dataset:
    """The videos are not opened. A point that is not visible has no place that means anything, so it is absent."""
    sio = _sleap_io()
    try:
        _check(path)
        labels = sio.load_slp(str(path.absolute()), open_videos=False)
    except InputError:
        raise
    except Exception as error:  # h5py and sleap-io raise every kind on a damaged file
        raise InputError(f"it cannot be read as a SLEAP file ({' '.join(str(error).split())[:100]})") from error
    clips = _clip_names(labels.videos)
    images: list[Picture] = []
    found, replaced = [], 0
    for frame in sorted(labels, key=lambda frame: (clips[id(frame.video)], frame.frame_idx)):
        kept = frame.user_instances + frame.unused_predictions if hints.skip_replaced else frame.instances
        replaced += len(frame.instances) - len(kept)
        found += [(len(images), instance) for instance in kept]
        images.append(_picture(frame.video, clips[id(frame.video)], int(frame.frame_idx)))
    if not found:
        raise InputError("it has no poses")
    image_index, instances = zip(*found, strict=True)
    own = instances[0].skeleton
    if any(each.skeleton is not own and each.skeleton.node_names != own.node_names for each in instances):
        raise InputError("its skeletons have different joints; put each in a file of its own")
    ids = dict(zip(map(id, labels.tracks), numbers_for([track.name for track in labels.tracks]), strict=True))
    predicted = np.array([isinstance(each, sio.PredictedInstance) for each in instances])
    ones = np.ones(len(own.nodes))
    return assemble(
        named_skeleton(own.name or "animal", own.node_names, own.edge_inds),
        images,
        image_index,
        [ids.get(id(each.track), 0) for each in instances],
        [each.numpy() for each in instances],
        score=[each.points["score"] if graded else ones for each, graded in zip(instances, predicted, strict=True)],
        source=np.where(predicted, IMPORTED, PLACED)[:, None],
        lengths={clips[id(video)]: _shape(video)[0] for video in labels.videos},
        kind="SLEAP",
        notes=(f"Predictions that a person has replaced were skipped: {replaced:,}.",) * bool(replaced),
    )


def _clip_names(videos: list[Any]) -> dict[int, str]:
    names = []
    for video in videos:
        file = (video.source_video or video).filename
        names.append(name_parts(file)[1] if isinstance(file, str) else name_parts(str(file[0]))[0])
    return {
        id(video): name + f" (video {place})" * (names.count(name) > 1)
        for place, (video, name) in enumerate(zip(videos, names, strict=True), 1)
    }


def _shape(video: Any) -> tuple[int, int, int]:
    """Frames, width and height, where the file has kept them."""
    frames, height, width = map(int, (video.backend_metadata.get("shape") or (0, 0, 0))[:3])
    return frames, width, height


def _picture(video: Any, clip: str, frame: int) -> Picture:
    size = _shape(video)[1:]
    if isinstance(video.filename, str) or frame >= len(video.filename):
        return frame_picture(clip, frame, size)
    return Picture(str(video.filename[frame]), *size, None, clip)


def write(data: Dataset, with_pictures: bool) -> Iterator[bytes]:
    """A clip is the video of its name, or the list of its pictures. A pose with a model's joint is a prediction."""
    sio = _sleap_io()
    joints = list(data.skeleton.joints)
    skeleton = sio.Skeleton(joints, list(data.skeleton.bones), name=category_name(data.skeleton))
    skeleton.add_symmetries([(joints[left], joints[right]) for left, right in data.skeleton.mirror_pairs])
    frames = {}
    videos: list[Any] = []
    for clip, places in data.clips().items():
        listed = with_pictures or not data.on_images(places).is_video
        for video, some in _videos(sio, data, clip, places, listed):
            for order, place in enumerate(some):
                frames[place] = len(videos), order if listed else data.images[place].frame_id
            videos.append(video)
    data = data.rows(data.poses.present).on_images(list(frames))
    people = np.unique(data.track_id[data.track_id > 0])
    labels = sio.Labels([], videos, [skeleton], [sio.Track(f"person{number}") for number in people])
    with tempfile.TemporaryDirectory() as scratch:
        sio.save_slp(labels, str(path := Path(scratch, "labels.slp")), verbose=False)
        _fill(path, _tables(data, np.array(list(frames.values())).reshape(-1, 2), people))
        yield from file_pieces(path)


def _tables(data: Dataset, frames: np.ndarray, people: np.ndarray) -> dict[str, dict[str, Any]]:
    """The columns of SLEAP's tables. `frames` has each image's video and frame, and poses are in the images' order."""
    poses, predicted, there = data.poses, np.asarray(data.by_machine.any(axis=1)), data.poses.state != ABSENT
    used, starts, frame_id, counts = np.unique_all(data.image_index)
    first_point = (np.where(predicted, np.cumsum(predicted), np.cumsum(~predicted)) - 1) * len(data.skeleton)

    def points(rows: np.ndarray) -> dict[str, Any]:
        return {"x": poses.xy[rows, :, 0].ravel(), "y": poses.xy[rows, :, 1].ravel(), "visible": there[rows].ravel()}

    return {
        "frames": {
            "frame_id": np.arange(len(used)),
            "video": frames[used, 0],
            "frame_idx": frames[used, 1],
            "instance_id_start": starts,
            "instance_id_end": starts + counts,
        },
        "instances": {
            "instance_id": np.arange(len(poses)),
            "instance_type": predicted,
            "frame_id": frame_id,
            "track": np.where(data.track_id > 0, np.searchsorted(people, data.track_id), -1),
            "from_predicted": -1,
            "score": poses.score.mean(axis=1, where=there) * predicted,
            "point_id_start": first_point,
            "point_id_end": first_point + len(data.skeleton),
            "tracking_score": np.nan,
        },
        "points": points(~predicted),
        "pred_points": points(predicted) | {"score": poses.score[predicted].ravel()},
    }


def _fill(path: Path, tables: dict[str, dict[str, Any]]) -> None:
    """Fill the empty tables that sleap-io laid out. Given the poses, it would hold 500 bytes for each point."""
    import h5py

    with h5py.File(path, "a") as file:
        for name, columns in tables.items():
            table = np.zeros(len(next(iter(columns.values()))), file[name].dtype)
            for column, values in columns.items():
                table[column] = values
            del file[name]
            file[name] = table


def _videos(
    sio: ModuleType, data: Dataset, clip: str, places: list[int], listed: bool
) -> Iterator[tuple[Any, list[int]]]:
    """A SLEAP video has one picture size, so stills of several sizes make several."""
    by_size: dict[tuple[int, int], list[int]] = {}
    for place in places:
        by_size.setdefault((data.images[place].height, data.images[place].width), []).append(place)
    for size, some in by_size.items():
        metadata: dict[str, Any] = {"grayscale": False}
        if all(size):
            metadata["shape"] = [len(some) if listed else data.length(clip, some), *size, 3]
        if listed:
            files = metadata["filenames"] = [data.images[place].file_name for place in some]
        file = metadata["filename"] = files[0] if listed else name_parts(clip)[1] or "video.mp4"
        yield sio.Video(files if listed else file, backend_metadata=metadata, open_backend=False), some
