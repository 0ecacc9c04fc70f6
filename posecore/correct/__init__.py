"""Correcting a person's track with what its own clip teaches."""

from dataclasses import replace

import numpy as np

from posecore.correct.glanced import GlancedDraft
from posecore.correct.keyed import KeyedDraft, nearest_labels
from posecore.correct.passes import Recipe, correct_draft
from posecore.correct.tracked import TrackedDraft, with_keys
from posecore.detect import Detector, load_detector
from posecore.detect.base import Aimed, within_frame
from posecore.features.sift import Backend
from posecore.poses import VISIBLE, Track
from posecore.progress import Progress, no_progress
from posecore.skeleton import joint_weights
from posecore.track.offsets import with_offsets
from posecore.track.voting import REACH
from posecore.video import Clip

__all__ = ["RECIPES", "Recipe", "correct_track"]

RECIPES = {"single": Recipe(background_pass=False, mining=False), "double": Recipe()}


def correct_track(
    clip: Clip,
    tracked: Track,
    keys: Track | None = None,
    *,
    mode: str | Recipe = "double",
    together: bool = True,
    sift: Backend = "builtin",
    detector: Detector | None = None,
    progress: Progress = no_progress,
) -> Track:
    """A better track, with the skeleton of `keys` if there are any, and else that of the detector which tracked it.

    Labelled points come back as they are. Without `together`, each part takes its SVM's best window alone.
    A `Recipe` as the `mode` settles `together` and `sift` too.
    """
    detector = detector or load_detector()
    recipe = replace(RECIPES[mode], together=together, sift=sift) if isinstance(mode, str) else mode
    tracked = tracked.as_skeleton(detector.skeleton)
    if keys is None:
        return _corrected(clip, detector, tracked, tracked.present, recipe, progress)
    gaps, states = nearest_labels(keys)
    since_first, until_last = (np.maximum.accumulate(keys.present[::step])[::step] for step in (1, -1))
    detectable = joint_weights(detector.skeleton, keys.skeleton).any(axis=1)
    there = (since_first & until_last) | tracked.present | ~(detectable.any() & tracked.present.any())
    near = (gaps <= REACH) & there[:, None]
    far = tracked.present & (detectable & ~near).any(axis=1)
    near_frames = np.flatnonzero(near.any(axis=1))
    total = int(far.sum()) + len(near_frames)

    guided = with_keys(detector, tracked, keys)
    track = _corrected(clip, detector, guided, far, recipe, lambda done, _: progress(done, total))
    track = track.as_skeleton(keys.skeleton)
    sighted = with_offsets(tracked, keys) if isinstance(detector, Aimed) else None
    if sighted is not None:
        track.xy[:] += np.nan_to_num(sighted.xy - tracked.as_skeleton(keys.skeleton).xy)
        within_frame(track, clip.width, clip.height)
    if near_frames.size:
        draft = KeyedDraft.of(keys, tracked, near_frames, sighted)
        xy, chances = correct_draft(clip, draft, recipe, lambda done, rows: progress(total - rows + done, total))
        taken = near[near_frames]
        track.xy[near], track.score[near] = xy[:, draft.joint_parts][taken], chances[:, draft.joint_parts][taken]
        track.state[near] = states[near]
        track.part_size[near_frames] = np.where(
            tracked.present[near_frames], track.part_size[near_frames], draft.part_size
        )
        within_frame(track, clip.width, clip.height)
    return track.with_labels(keys)


def _corrected(
    clip: Clip, detector: Detector, tracked: Track, wanted: np.ndarray, recipe: Recipe, progress: Progress
) -> Track:
    """A copy in which the wanted frames are corrected."""
    track, frames = tracked.copy(), np.flatnonzero(wanted)
    if frames.size:
        draft = (GlancedDraft if isinstance(detector, Aimed) else TrackedDraft).of(detector, tracked, frames)
        track.xy[frames], track.score[frames] = correct_draft(clip, draft, recipe, progress)
        track.state[frames] = VISIBLE
        track.part_size[frames] = np.where(np.isnan(track.part_size[frames]), draft.part_size, track.part_size[frames])
    return within_frame(track, clip.width, clip.height)
