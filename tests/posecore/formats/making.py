"""Data sets with asymmetric poses, occlusion, gaps and several people."""

from importlib.util import find_spec

import numpy as np
import pytest

from posecore.formats.dataset import PLACED, SOURCES, assemble, frame_picture
from posecore.formats.reading import read_labels
from posecore.formats.writing import Settings, write_bundle, write_file
from posecore.poses import ABSENT, OCCLUDED, VISIBLE
from posecore.skeleton import BODY14

SIZE = 640, 480
SLP = pytest.param("slp", marks=pytest.mark.skipif(not find_spec("sleap_io"), reason="needs the extra `sleap`"))


def data_set(seed=0, skeleton=BODY14, clips=("walk",), people=(1, 3), frames=(0, 1, 2, 7, 12), machine=True):
    """Everyone is on a clip's first frame, and on most of the others."""
    random = np.random.default_rng(seed)
    images = [frame_picture(clip, frame, SIZE, frame / 25) for clip in clips for frame in frames]
    rows = [
        (place, person)
        for place, image in enumerate(images)
        for person in people
        if image.frame_id == frames[0] or person == people[0] or random.random() < 0.7
    ]
    shape = len(rows), len(skeleton)
    state = random.choice([ABSENT, OCCLUDED, VISIBLE], shape, p=[0.2, 0.2, 0.6])
    state[:, -1] = VISIBLE
    source = random.integers(1, len(SOURCES), shape) if machine else np.full(shape, PLACED)
    source[::2] = PLACED
    score = np.where(source >= SOURCES.index("accepted"), 1, random.uniform(0.1, 0.9, shape).round(3))
    xy = random.uniform(1, 470, (*shape, 2)).round(2)
    lengths = dict.fromkeys(clips, frames[-1] + 5)
    return assemble(skeleton, images, *np.transpose(rows), xy, state=state, score=score, source=source, lengths=lengths)


def written(data, to, folder, bundle=False, **settings):
    folder.mkdir(exist_ok=True)
    if bundle or to == "yolo":
        write_bundle([data], folder / "out", Settings(to, **settings))
    else:
        write_file(data, folder / "out", Settings(to, **settings))
    return folder / "out"


def points(data):
    """All that a reader should find, whatever its order: by frame, person and joint."""
    return {
        (data.images[place].frame_id, int(person), joint): (*data.poses.xy[row, at].tolist(), data.poses.state[row, at])
        for row, (place, person) in enumerate(zip(data.image_index, data.track_id, strict=True))
        for at, joint in enumerate(data.skeleton.joints)
        if data.poses.state[row, at]
    }


def read_text(folder, text, name="labels", hints=None):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_labels(folder / name, hints)
