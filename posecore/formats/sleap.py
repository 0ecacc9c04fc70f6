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
        raise InputError("SLEAP files need the extra `sleap`: pip install 'posemend[sleap]'") from error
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
    frames, videos = {}, []
    for clip, places in data.clips().items():
        listed = with_pictures or not data.on_images(places).is_video
        for video, some in _videos(sio, data, clip, places, listed):
            videos.append(video)
            for order, place in enumerate(some):
                frames[place] = sio.LabeledFrame(video, order if listed else data.images[place].frame_id)
    tracks = {number: sio.Track(f"person{number}") for number in np.unique(data.track_id).tolist() if number}
    predicted, poses = np.asarray(data.by_machine.any(axis=1)), data.poses
    for row in np.flatnonzero(poses.present).tolist():
        xy, track = poses.xy[row], tracks.get(int(data.track_id[row]))
        if predicted[row]:
            sureness = float(poses.score[row].mean(where=poses.state[row] != ABSENT))
            instance = sio.PredictedInstance.from_numpy(xy, skeleton, poses.score[row], sureness, track)
        else:
            instance = sio.Instance.from_numpy(xy, skeleton, track)
        frames[int(data.image_index[row])].instances.append(instance)
    labels = sio.Labels(
        [frame for frame in frames.values() if frame.instances], videos, [skeleton], list(tracks.values())
    )
    with tempfile.TemporaryDirectory() as scratch:
        sio.save_slp(labels, f"{scratch}/labels.slp", verbose=False)
        yield from file_pieces(Path(scratch, "labels.slp"))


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
