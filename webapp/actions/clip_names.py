"""Clips by name. A name is only a caption, so two clips can have the same."""

from collections import Counter
from collections.abc import Sequence

from posecore.errors import InputError
from webapp.store.tables import ClipRow


def distinct_names(clips: Sequence[ClipRow]) -> dict[int, str]:
    """By id, a different name for each."""
    names = {clip.id: clip.name for clip in clips}
    while len(counts := Counter(names.values())) < len(names):
        names = {clip_id: name + f" (clip {clip_id})" * (counts[name] > 1) for clip_id, name in names.items()}
    return names


def clips_called(clips: Sequence[ClipRow], wanted: str) -> list[ClipRow]:
    """Those with that name, else the one with that id."""
    found = [clip for clip in clips if clip.name == wanted] or [clip for clip in clips if str(clip.id) == wanted]
    if not found:
        raise InputError(f"{wanted}: the project has no clip with that name or id")
    return found
