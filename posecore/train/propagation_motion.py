"""Trains propagation's model of how people move, on joint trajectories without pictures.

python -m posecore.train.propagation_motion MOTIONS.npz [-o WEIGHTS.npz]
"""

import argparse
from pathlib import Path

import numpy as np

from posecore.poses import torso_sizes
from posecore.propagate.motion import LIMB_JOINTS, MOTION_MODEL, TRUNK, motion_inputs
from posecore.propagate.network import layers
from posecore.propagate.stage import as_points, as_xy
from posecore.skeleton import Skeleton
from posecore.train.propagation_fitting import Arrays, backward, descend, new_layers, save_weights

BATCH = 256
_SKELETON = Skeleton("limbs", LIMB_JOINTS)
_LEGS = np.array([name.endswith(("knee", "ankle")) for name in LIMB_JOINTS])


class Motions:
    """Trajectories, from which to draw keyframes with a frame between them."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as data:
            poses = data["poses"][:, [data["joints"].tolist().index(name) for name in LIMB_JOINTS]]
            lengths = data["lengths"]
        xy = np.where(poses[..., 2:] > 0, poses[..., :2], np.nan)
        self.points, self.sizes = as_points(xy), torso_sizes(_SKELETON, xy)
        self.last = np.repeat(np.cumsum(lengths) - 1, lengths)
        self.first = self.last - np.repeat(lengths - 1, lengths)
        speed = np.nan_to_num(abs(np.roll(self.points, 3, axis=0) - np.roll(self.points, -3, axis=0))).max(axis=1)
        usable = (self.sizes > 10) & (np.isfinite(self.points).sum(axis=1) >= 6)
        # Brisk frames are drawn more often: the slow ones need no model.
        self.odds = np.cumsum(np.where(usable, 0.3 + np.minimum(speed / np.fmax(self.sizes, 10), 1.5), 0))

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Network inputs, the (rows, joints) offsets wanted, and which of those count."""
        at = np.searchsorted(self.odds, rng.random(count) * self.odds[-1])
        gap = np.rint(np.exp(rng.normal(np.log(11), 0.4, count))).clip(2, 40).astype(int)
        start = at - rng.integers(1, gap)
        times = np.clip([start - gap, start, start + gap, start + 2 * gap, at], self.first[at], self.last[at])
        backwards = rng.random(count) < 0.15
        times[:4, backwards] = times[3::-1, backwards]
        size = (
            np.nan_to_num(self.sizes[times[1:3]], nan=1).mean(axis=0).clip(0.7 * self.sizes[at], 1.4 * self.sizes[at])
        )
        points = (
            self.points[times] * (np.exp(rng.normal(0, 0.08, count) + 0.15j * rng.normal(size=count)) / size)[:, None]
        )
        mirrored = rng.random(count) < 0.5
        points[:, mirrored] = -points[:, mirrored][..., _SKELETON.mirror_order].conj()
        panned = (rng.random(count) < 0.3) * (rng.normal(0, 0.06, count) + 0.02j * rng.normal(size=count))
        points += (panned * (times - at))[..., None]
        earlier, first, last, later, truth = points
        known = (
            np.isfinite(first + last) & (rng.random(first.shape) > 0.02) & ~(_LEGS & (rng.random((count, 1)) < 0.15))
        )

        loose = rng.random((count, 1)) < 0.12
        steps = np.maximum(abs(np.diff(times[:4], axis=0)), 1)[..., None]
        gone = abs(at - times[1])[:, None]
        share = gone / steps[1] * ~loose
        last = np.where(loose, first, last)
        bends = [
            np.nan_to_num((outer * steps[1] / frames - (last - first)) * steps[1] / (steps[1] + frames))
            * (frames > 3)
            * (rng.random((count, 1)) > 0.15)
            for outer, frames in ((first - earlier, steps[0]), (later - last, steps[2]))
        ]
        bend = share * (1 - share) * ((1 - share) * bends[0] - share * bends[1])
        first, last = np.nan_to_num(first), np.nan_to_num(last)
        line = first + share * (last - first)
        counts = known & np.isfinite(truth)
        truth = np.where(counts, truth, line)
        seen, trust = _tracked(truth, line, abs(last - first), rng)
        trust *= counts & (TRUNK | (rng.random((count, 1)) < 0.55))
        clock = np.hstack([share, np.where(loose, np.maximum(gone, 1), steps[1]), loose])
        inputs, base = motion_inputs(np.array([first, last]), bend, seen, trust, known, clock)
        return inputs, (truth - base).astype(np.complex64), counts


def _tracked(
    truth: np.ndarray, line: np.ndarray, travel: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """What a tracker might make of the truth, and its chance of being right: it loses fast joints, and lags."""
    effort = abs(truth - line) + 0.2 * travel
    trust = 1 / (
        1 + (effort / 0.6) ** 1.5 * np.exp(rng.normal(0, 1.3, truth.shape) + rng.normal(0, 0.7, (len(truth), 1)))
    )
    noise = rng.normal(size=truth.shape) + 1j * rng.normal(size=truth.shape)
    lost = line + rng.random(truth.shape) ** 2 * (truth - line) + noise * (0.1 + 0.2 * effort)
    held = truth + noise * (0.035 + 0.07 * (1 - trust)) + 0.15 * rng.random(truth.shape) * (line - truth)
    return np.where(rng.random(truth.shape) < trust, held, lost), trust


def fit_motion(path: Path, steps: int = 45000) -> Arrays:
    """Weights that minimise the distance to the true places."""
    rng, motions = np.random.default_rng(0), Motions(path)
    stock: list[tuple[np.ndarray, ...]] = []

    def slopes_at(weights: Arrays) -> Arrays:
        if not stock:
            stock.extend(zip(*(np.split(part, 16) for part in motions.draw(16 * BATCH, rng)), strict=True))
        inputs, wanted, counts = stock.pop()
        outputs = layers(weights, "layer", inputs)
        error = as_points(outputs[-1].reshape(BATCH, -1, 2)) - wanted
        slope = as_xy(error / (abs(error) + 0.05) * counts).reshape(BATCH, -1) / BATCH
        return backward(weights, "layer", outputs, slope)[0]

    width = motions.draw(1, rng)[0].shape[1]
    weights = new_layers("layer", [width, 256, 256, 192, 2 * len(LIMB_JOINTS)], rng)
    return descend(weights, slopes_at, steps, rate=2e-3, decay=0.03)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("motions", type=Path, help="arrays `poses` (frames, joints, 3), `lengths` and `joints`")
    parser.add_argument("-o", "--out", type=Path, default=MOTION_MODEL)
    arguments = parser.parse_args()
    save_weights({"motion": fit_motion(arguments.motions)}, [arguments.motions.stem], arguments.out)


if __name__ == "__main__":
    main()
