"""Short films of puppets, whose joints are known exactly: limbs cut from a still move as a real person did."""

from pathlib import Path

import cv2
import numpy as np

from posecore.errors import InputError
from posecore.features.view import cut_out
from posecore.formats.coco import read_coco
from posecore.poses import VISIBLE, Track, torso_sizes
from posecore.propagate.stage import as_points, as_xy
from posecore.skeleton import Skeleton
from posecore.video import read_image

TORSO = 48
"""In the film's pixels."""
_GIVEN = tuple(
    f"{side}_{kind}" for side in ("left", "right") for kind in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
)
_TIPS = ("left_hand", "left_foot", "right_hand", "right_foot")
_NECK, _PELVIS, _HEAD = -2, -1, -3
_SIDES = (
    ((3, 4, 0.19), (4, 5, 0.13), (5, 13, 0.08), (0, 1, 0.12), (1, 2, 0.09), (2, 12, 0.07)),
    ((9, 10, 0.19), (10, 11, 0.13), (11, 15, 0.08), (6, 7, 0.12), (7, 8, 0.09), (8, 14, 0.07)),
)
_TRUNK = ((_NECK, _PELVIS, 0.27), (0, 3, 0.13), (6, 9, 0.13), (_NECK, _HEAD, 0.17))
"""A part's two ends, and its radius in torsos."""
_BONES = (*((a, b) for side in _SIDES for a, b, _ in side), (0, 6), (3, 9), (0, 3), (6, 9))
SKELETON = Skeleton("puppet", (*_GIVEN, *_TIPS, "head"), _BONES)
_SHUTTER = np.array([-1 / 3, 0, 1 / 3])


def _whole(points: np.ndarray, feet: complex = 1) -> np.ndarray:
    """The given joints with hands, feet, head, neck and pelvis."""
    neck, pelvis = points[..., [0, 6]].mean(axis=-1), points[..., [3, 9]].mean(axis=-1)
    ends = points[..., 2::3]
    tips = ends + (ends - points[..., 1::3]) * np.tile([0.35, 0.3 * feet], 2)
    return np.concatenate([points, tips, np.stack([neck + 0.4 * (neck - pelvis), neck, pelvis], axis=-1)], axis=-1)


def _size(points: np.ndarray) -> float:
    return float(np.mean(torso_sizes(SKELETON, as_xy(points))))


def _pixel(point: complex, fineness: int = 1) -> tuple[int, int]:
    return int(point.real * fineness), int(point.imag * fineness)


def _paint(
    picture: np.ndarray,
    ends: np.ndarray,
    radius: float,
    still: np.ndarray,
    source: np.ndarray,
    zoom: float,
    roll: float,
) -> None:
    """Draw a part between its `ends`, with the texture between `source` on the still, slid aside by `roll`."""
    (start, end), (first, last) = ends.tolist(), source.tolist()
    bone, model = end - start + 1e-6, last - first + 1e-6
    left, top = _pixel(complex(min(start.real, end.real), min(start.imag, end.imag)) - (radius + 1) * (1 + 1j))
    width, height = _pixel(complex(abs(bone.real), abs(bone.imag)) + (2 * radius + 4) * (1 + 1j))
    corner = complex(left, top)
    local = (corner + np.array([0, 1, 1j]) - (start + end) / 2) * abs(bone) / bone
    along, across = 0.8 * local.real / max(abs(bone), 8), 0.7 * zoom * (local.imag + roll) / abs(model)
    origin, right, down = as_xy((first + last) / 2 + model * (along + 1j * across))
    texture = cut_out(still, np.c_[right - origin, down - origin, origin], width, height)
    mask = np.zeros((height, width), np.uint8)
    cv2.line(mask, _pixel(start - corner, 16), _pixel(end - corner, 16), 1, max(int(2 * radius), 1), shift=4)
    cv2.copyTo(texture, mask, picture[top : top + height, left : left + width])


class Puppets:
    """Made from joint trajectories, as the motion model reads them, and SET.json, whose pictures are in SET."""

    def __init__(self, motions: Path, stills: Path) -> None:
        with np.load(motions) as data:
            xy = data["poses"][:, [data["joints"].tolist().index(name) for name in _GIVEN], :2]
            runs = np.split(xy, np.cumsum(data["lengths"])[:-1])
        # A joint beyond the picture is labelled in its corner.
        self._motions = [as_points(run) for run in runs if len(run) > 25 and (run > 2).all()]
        labels = read_coco(stills)
        poses = as_points(labels.poses.as_skeleton(SKELETON).xy[:, : len(_GIVEN)])
        self._stills = [
            (stills.with_suffix("") / Path(labels.images[index].file_name).name, _whole(pose))
            for pose, index in zip(poses, labels.image_index, strict=True)
            if np.isfinite(pose).all()
        ]
        if not self._motions:
            raise InputError(f"{motions}: no trajectory of over 25 frames stays inside its picture")
        if not self._stills:
            raise InputError(f"{stills}: no person has all joints of both arms and legs")

    def _motion(self, frames: int, rng: np.random.Generator) -> np.ndarray:
        """(frames, instants, points) in torsos. Brisk stretches are drawn more often."""
        while True:
            run = self._motions[rng.integers(len(self._motions))]
            speed = min(rng.uniform(0.6, 1.8), (len(run) - 5) / frames)
            clock = np.arange(frames)[:, None] + rng.uniform(0.1, 0.7) * _SHUTTER
            times = rng.uniform(2, len(run) - 3 - speed * (frames - 1)) + speed * clock
            kernel = np.exp(-0.5 * (times[..., None] - np.arange(len(run))) ** 2)
            points = _whole(kernel / kernel.sum(axis=-1, keepdims=True) @ run, np.exp(1j * rng.normal()))
            points /= _size(points)
            if (points[-1] - points[0]).std() + 0.05 > 0.5 * rng.random():
                turn = rng.normal(0, 0.2) + (rng.random() < 0.3) * rng.normal(0, 0.06) * (times - times.mean())
                return np.asarray((points - points.mean()) * np.exp(1j * turn[..., None]))[:: rng.choice([1, 1, -1])]

    def _scenery(self, rng: np.random.Generator) -> np.ndarray:
        zoom = rng.uniform(0.6, 2)
        return cv2.resize(read_image(self._stills[rng.integers(len(self._stills))][0]), None, fx=zoom, fy=zoom)

    def film(self, frames: int, rng: np.random.Generator) -> tuple[list[np.ndarray], Track]:
        """With blur, a camera that may pan, and poles that may hide the puppet. Hands and feet may lack labels."""
        clock = np.arange(frames)[:, None] + 0.45 * _SHUTTER
        speed, pull, pan = as_points(rng.normal(size=(3, 2))) * (2.5, 0.15, 1.5 * (rng.random() < 0.4))
        travel = (rng.random() < 0.4) * (speed + pull * clock) * clock + pan * clock
        points = TORSO * self._motion(frames, rng) + travel[..., None]
        points += TORSO * (1 + 1j) - complex(points.real.min(), points.imag.min())
        size = _pixel(complex(points.real.max(), points.imag.max()) + TORSO * (1 + 1j))
        path, model = self._stills[rng.integers(len(self._stills))]
        still, zoom = cv2.GaussianBlur(read_image(path), (5, 5), rng.uniform(0.3, 1.5)), _size(model) / TORSO
        scenes, poles = (self._scenery(rng), self._scenery(rng)), np.zeros(size[::-1], np.uint8)
        for middle in rng.choice(points.ravel(), rng.choice([0, 0, 1, 2, 4])):
            half = 400 * np.exp(1j * rng.normal(rng.choice([0, np.pi / 2]), 0.3))
            cv2.line(poles, _pixel(middle - half), _pixel(middle + half), 1, int(rng.integers(1, 8)))
        far, near = _SIDES[:: rng.choice([1, -1])]
        parts = [([a, b], r * TORSO * rng.uniform(0.75, 1.25), rng.normal(0, 0.15)) for a, b, r in far + _TRUNK + near]
        pictures = []
        for frame, instants in enumerate(points):
            shift = np.c_[np.eye(2), as_xy(np.asarray(pan * frame))]
            back, front = (cv2.warpAffine(scene, shift, size, borderMode=cv2.BORDER_REFLECT) for scene in scenes)
            exposures = np.array([back] * len(instants))
            for exposure, pose in zip(exposures, instants, strict=True):
                for ends, radius, roll in parts:
                    _paint(exposure, pose[ends], radius, still, model[ends], zoom, roll * (frame - frames / 2))
            picture = cv2.convertScaleAbs(exposures.sum(axis=0, dtype=np.uint16), alpha=1 / len(instants))
            cv2.copyTo(front, cv2.warpAffine(poles, shift, size), picture)
            flickered = cv2.convertScaleAbs(picture, alpha=rng.normal(1, 0.01))
            encoded = cv2.imencode(".jpg", flickered, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
            pictures.append(np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR)))
        track = Track.empty(SKELETON, frames)
        labelled = ~(np.isin(SKELETON.joints, _TIPS) & (rng.random() < 0.6))
        track.xy[:, labelled], track.state[:, labelled] = as_xy(points[:, 1, : len(SKELETON)])[:, labelled], VISIBLE
        return pictures, track
