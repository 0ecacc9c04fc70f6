"""The work of `posemend propagate`, apart from its options, so that a cluster's workers can be sent it."""

from dataclasses import dataclass
from pathlib import Path

from posecore.detect.base import Aimed
from posecore.formats.coco import read_coco, write_coco
from posecore.poses import Track
from posecore.progress import Progress
from posecore.propagate import follow_keys, propagate_people
from posecore.track import Start
from posecore.track.choice import choose_tracker, named_tracker
from posecore.video import Clip, open_clip
from webapp.cli.options import refuse_to_replace
from webapp.cli.terminal import progress_bar


@dataclass(frozen=True)
class Propagating:
    """Everything that the result depends on. A `detector` of None is chosen for each stretch that needs one."""

    detector: str | None
    model: Path | None
    complete_keyframes: bool

    def __call__(self, video: Path, keys_path: Path | None, target: Path) -> None:
        assert keys_path is not None
        refuse_to_replace(target, video, keys_path, self.model)
        given, named = read_coco(keys_path), named_tracker(self.detector, self.model)
        detector = named.load() if named else None

        def find_guide(stretch: Clip, keys: Track, progress: Progress) -> Track | None:
            tracker = named or choose_tracker(stretch, [Start.from_keys(keys)])
            return follow_keys(stretch, detector or tracker.load(), [keys], tracker.method, progress)[0]

        with open_clip(video) as clip, progress_bar(f"Propagating {video.name}") as progress:
            filled = propagate_people(
                clip,
                given,
                find_guide,
                network=detector if isinstance(detector, Aimed) else None,
                complete_keyframes=self.complete_keyframes,
                progress=progress,
            )
        write_coco(filled, target)
