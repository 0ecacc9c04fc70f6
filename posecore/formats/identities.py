"""Track ids for formats that hold one pose a person and picture."""

from dataclasses import replace

import numpy as np

from posecore.formats.dataset import Dataset, extents


def with_track_ids(data: Dataset) -> Dataset:
    """Give an id to each pose that has none, or that shares its id with an earlier pose on the same picture.

    A pose's place in a file's list says nothing of who it is, so each joins the track that was last nearest to it.
    """
    data = data if data.poses.present.all() else data.rows(data.poses.present)
    ids = np.zeros(len(data.poses), int)
    first = np.unique(data.image_index * (data.track_id.max(initial=0) + 1) + data.track_id, return_index=True)[1]
    ids[first] = data.track_id[first]
    if ids.all():
        return data
    box = extents(data.poses)
    centres = box[:, :2] + box[:, 2:] / 2
    unnamed: dict[int, list[int]] = {}
    for row in np.flatnonzero(ids == 0).tolist():
        unnamed.setdefault(int(data.image_index[row]), []).append(row)
    highest, several = ids.max(), False
    for places in data.clips().values():
        latest = np.zeros((0, 2))
        for rows in filter(None, map(unnamed.get, places)):
            tracks = _nearest(latest, centres[rows])
            latest = np.resize(latest, (max(len(latest), len(rows)), 2))
            latest[tracks], ids[rows] = centres[rows], highest + 1 + tracks
        several |= len(latest) > 1
    data = replace(data, track_id=ids)
    if several and not data.has_stills:
        return data.noting("The file does not say who is who, so people were joined from frame to frame by nearness.")
    return data


def _nearest(latest: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """For each centre its track: a place in `latest`, or a new one after those."""
    if len(centres) == 1 and len(latest) <= 1:
        return np.zeros(1, int)
    from scipy.optimize import linear_sum_assignment  # slow to import, and most clips have one person

    distance = np.zeros((len(centres), max(len(latest), len(centres))))
    distance[:, : len(latest)] = np.linalg.norm(centres[:, None] - latest, axis=2)
    return linear_sum_assignment(distance)[1]
