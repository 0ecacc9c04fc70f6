"""Fits how body14's joints follow from BlazePose's landmarks, and what the network's clues say about being right.

python -m posecore.train.blazepose LABELS.json [--model PATH] [-o READOUT.npz]

LABELS.json has all of body14's joints, with people's own sides; its pictures are in the folder of the same name.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from posecore.detect.blazepose import load
from posecore.detect.blazepose.aiming import LIMBS, crop_around
from posecore.detect.blazepose.networks import LANDMARKS, Networks
from posecore.detect.blazepose.readout import PARTS, SHIPPED, SOURCES, Reading, parts_blend, plain_blend
from posecore.files import replacing
from posecore.formats.coco import read_coco
from posecore.poses import torso_sizes
from posecore.skeleton import BODY14, joint_weights
from posecore.train.calibration import HIT
from posecore.video import read_image

_RIDGE = 0.01
_SMALLEST_ZOOM = 0.25


def read_people(networks: Networks, labels: Path) -> Iterator[tuple[Reading, np.ndarray]]:
    """Each wholly labelled person's reading and (parts, 2) labels: sharp, and blurred as in video, a little off aim."""
    given, random = read_coco(labels), np.random.default_rng(0)
    poses = given.poses.as_skeleton(BODY14)
    for row in np.flatnonzero(poses.state.all(axis=1)).tolist():
        image = read_image(labels.with_suffix("") / Path(given.images[given.image_index[row]].file_name).name)
        zoom = random.uniform(_SMALLEST_ZOOM, 0.9)
        small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        truth = poses[[row]].as_skeleton(PARTS).xy[0]
        for mirror, picture in (False, image), (True, cv2.resize(small, image.shape[1::-1])):
            crop = crop_around(truth).varied(random.uniform(0.85, 1.1), random.normal(0, 0.15), mirror)
            yield Reading.of(networks.look(picture, crop), picture), truth


def fit_blend(landmarks: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """(joints, landmarks), alike for both sides, by a ridge fit towards the plain blend that passes over misses."""
    landmarks = np.concatenate([landmarks, landmarks[:, LANDMARKS.mirror_order]])
    joints = np.concatenate([joints, joints[:, BODY14.mirror_order]])
    sizes, blend = torso_sizes(BODY14, joints)[:, None, None], plain_blend()
    for joint, plain in enumerate(plain_blend()):
        start = (plain @ landmarks)[:, None]
        around, wanted = (landmarks - start) / sizes, (joints[:, [joint]] - start) / sizes
        ridge = _RIDGE * np.square(around).sum(axis=2).mean(axis=0) + 1e-3  # far landmarks are often wrong themselves
        change = np.zeros(len(plain))
        for _ in range(5):
            heed = 1 / (1 + np.square(wanted[:, 0] - change @ around).sum(axis=1) / (HIT / 2) ** 2) ** 2
            weighted = around * heed[:, None, None] / heed.sum()
            products, aims = (np.tensordot(weighted, other, ((0, 2), (0, 2))) for other in (around, wanted))
            change = np.linalg.solve(products + np.diag(ridge), aims[:, 0])
        blend[joint] = plain * (1 - change.sum()) + change
    return blend


def fit_readout(people: list[tuple[Reading, np.ndarray]]) -> dict[str, np.ndarray]:
    landmarks, truth = np.array([reading.xy for reading, _ in people]), np.array([xy for _, xy in people])
    blend = fit_blend(landmarks, joint_weights(PARTS, BODY14) @ np.nan_to_num(truth))
    errors = np.linalg.norm(parts_blend(blend) @ landmarks - truth, axis=2) / torso_sizes(PARTS, truth)[:, None]
    clues = np.concatenate([SOURCES[LIMBS] @ reading.clues for reading, _ in people])
    fit = LogisticRegression().fit(clues, errors[:, LIMBS].ravel() <= HIT)
    return {"blend": blend, "confidence": np.r_[fit.coef_[0], fit.intercept_]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path, metavar="LABELS.json")
    parser.add_argument("--model", type=Path, help="a .task bundle or a folder; by default the cached one")
    parser.add_argument("-o", "--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    people = list(read_people(load(arguments.model).networks, arguments.labels))
    if not people:
        parser.error(f"{arguments.labels} has nobody with all of body14's joints")
    with replacing(arguments.out) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, learnt_from=np.array([arguments.labels.stem]), **fit_readout(people))


if __name__ == "__main__":
    main()
