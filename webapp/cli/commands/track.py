"""`posemend track`: follow people through video."""

import math
from pathlib import Path
from typing import Literal

import click

from posecore.errors import InputError
from webapp.cli import options
from webapp.cli.batch import for_each_clip
from webapp.cli.terminal import progress_bar

Box = tuple[float, float, float, float]


def _box(ctx: click.Context, param: click.Parameter, text: str | None) -> Box | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter("give four numbers, as X,Y,W,H") from None
    if not math.isfinite(x + y + width + height) or min(width, height) < 0:
        raise click.BadParameter("the numbers must be finite, and the width and height not negative")
    return x, y, width, height


@click.command()
@click.argument("source", metavar="INPUT", type=click.Path(path_type=Path))
@options.out
@options.detector
@options.model
@click.option("--method", type=click.Choice(["local", "full", "hog"]), default="local", show_default=True)
@click.option(
    "--correct",
    type=click.Choice(["none", "single", "double"]),
    help="Correct the poses with SVMs trained on the clip.  [default: double, or none with --method full or hog]",
)
@click.option("--best-window", is_flag=True, help="Correct by the paper's rule: each part's best window alone.")
@click.option(
    "--sift", type=click.Choice(["builtin", "vlfeat"]), default="builtin", help="vlfeat needs the extra of that name."
)
@click.option(
    "--labels", metavar="KEYS", type=click.Path(path_type=Path), help="Keyframes: whom to follow, and examples."
)
@click.option("--box", metavar="X,Y,W,H", callback=_box, help="Whom to follow. X,Y,0,0 is a point on the person.")
@click.option("--box-frame", type=click.IntRange(0), default=0, show_default=True, help="The frame that --box is on.")
@options.people
@options.parts
def command(
    source: Path,
    out: Path,
    detector: str,
    model: Path | None,
    method: str,
    correct: str | None,
    best_window: bool,
    sift: Literal["builtin", "vlfeat"],
    labels: Path | None,
    box: Box | None,
    box_frame: int,
    people: int | None,
    parts: bool,
) -> None:
    """Follow people through video.

    INPUT is a video, a folder of numbered frames, or a folder tree of videos, which KEYS and OUT then mirror.
    """
    if box and labels:
        raise click.UsageError("--box and --labels both say whom to follow; give one")
    from posecore.detect import load_detector
    from posecore.formats.coco import read_coco, write_coco
    from posecore.poses import PoseSet
    from posecore.track import Start, track_people
    from posecore.video import open_clip

    finder = load_detector(detector, model)
    mode = correct or ("double" if method == "local" else "none")

    def work(video: Path, keys_path: Path | None, target: Path) -> None:
        options.refuse_to_replace(target, video, keys_path, model)
        given = read_coco(keys_path) if keys_path else None
        skeleton = given.skeleton if given else finder.skeleton if parts else finder.joints
        with open_clip(video) as clip:
            keys = {
                number: one for number, one in (given.tracks(len(clip)) if given else {}).items() if one.present.any()
            }
            if given and not keys:
                raise InputError(f"{keys_path}: it holds no labelled joint to start from")
            starts = [Start(box_frame, box)] if box else [Start.from_keys(one) for one in keys.values()]
            for start in starts:
                start.check(clip, str(video))
            with progress_bar(f"Tracking {video.name}") as progress:
                found = track_people(clip, finder, method=method, starts=starts, people=people, progress=progress)
            spare = max(keys, default=0) + 1
            tracks = dict(zip([*keys, *range(spare, spare + len(found))], found, strict=False))
            for number, track in tracks.items():
                if mode != "none":
                    from posecore.correct import correct_track

                    with progress_bar(f"Correcting {video.name}, track {number}") as progress:
                        track = correct_track(
                            clip,
                            track,
                            keys.get(number),
                            mode=mode,
                            together=not best_window,
                            sift=sift,
                            detector=finder,
                            progress=progress,
                        )
                tracks[number] = track = track.as_skeleton(skeleton)
                if (labelled := keys.get(number)) is not None:
                    track[labelled.present] = labelled[labelled.present]
            write_coco(PoseSet.from_tracks(skeleton, tracks, len(clip), clip.width, clip.height), target)

    for_each_clip(source, labels, out, work)
