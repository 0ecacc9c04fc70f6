"""The project's choice of tracker, and the part models that it has learnt."""

import re
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any, Literal

from sqlalchemy.orm import Session

from posecore.skeleton import YANG26, Skeleton, joint_weights, plain_name
from webapp.store.skeletons import as_skeleton
from webapp.store.tables import ClipRow, SettingRow, SkeletonRow

Slot = Literal["latest", "in_use"]
"""A skeleton has the outcome of its latest training, and the model that tracks its new clips."""
USUAL_STEPS = 1500
_TRACKER = "tracker"
_OF_ANIMALS = {"tail", "tailbase", "paw", "hoof", "wing", "beak", "fin", "snout", "muzzle", "withers"}
"""An animal has a nose, a neck and knees too."""


@dataclass(frozen=True)
class Learnt:
    file: str | None
    """Its name under `models/`. None if it was no better, and so was not kept."""
    joints: list[Any]
    """[id, name] of the skeleton's joints that it knows."""
    learnt_from: list[int]
    held_out: list[int]
    poses: int
    points: int
    old_pck: float
    new_pck: float

    def fits(self, skeleton: SkeletonRow) -> bool:
        """Joints match by name, so a model is out of date once one of its joints is renamed."""
        names = dict(map(tuple, skeleton.joints))
        return all(names.get(joint_id, name) == name for joint_id, name in self.joints)


def preferred_detector(session: Session) -> str | None:
    """None leaves the choice to the tracker, clip by clip."""
    row = session.get(SettingRow, _TRACKER)
    return row.value["detector"] if row else None


def prefer_detector(session: Session, detector: str | None) -> None:
    session.merge(SettingRow(name=_TRACKER, value={"detector": detector}))


def learnt(session: Session, skeleton: SkeletonRow, slot: Slot) -> Learnt | None:
    row = session.get(SettingRow, f"model.{slot}.{skeleton.id}")
    model = Learnt(**row.value) if row and row.value else None
    return model if model and model.fits(skeleton) else None


def set_learnt(session: Session, skeleton: SkeletonRow, slot: Slot, model: Learnt | None) -> None:
    session.merge(SettingRow(name=f"model.{slot}.{skeleton.id}", value=asdict(model) if model else {}))


def model_for(session: Session, clip: ClipRow) -> Learnt | None:
    """Never one that learnt from this clip: it would flatter the clip's scores, and give a blind pass the answers."""
    model = learnt(session, clip.skeleton, "in_use")
    return model if model and (clip.blind_pass_of or clip.id) not in model.learnt_from else None


def is_human(skeleton: SkeletonRow) -> bool:
    """Whether the shipped detectors know any of its joints."""
    return _shares_joints(as_skeleton(skeleton))


@lru_cache(64)
def _shares_joints(skeleton: Skeleton) -> bool:
    return bool(joint_weights(YANG26, skeleton).any())


def detectable(session: Session, clip: ClipRow) -> bool:
    return is_human(clip.skeleton) or model_for(session, clip) is not None


def noun(clip: ClipRow) -> str:
    """What to call those who are labelled in it."""
    return _noun(as_skeleton(clip.skeleton))


@lru_cache(64)
def _noun(skeleton: Skeleton) -> str:
    words = {word for joint in skeleton.joints for word in re.findall("[a-z]+", plain_name(joint))}
    return "person" if _shares_joints(skeleton) and words.isdisjoint(_OF_ANIMALS) else "subject"
