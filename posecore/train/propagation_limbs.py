"""Trains propagation's model of what limbs look like, on labelled stills.

python -m posecore.train.propagation_limbs SET.json [SET.json ...] [-o WEIGHTS.npz]
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from posecore.detect.base import sigmoid
from posecore.features.view import cut_out
from posecore.formats.coco import read_coco
from posecore.poses import torso_sizes
from posecore.propagate.limbs import BONES, CELL, DIRECTIONS, FIRST_CENTRE, LIMB_MODEL, MARKS, cells, windows
from posecore.propagate.network import layers
from posecore.propagate.stage import TORSO, as_points
from posecore.train.propagation_fitting import Arrays, backward, descend, new_layers, save_weights
from posecore.video import read_image

VIEWS = 14000
"""Distorted pictures drawn from each set, whatever its size."""
WINDOWS, BATCH = 90, 512
_SIDE = 168
INPUT_STEPS = 50
"""The windows are kept as bytes, in this many steps to one."""


def _view(
    image: np.ndarray, bones: np.ndarray, torso: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A person on propagation's scale, turned, mirrored, tinted and blurred as in video; and their bones there."""
    step = torso / TORSO * np.exp(rng.normal(0, 0.13) + 0.3j * rng.normal())
    corner = np.nanmean(bones) - step * (_SIDE / 2 * (1 + 1j) + complex(*rng.uniform(-4, 4, 2)))
    matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    crop, bones = cut_out(image, matrix, _SIDE, _SIDE), (bones - corner) / step
    if rng.random() < 0.5:
        crop, bones = cv2.flip(crop, 1), _SIDE - 1 - bones.conj()
    crop = cv2.GaussianBlur(crop, (7, 7), rng.uniform(0.2, 1.3), sigmaY=rng.uniform(0.2, 1.1))
    colour = rng.uniform(0.5, 1.3)
    tint = (colour * np.eye(3) + (1 - colour) / 3) * np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.05, (3, 1)))
    return cv2.transform(crop, tint), bones


def _samples(crop: np.ndarray, bones: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Windows on and around the limbs, and the outputs wanted, in hundredths; -1 for bones that have no label.

    `bones` is (sides, bones, 2): each one's start and end in the crop.
    """
    along = bones[..., 1] - bones[..., 0]
    marks = bones[..., :1] + along[..., None] * np.linspace(0, 1, MARKS)
    spread = rng.choice([1.5, 6, 20], WINDOWS) * as_points(rng.normal(size=(WINDOWS, 2)))
    places = (rng.choice(marks[np.isfinite(marks)], WINDOWS) + spread - FIRST_CENTRE * (1 + 1j)) / CELL
    every = windows(cells(crop))
    row, column = (np.rint(part).clip(0, len(every) - 1).astype(int) for part in (places.imag, places.real))
    centres = CELL * (column + 1j * row) + FIRST_CENTRE * (1 + 1j)
    near = np.exp(-0.5 * (abs(centres[:, None, None, None] - marks) / 3) ** 2)
    turns = np.angle(along[..., None] * np.exp(-2j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS))
    facing = np.maximum(1 - abs(turns) * DIRECTIONS / (2 * np.pi), 0)
    wanted = 100 * np.fmax.reduce(near[..., None] * facing[:, :, None], axis=1)
    inputs = np.rint(every[row, column] * INPUT_STEPS).clip(-127, 127)
    wanted = np.nan_to_num(wanted, nan=-1)
    return inputs.reshape(WINDOWS, -1).astype(np.int8), wanted.reshape(WINDOWS, -1).astype(np.int8)


def draw_samples(path: Path, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Samples of each person in SET.json, whose pictures are in the folder SET."""
    labels = read_coco(path)
    joints = [
        [[labels.skeleton.index(f"{side}_{kind}") for kind in ends] for ends in BONES] for side in ("left", "right")
    ]
    columns = np.nan_to_num(np.array(joints, float), nan=-1).astype(int)
    sizes = torso_sizes(labels.skeleton, labels.poses.xy)
    for xy, size, index in zip(labels.poses.xy, sizes, labels.image_index, strict=True):
        bones = np.append(as_points(xy), np.nan)[columns]  # a joint that the set lacks reads the NaN
        if size > 0 and np.isfinite(bones).all(axis=-1).any():
            image = read_image(path.with_suffix("") / Path(labels.images[index].file_name).name)
            for _ in range(max(round(VIEWS / len(sizes)), 1)):
                yield _samples(*_view(image, bones, size, rng), rng)


def fit_limbs(sets: Sequence[Path], steps: int = 64000) -> Arrays:
    """Weights whose outputs are each mark's log odds."""
    rng = np.random.default_rng(0)
    inputs, wanted = map(np.concatenate, zip(*(pair for path in sets for pair in draw_samples(path, rng)), strict=True))

    def slopes_at(weights: Arrays) -> Arrays:
        rows = rng.integers(len(inputs), size=BATCH)
        outputs, targets = layers(weights, "layer", inputs[rows] / np.float32(INPUT_STEPS)), wanted[rows]
        slope = (sigmoid(outputs[-1]) - targets / np.float32(100)) * (targets >= 0)
        return backward(weights, "layer", outputs, slope / BATCH)[0]

    weights = new_layers("layer", [inputs.shape[1], 96, 64, wanted.shape[1]], rng)
    weights["layer2_bias"] -= 5  # nearly every output is wanted off
    return descend(weights, slopes_at, steps, rate=2e-3, decay=0.03)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+", metavar="SET.json", help="labels of the pictures in SET/")
    parser.add_argument("-o", "--out", type=Path, default=LIMB_MODEL)
    arguments = parser.parse_args()
    save_weights({"limbs": fit_limbs(arguments.sets)}, [path.stem for path in arguments.sets], arguments.out)


if __name__ == "__main__":
    main()
