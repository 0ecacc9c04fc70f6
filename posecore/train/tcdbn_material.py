"""Reading the labelled clips and the bare motion that T-CDBN's dynamics are learnt from."""

from functools import partial
from pathlib import Path

import numpy as np

from posecore.errors import InputError
from posecore.files import files_under
from posecore.formats.coco import read_coco
from posecore.model_files import model_file
from posecore.poses import ABSENT, VISIBLE, Poses
from posecore.skeleton import Skeleton
from posecore.train.tcdbn import Motion
from posecore.video import VIDEO_SUFFIXES, open_clip


def labelled_clips(given: Path) -> list[Motion]:
    """Everyone in a pose file, or in a folder of them. Each file lies beside the video or the frames of its name."""
    if not (files := files_under(given, {".json"}) if given.is_dir() else [given]):
        raise InputError(f"{given}: it holds no pose files")
    motions = []
    for path in files:
        videos = (path.with_suffix(suffix) for suffix in (*sorted(VIDEO_SUFFIXES), ""))
        if not (video := next((one for one in videos if one != path and one.exists()), None)):
            raise InputError(f"{path}: there is no video or folder of frames of its name beside it")
        with open_clip(video) as clip:
            tracks = read_coco(path).tracks(len(clip)).values()
            motions += [Motion(track, clip.fps, partial(open_clip, video)) for track in tracks]
    return motions


def read_motion(path: Path) -> list[Motion]:
    """An .npz of `poses` (frames, joints, 3) as x, y and state, the `lengths` of its clips, and the `joints`' names."""
    with model_file(path, "an .npz of poses, lengths and joints") as file:
        arrays = np.load(file)
        skeleton = Skeleton(path.stem, tuple(map(str, arrays["joints"])))
        given, lengths = arrays["poses"].astype(float), arrays["lengths"].astype(int)
        if given.shape != (lengths.sum(), len(skeleton), 3) or lengths.min() < 1 or not np.isfinite(given).all():
            raise ValueError("its arrays do not fit each other")
    poses = Poses.empty(skeleton, len(given))
    poses.state[:] = np.where(given[..., 2] > 0, VISIBLE, ABSENT)
    poses.xy[:] = np.where(given[..., 2:] > 0, given[..., :2], np.nan)
    return [Motion(poses[end - length : end]) for end, length in zip(lengths.cumsum(), lengths, strict=True)]
