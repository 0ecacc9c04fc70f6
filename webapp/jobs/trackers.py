"""The tracker that a project uses for a clip, and how a run remembers it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlalchemy.orm import Session

from posecore.track import Start
from posecore.track.choice import Tracker, choose_tracker, named_tracker
from posecore.video import Clip
from webapp.store import models
from webapp.store.project import Project
from webapp.store.tables import ClipRow, Run


def model_path(project: Project, file: str) -> Path:
    return project.folder / "models" / file


def settled_tracker(
    project: Project, session: Session, clip: ClipRow, detector: str | None = None, method: str | None = None
) -> Tracker | None:
    """The one asked for, else the project's usual one. None leaves it to what the clip shows."""
    asked = named_tracker(detector, None, method)
    return asked or usual_tracker(project, session, models.model_for(session, clip), method)


def usual_tracker(
    project: Project, session: Session, model: models.Learnt | None, method: str | None = None
) -> Tracker | None:
    """The project's own model if there is one, else its preference."""
    if model and model.file:
        return named_tracker("yang", model_path(project, model.file), method)
    return named_tracker(models.preferred_detector(session), None, method)


def settled_or_chosen(
    settled: Tracker | None, clip: Clip, starts: Sequence[Start], method: str | None = None
) -> Tracker:
    return settled or choose_tracker(clip, starts, method)


def as_settings(tracker: Tracker) -> dict[str, Any]:
    """A model is named by its file alone, so that the project can be moved."""
    model = tracker.model and tracker.model.name
    told = "the model learnt from this project" if model else str(tracker)
    return {"detector": tracker.detector, "method": tracker.method, "model": model, "tracker": told}


def tracker_of(project: Project, run: Run) -> Tracker:
    settings = run.settings
    model = model_path(project, file) if (file := settings.get("model")) else None
    return Tracker(settings.get("detector", "yang"), settings.get("method", "local"), model)
