"""The work of `posemend track`, apart from its options, so that a cluster's workers can be sent it."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import click
import orjson

from posecore.detect import Detector
from posecore.errors import InputError
from posecore.formats.coco import read_coco, write_coco
from posecore.poses import PoseSet, Track
from posecore.track import Start
from posecore.track.choice import Tracker, choose_tracker, installed_tracker, named_tracker
from posecore.video import Clip, open_clip
from webapp.cli.options import refuse_to_replace
from webapp.cli.terminal import progress_bar

_OF_TCDBN = ("modes", "window", "top_modes", "decay", "dynamics")


@dataclass(frozen=True)
class Tracking:
    """Everything that the result depends on. A `detector` of None is chosen for each clip."""

    detector: str | None
    model: Path | None
    method: str | None
    reason: str
    """Why the detector was chosen; empty if the user named it."""
    correct: str | None
    best_window: bool
    sift: Literal["builtin", "vlfeat"]
    box: tuple[float, float, float, float] | None
    box_frame: int
    people: int | None
    parts: bool
    modes: int | None
    window: int | None
    top_modes: int | None
    decay: str | None
    dynamics: Path | None

    @classmethod
    def of(cls, **options: Any) -> Self:
        work = cls(reason="", **options)
        if work._tcdbn_settings():
            if work.method not in (None, "tcdbn"):
                raise click.UsageError("--modes, --window, --top-modes, --decay and --dynamics need --method tcdbn")
            work = replace(work, method="tcdbn")
        if work.named():
            return work
        tracker = Tracker("yang") if work.parts else installed_tracker()
        return replace(work, detector=tracker.detector, reason=tracker.reason) if tracker else work

    def named(self) -> Tracker | None:
        if tracker := named_tracker(self.detector, self.model, self.method):
            return replace(tracker, reason=self.reason, settings=self._tcdbn_settings())
        return None

    def _tcdbn_settings(self) -> dict[str, Any]:
        return {name: value for name in _OF_TCDBN if (value := getattr(self, name)) is not None}

    def __call__(self, video: Path, keys_path: Path | None, target: Path) -> None:
        refuse_to_replace(target, video, keys_path, self.model, self.dynamics)
        given = read_coco(keys_path) if keys_path else None
        with open_clip(video) as clip:
            keys = {n: one for n, one in (given.tracks(len(clip)) if given else {}).items() if one.present.any()}
            if given and not keys:
                raise InputError(f"{keys_path}: it holds no labelled joint to start from")
            starts = [Start.from_keys(one, every=True) for one in keys.values()]
            starts = [Start(self.box_frame, self.box)] if self.box else starts
            for start in starts:
                start.check(clip, str(video))
            tracker = self.named() or choose_tracker(clip, starts, self.method)
            if tracker.reason:
                click.echo(f"{video}: following with {tracker}", err=True)
            detector = tracker.load()
            with progress_bar(f"Tracking {video.name}") as progress:
                found = tracker.track(clip, detector, starts, self.people, progress)
            skeleton = given.skeleton if given else tracker.skeleton(detector, self.parts)
            spare = max(keys, default=0) + 1
            tracks = dict(zip([*keys, *range(spare, spare + len(found))], found, strict=False))
            for number, track in tracks.items():
                if (mode := self.correct or tracker.correction(keyed=number in keys)) != "none":
                    caption = f"Correcting {video.name}, track {number}"
                    track = self._corrected(clip, detector, track, keys.get(number), mode, caption)
                tracks[number] = track = track.as_skeleton(skeleton)
                if (labelled := keys.get(number)) is not None:
                    track[labelled.present] = labelled[labelled.present]
            write_coco(PoseSet.from_tracks(skeleton, tracks, len(clip), clip.width, clip.height), target)

    def _corrected(
        self, clip: Clip, detector: Detector, track: Track, keys: Track | None, mode: str, caption: str
    ) -> Track:
        from posecore.correct import correct_track  # slow to import

        with progress_bar(caption) as progress:
            together = not self.best_window
            return correct_track(
                clip, track, keys, mode=mode, together=together, sift=self.sift, detector=detector, progress=progress
            )

    def follow_live(self, source: str, out: Path | None) -> None:
        """Write a line for each frame that is followed, until the source ends or Ctrl+C."""
        from posecore.track.online import named_joints, track_live
        from posecore.video.live import live_frames

        if out:
            refuse_to_replace(out, self.model, self.dynamics)
        start, told, last = Start(0, self.box) if self.box else None, None, -1
        with closing(live_frames(source)) as frames, click.open_file(out or "-", "wb", lazy=True) as file:
            try:
                for live in track_live(frames, self.named(), start, self.method):
                    if live.pose is not None and live.tracker.reason and live.tracker.detector != told:
                        click.echo(f"Following with {live.tracker}", err=True)
                        told = live.tracker.detector
                    frame, skeleton = live.frame, live.tracker.skeleton(live.detector, self.parts)
                    line = {
                        "frame_id": frame.number,
                        "time": round(frame.time, 4),
                        "dropped": frame.number - last - 1,
                        "width": frame.image.shape[1],
                        "height": frame.image.shape[0],
                        "joints": named_joints(None if live.pose is None else live.pose.as_skeleton(skeleton)),
                    }
                    file.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
                    file.flush()
                    last = frame.number
            except (KeyboardInterrupt, BrokenPipeError):
                return  # these are how a camera's session ends
