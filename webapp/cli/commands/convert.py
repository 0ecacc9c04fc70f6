"""`posemend convert`: a label file from one tool's format to another's."""

from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from posecore.errors import InputError
from posecore.formats.catalogue import FORMATS
from webapp.cli import data_options, options
from webapp.cli.data_options import counted
from webapp.cli.terminal import progress_bar

if TYPE_CHECKING:
    from posecore.formats.dataset import Dataset
    from posecore.video import Clip


@click.command()
@click.argument("source", metavar="IN", type=click.Path(path_type=Path))
@click.option("-o", "--out", required=True, type=click.Path(path_type=Path), help="A file, a new folder or a .zip.")
@data_options.to
@data_options.skeleton
@data_options.joints
@data_options.size
@data_options.split
@data_options.seed
@click.option("--video", type=click.Path(path_type=Path), help="The poses' clip: for its frames, or to draw on.")
def command(
    source: Path,
    out: Path,
    to: str | None,
    skeleton: str | None,
    joints: str | None,
    size: tuple[int, int] | None,
    split: tuple[float, ...] | None,
    seed: int,
    video: Path | None,
) -> None:
    """Convert labels from one format to another.

    IN is a file, folder or zip, recognised by its contents: COCO, PoseTrack, YOLO-pose, CVAT, DeepLabCut, SLEAP,
    OpenPose, Label Studio, LabelMe, a tidy CSV or an .npz.

    OUT is one file if its name has a suffix; else, and always for YOLO, it is a folder with a manifest.
    """
    from posecore.formats.dataset import Hints
    from posecore.formats.reading import read_labels
    from posecore.formats.unnamed import is_numbered, which_joints
    from posecore.formats.writing import Settings, write_bundle, write_file
    from posecore.skeleton import PRESETS

    suffix = out.suffix.lower()
    if not to and suffix != ".json" and suffix in {Path(known.file).suffix for known in FORMATS.values()}:
        raise InputError(f"{out}: the default format is coco, which is JSON; choose another with --to")
    to = to or "coco"
    is_bundle = to == "yolo" or suffix in ("", ".zip") or out.is_dir()
    if split and not is_bundle:
        raise InputError(f"{out}: splits are several files, so name a folder or a .zip")
    if to == "mp4" and not video:
        raise InputError(f"{source}: drawing its poses needs their clip; give it with --video")
    if skeleton and skeleton not in PRESETS:
        raise InputError(f"{skeleton}: there is no such skeleton; choose one of {', '.join(PRESETS)}")
    options.refuse_to_replace(out, source, video)
    with ExitStack() as stack, data_options.asking():
        settings = Settings(to, split=split, seed=seed)
        if video:
            from posecore.video import open_clip

            clip = stack.enter_context(open_clip(video))
            settings = replace(settings, images=is_bundle, video=lambda name: nullcontext(clip))
            size = clip.width, clip.height
        with progress_bar("Reading") as progress:
            data = read_labels(source, Hints(size, joints), progress=progress)
        kind = data.kind
        if video:
            data = _on_video(data, clip, video)
        if is_numbered(data.skeleton):
            question = which_joints(data.name, data.skeleton)
            if skeleton or to == "posetrack":  # both go by name
                raise question
            data = data.noting(
                f"The joints have no names, so they are numbered; give {data_options.answering(question)}."
            )
        if skeleton:
            data = data.on_skeleton(PRESETS[skeleton])
        progress = stack.enter_context(progress_bar("Writing"))
        if is_bundle:
            manifest = write_bundle([data], out, settings, progress)
            notes, poses = manifest["notes"], manifest["poses"]
            points = sum(sum(entry["points"].values()) for entry in manifest["clips"])
        else:
            written = write_file(data, out, settings, progress)
            notes, poses, points = written.notes, len(written.poses), (written.poses.state > 0).sum()
    data_options.echo_notes(notes)
    click.echo(f"Read {kind}. Wrote {counted(poses, 'pose')} with {counted(points, 'point')} to {out}")


def _on_video(data: "Dataset", clip: "Clip", video: Path) -> "Dataset":
    if not data.is_video:
        raise InputError(f"{data.name}: with --video, its pictures must be the numbered frames of one clip")
    if (length := max(image.frame_id or 0 for image in data.images) + 1) > len(clip):
        raise InputError(f"{data.name}: it has frame {length - 1}, but the last of {video} is {len(clip) - 1}")
    if other := next((i for i in data.images if (i.width, i.height) != (clip.width, clip.height)), None):
        sizes = f"{other.width}x{other.height}, but those of {video} are {clip.width}x{clip.height}"
        raise InputError(f"{data.name}: its pictures are {sizes}")
    name = click.format_filename(video.name)
    images = [replace(image, clip=name, time=float(clip.times[image.frame_id])) for image in data.images]
    return replace(data, images=images, lengths={name: len(clip)})
