"""`posemend propagate`: from keyframes to every frame."""

from pathlib import Path

import click

from webapp.cli import options
from webapp.cli.batch import for_each_clip
from webapp.cli.terminal import progress_bar


@click.command()
@click.argument("source", metavar="INPUT", type=click.Path(path_type=Path))
@click.option("--labels", metavar="KEYS", required=True, type=click.Path(path_type=Path), help="The keyframes.")
@options.out
@options.detector
@options.model
@click.option(
    "--complete-keyframes",
    is_flag=True,
    help="Also fill in the joints that a keyframe leaves out. By default keyframes are written as given.",
)
def command(source: Path, labels: Path, out: Path, detector: str, model: Path | None, complete_keyframes: bool) -> None:
    """Fill every frame from labelled keyframes.

    INPUT is a video, a folder of numbered frames, or a folder tree of videos, which KEYS and OUT then mirror.
    The detector follows people on the frames that are far from any keyframe.
    """
    from posecore.detect import load_detector
    from posecore.formats.coco import read_coco, write_coco
    from posecore.poses import Track
    from posecore.propagate import propagate_people
    from posecore.track import Start, track_people
    from posecore.video import open_clip

    finder = load_detector(detector or "yang", model)

    def work(video: Path, keys_path: Path | None, target: Path) -> None:
        assert keys_path is not None
        options.refuse_to_replace(target, video, keys_path, model)
        given = read_coco(keys_path)
        with open_clip(video) as clip, progress_bar(f"Propagating {video.name}") as progress:

            def find_guide(keys: Track) -> Track | None:
                if not set(keys.skeleton.joints) & set(finder.joints.joints):
                    return None
                found = track_people(clip, finder, starts=[Start.from_keys(keys)])
                return found[0].as_skeleton(keys.skeleton) if found else None

            filled = propagate_people(clip, given, find_guide, complete_keyframes=complete_keyframes, progress=progress)
        write_coco(filled, target)

    for_each_clip(source, labels, out, work)
