"""A trained flexible mixture of parts, and its files: our `.npz` and the authors' `.mat`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from posecore.detect.facing import Facing
from posecore.detect.tree import Tree
from posecore.features.filter_bank import SIDE
from posecore.features.hog import CHANNELS
from posecore.model_files import model_file, read_mat, read_npz
from posecore.skeleton import BODY14, YANG26, Skeleton

SHIPPED = Path(__file__).parents[1] / "models" / "yang.npz"
FORMAT = 1


@dataclass(frozen=True, eq=False)
class PartModel:
    parts: Skeleton
    joints: Skeleton
    """The parts that a person would label."""
    filters: np.ndarray
    """(parts, mixtures, 5, 5, 32) float32."""
    tree: Tree
    cell: int
    """Pixels per HOG cell."""
    threshold: float
    """A pose that scores less is probably not a person."""
    confidence: np.ndarray
    """(parts, 3): the log odds that a part is right, as weights on its own score, on the pose's, and a constant."""
    facing: Facing | None
    """None for skeletons that are modelled with their own sides."""
    enlarge_to: int
    """A still with a shorter long side is enlarged to this, as people smaller than the filters cannot be found."""

    def save(self, file: BinaryIO) -> None:
        arrays = {
            "format": FORMAT,
            **_skeleton_arrays("parts", self.parts),
            **_skeleton_arrays("joints", self.joints),
            **self.tree._asdict(),
            **{f"facing_{name}": value for name, value in (self.facing._asdict() if self.facing else {}).items()},
            **{name: getattr(self, name) for name in ("filters", "cell", "threshold", "confidence", "enlarge_to")},
        }
        np.savez(file, **arrays)


def load_part_model(path: Path = SHIPPED) -> PartModel:
    """Read a model that `posemend train yang` wrote, or one of Yang and Ramanan's `.mat` files."""
    with model_file(path, "a part model of Yang and Ramanan's kind") as file:
        model = _read_mat(file) if path.suffix.lower() == ".mat" else _read_npz(file)
        _check(model)
    return model


def _check(model: PartModel) -> None:
    """The kernels do not check bounds, so the arrays must agree before they get there."""
    parts, mixtures, tree = len(model.parts), model.filters.shape[1], model.tree
    shapes = [array.shape for array in (model.filters, *tree, model.confidence)]
    per_mixture = [(parts, mixtures, last) for last in (4, 2, mixtures)]
    if shapes != [(parts, mixtures, SIDE, SIDE, CHANNELS), (parts,), *per_mixture, (parts, 3)] or model.cell < 1:
        raise ValueError("its arrays do not fit each other")
    if not all(0 <= tree.parents[part] < part for part in range(1, parts)):
        raise ValueError("its parts do not form a tree")
    if not all(np.isfinite(array).all() for array in (model.filters, *tree)) or tree.springs[1:, :, ::2].min() <= 0:
        raise ValueError("its weights are not finite, or its springs do not pull")


def _skeleton_arrays(key: str, skeleton: Skeleton) -> dict[str, Any]:
    return {f"{key}_name": skeleton.name, f"{key}_names": skeleton.joints, f"{key}_bones": skeleton.bones}


def _read_npz(file: BinaryIO) -> PartModel:
    arrays = read_npz(file, FORMAT)

    def skeleton(key: str) -> Skeleton:
        bones = tuple((a, b) for a, b in arrays[f"{key}_bones"].tolist())
        return Skeleton(str(arrays[f"{key}_name"]), tuple(arrays[f"{key}_names"].tolist()), bones)

    facing = [arrays[f"facing_{name}"] for name in Facing._fields if f"facing_{name}" in arrays]
    return PartModel(
        parts=skeleton("parts"),
        joints=skeleton("joints"),
        filters=arrays["filters"],
        tree=Tree(*(arrays[name] for name in Tree._fields)),
        cell=int(arrays["cell"]),
        threshold=float(arrays["threshold"]),
        confidence=arrays["confidence"],
        facing=Facing(*facing) if facing else None,
        enlarge_to=int(arrays["enlarge_to"]),
    )


def _read_mat(file: BinaryIO) -> PartModel:
    model = read_mat(file, "model", simplify_cells=True)
    components = model["components"]
    parts = {len(YANG26): YANG26, len(_UPPER18): _UPPER18}[len(components)]

    def lookup(table: str, field: str, ids: str, among: list[dict[str, Any]]) -> np.ndarray:
        values = np.array([entry[field] for entry in model[table]], float)
        return values[np.array([part[ids] for part in among], int) - 1]

    def below_root(table: str, field: str, ids: str, dtype: type) -> np.ndarray:
        rows = lookup(table, field, ids, components[1:])
        return np.ascontiguousarray(np.concatenate([np.zeros_like(rows[:1]), rows]), dtype)

    biases = below_root("bias", "w", "biasid", np.float32)
    biases[0] = lookup("bias", "w", "biasid", components[:1])
    tree = Tree(
        parents=np.array([part["parent"] for part in components], np.int64) - 1,
        springs=below_root("defs", "w", "defid", np.float32),
        anchors=below_root("defs", "anchor", "defid", np.int64)[..., :2] - 1,
        biases=biases,
    )
    return PartModel(
        parts=parts,
        joints=_without_legs(BODY14, "upper10") if parts is _UPPER18 else BODY14,
        filters=lookup("filters", "w", "filterid", components).astype(np.float32),
        tree=tree,
        cell=int(model["sbin"]),
        threshold=float(model["thresh"]),
        # These files hold no calibration, so the scores only rank joints: 0.5 is a typical part at the threshold.
        confidence=np.tile([4.0, 2.0, -0.6 - 2 * model["thresh"]], (len(parts), 1)),
        facing=load_part_model().facing,
        enlarge_to=0,
    )


def _without_legs(skeleton: Skeleton, name: str) -> Skeleton:
    legs = skeleton.regions["left leg"] + skeleton.regions["right leg"]
    kept = [joint for joint in range(len(skeleton)) if joint not in legs]
    return skeleton.subset(kept, name)


_UPPER18 = _without_legs(YANG26, "yang18")
