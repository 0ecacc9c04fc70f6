"""Sapp and Taskar's MODEC: an upper body as two half bodies, each in one of a few dozen modes."""

from pathlib import Path

from posecore.detect.modec.detector import ModecDetector
from posecore.detect.modec.finder import shipped_finder
from posecore.detect.modec.model import SHIPPED, ModecModel, load_modec_model


def load(model: Path | None) -> ModecDetector:
    """With the shipped weights, unless `model` names others."""
    return with_finder(load_modec_model(model or SHIPPED))


def with_finder(model: ModecModel) -> ModecDetector:
    return ModecDetector(model, shipped_finder())
