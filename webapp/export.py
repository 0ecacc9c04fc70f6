"""A project's poses as COCO keypoints, with the frames that they lie on."""

import re
import secrets
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import orjson
from sqlalchemy.orm import Session

from posecore.errors import InputError
from posecore.files import replacing
from posecore.formats.coco import coco_bytes
from posecore.poses import Image, Poses, PoseSet
from posecore.progress import Progress
from webapp.store import ranges
from webapp.store.clips import people_of
from webapp.store.project import Project
from webapp.store.skeletons import as_skeleton
from webapp.store.tables import ClipRow
from webapp.store.values import current_values

Which = Literal["reviewed", "all"]
_JPEG_QUALITY = 95
_LONGEST_SKIP = 30
"""Up to this many unwanted frames are decoded on the way to the next wanted one; past it, seeking is quicker."""


@dataclass(frozen=True)
class _ClipPoses:
    clip: ClipRow
    poses: Poses
    frame: np.ndarray
    track_id: np.ndarray

    def file_name(self, frame: int) -> str:
        return f"images/{self.clip.id}-{_plain(Path(self.clip.name).stem)}/{frame:06d}.jpg"


def export_project(
    project: Project, clip_ids: Sequence[int], out: Path, *, which: Which, images: bool, progress: Progress
) -> dict[str, Any]:
    """Write a zip, if `out` ends in .zip, or else a new folder. Returns the manifest."""
    if which == "all":
        from webapp.jobs.live import settle

        for clip_id in clip_ids:
            settle(project, clip_id, progress)
    with project.read() as session:
        found = [_clip_poses(session, session.get_one(ClipRow, clip_id), which) for clip_id in clip_ids]
    found = [part for part in found if len(part.poses)]
    if not found:
        remedy = (
            "confirm a frame first, or export all frames" if which == "reviewed" else "track or label someone first"
        )
        raise InputError(f"{project.folder.name}: there is no pose to export; {remedy}")
    by_skeleton = defaultdict(list)
    for part in found:
        by_skeleton[part.clip.skeleton].append(part)
    manifest: dict[str, Any] = {"format": "coco", "frames": which, "images": images, "clips": []}
    with _destination(out) as put:
        for skeleton, parts in by_skeleton.items():
            name = (
                "annotations.json"
                if len(by_skeleton) == 1
                else f"annotations-{skeleton.id}-{_plain(skeleton.name)}.json"
            )
            put(name, coco_bytes(_pose_set(parts)))
            manifest["clips"] += [
                {"id": p.clip.id, "name": p.clip.name, "file": name, "frames": len(set(p.frame)), "poses": len(p.poses)}
                for p in parts
            ]
        total = sum(entry["frames"] for entry in manifest["clips"])
        pictures = (picture for part in found for picture in _pictures(project, part)) if images else ()
        for done, (name, jpeg) in enumerate(pictures, 1):
            put(name, jpeg)
            progress(done, total)
        put("manifest.json", orjson.dumps(manifest, option=orjson.OPT_INDENT_2))
    return manifest


def _clip_poses(session: Session, clip: ClipRow, which: Which) -> _ClipPoses:
    tracks = {}
    for person in people_of(session, clip):
        values = current_values(session, person, range(clip.frames))
        if which == "reviewed":
            values.poses.state[~values.human.all(axis=1)] = 0
        tracks[person.number] = values.poses
    whole = PoseSet.from_tracks(as_skeleton(clip.skeleton), tracks, clip.frames, clip.width, clip.height)
    return _ClipPoses(clip, whole.poses, whole.image_index, whole.track_id)


def _pose_set(parts: Sequence[_ClipPoses]) -> PoseSet:
    images: list[Image] = []
    image_index = []
    for part in parts:
        frames, place = np.unique(part.frame, return_inverse=True)
        image_index.append(place + len(images))
        images += [Image(part.file_name(frame), part.clip.width, part.clip.height, frame) for frame in frames.tolist()]
    poses = Poses.join(parts[0].poses.skeleton, [part.poses for part in parts])
    return PoseSet(images, poses, np.concatenate(image_index), np.concatenate([part.track_id for part in parts]))


def _pictures(project: Project, part: _ClipPoses) -> Iterator[tuple[str, bytes]]:
    from posecore.video import StoredClip
    from posecore.video.jpegs import encode_jpeg

    wanted = set(part.frame.tolist())
    with StoredClip(project.media(part.clip.media)) as video:
        for first, padded in ranges.union([[frame, frame + _LONGEST_SKIP] for frame in wanted], []):
            for frame, picture in enumerate(video.frames(first, padded - _LONGEST_SKIP + 1), first):
                if frame in wanted:
                    yield part.file_name(frame), encode_jpeg(picture, _JPEG_QUALITY)


def _plain(name: str) -> str:
    """A name as a piece of a path that is safe on every system."""
    return re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:60] or "clip"


@contextmanager
def _destination(out: Path) -> Iterator[Callable[[str, bytes], object]]:
    """Yield `put(name, contents)`. What is put appears at `out` all together, or not at all."""
    if out.suffix.lower() == ".zip":
        with replacing(out) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            yield lambda name, data: archive.writestr(
                name, data, zipfile.ZIP_STORED if name.endswith(".jpg") else zipfile.ZIP_DEFLATED, compresslevel=1
            )
        return
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out}: it exists already; name a new folder, or a .zip")
    out = out.resolve()
    draft = out.with_name(f".{secrets.token_hex(8)}.part")

    def put(name: str, data: bytes) -> None:
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).write_bytes(data)

    try:
        yield put
        if out.exists():
            out.rmdir()
        draft.rename(out)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
