"""A trained MODEC, and its files: our `.npz` and the authors' `.mat`."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from posecore.detect.modec.body import ARM_JOINTS, CHAINS, PART_SIZE
from posecore.features.filter_bank import SIDE
from posecore.features.hog import CHANNELS
from posecore.features.pyramid import LEVELS_PER_OCTAVE
from posecore.model_files import model_file, read_mat, read_npz

SHIPPED = Path(__file__).parents[2] / "models" / "modec.npz"
SHIPPED_FINDER = SHIPPED.with_name("modec_finder.npz")
FORMAT = 1
CHAIN = CHAINS.shape[1]
COARSE_SHAPE = (9, 9, 10)
CASCADE_SHAPE = (17, 15, 9)
MOST_MODES = 256
_HALVED = ("filters", "coarse", "cascade")
_AUTHORS_NATS, _AUTHORS_CASCADE_NATS = 12.0, 0.003
"""Their scores only rank. These factors make them about as sure as log probabilities."""
_AUTHORS_PART, _AUTHORS_LEVELS = 0.7, 16
"""On a crop of 320x240: a part's side at the first level, in torso widths, and the levels of their pyramid."""


@dataclass(frozen=True, eq=False)
class ModecModel:
    """The half body on the picture's right. Scores are log probabilities, but for a constant."""

    filters: np.ndarray
    """(modes, 7, 5, 5, 32)."""
    coarse: np.ndarray
    """(modes, 9, 9, 10): the side filters, on cells of twice the size."""
    offsets: np.ndarray
    """(modes, 6, 2): where each part of the chain rests, in cells (x, y) from the one before."""
    springs: np.ndarray
    """(modes, 6, 2): the cost of a squared cell of stretch, along x and y."""
    biases: np.ndarray
    """(modes,)."""
    pairs: np.ndarray
    """(modes, modes): what two sides' modes gain by occurring together."""
    cascade: np.ndarray
    """(modes, 17 * 15 * 9 + 1)."""
    strictness: float
    """The cascade keeps modes that score this share of the way from the mean to the best."""
    zooms: np.ndarray
    """(levels,) the part sizes to try, over the usual one for a torso box."""
    cell: int
    """Pixels per HOG cell."""
    confidence: np.ndarray
    """(7, 3): the log odds that a part is right, as weights on the modes' agreement, on the score, and a constant."""

    @property
    def mode_poses(self) -> np.ndarray:
        """(modes, 3, 2): each mode's shoulder, elbow and wrist at rest, in torso widths from the nose."""
        return np.cumsum(self.offsets, axis=1)[:, np.array(ARM_JOINTS) - 1] * PART_SIZE / SIDE

    def save(self, file: BinaryIO) -> None:
        arrays: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays |= {name: arrays[name].astype(np.float16) for name in _HALVED}
        np.savez(file, format=FORMAT, **arrays)


def load_modec_model(path: Path = SHIPPED) -> ModecModel:
    """Read a model that `posemend train modec` wrote, or Sapp and Taskar's `MODEC-model.mat`."""
    with model_file(path, "a MODEC model") as file:
        arrays = _read_mat(file) if path.suffix.lower() == ".mat" else read_npz(file, FORMAT)
        numbers = {"strictness": float, "cell": int}
        values: dict[str, Any] = {
            field.name: np.asarray(arrays[field.name], np.float32, order="C") for field in fields(ModecModel)
        }
        if not all(np.isfinite(value).all() for value in values.values()):
            raise ValueError("its weights are not finite")
        model = ModecModel(**values | {name: kind(values[name].item()) for name, kind in numbers.items()})
        _check(model)
    return model


def _check(model: ModecModel) -> None:
    """The kernels do not check bounds, so the arrays must agree before they get there."""
    modes = len(model.biases)
    shapes = {
        "filters": (modes, CHAIN, SIDE, SIDE, CHANNELS),
        "coarse": (modes, *COARSE_SHAPE),
        "offsets": (modes, CHAIN - 1, 2),
        "springs": (modes, CHAIN - 1, 2),
        "biases": (modes,),
        "pairs": (modes, modes),
        "cascade": (modes, np.prod(CASCADE_SHAPE) + 1),
        "zooms": (len(model.zooms),),
        "confidence": (CHAIN, 3),
    }
    if not 1 <= modes <= MOST_MODES or any(getattr(model, name).shape != shape for name, shape in shapes.items()):
        raise ValueError("its arrays do not fit each other")
    if model.springs.min() <= 0 or np.abs(model.offsets).max() > 30:
        raise ValueError("its springs do not hold its parts together")
    levels = 1 <= len(model.zooms) <= 40 and model.zooms.min() >= 0.25 and model.zooms.max() <= 4
    if not (levels and 2 <= model.cell <= 16 and 0 <= model.strictness <= 1):
        raise ValueError("its settings are out of range")


def _read_mat(file: BinaryIO) -> dict[str, Any]:
    model = read_mat(file, "mdls", squeeze_me=True, struct_as_record=False)
    chains, params = model.models, model.params
    cascade = params.mode_filter_w.T
    cells = cascade[:, :-1].reshape(-1, *CASCADE_SHAPE[::-1]).transpose(0, 3, 2, 1)  # MATLAB's order is ours reversed
    weights = {
        "filters": [[part.filter for part in chain] for chain in chains],
        "coarse": [chain[0].filter_root for chain in chains],
        "springs": [[(part.coeff_dx2, part.coeff_dy2) for part in chain[1:]] for chain in chains],
        "biases": [chain[0].bias for chain in chains],
        "pairs": params.globalfeats @ model.lr_compatibility,
    }
    return {name: _AUTHORS_NATS * np.array(values, float) for name, values in weights.items()} | {
        "offsets": [[-part.mu for part in chain[1:]] for chain in chains],
        "cascade": _AUTHORS_CASCADE_NATS * np.c_[cells.reshape(len(cells), -1), cascade[:, -1]],
        "strictness": params.mode_filter_alpha,
        "zooms": _AUTHORS_PART / PART_SIZE * 2 ** (np.arange(_AUTHORS_LEVELS) / LEVELS_PER_OCTAVE),
        "cell": params.hog.sbin,
        "confidence": np.tile([4.0, 0.0, -2.0], (CHAIN, 1)),  # the file has no calibration, so these only rank joints
    }
