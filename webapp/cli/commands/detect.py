"""`posemend detect`: poses in still pictures."""

from pathlib import Path

import click

from posecore.errors import InputError
from posecore.files import files_under
from webapp.cli import options
from webapp.cli.terminal import progress_bar


@click.command()
@click.argument("images", type=click.Path(exists=True, path_type=Path))
@options.out
@options.detector
@options.model
@options.people
@options.parts
@click.option(
    "--boxes",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A pose file whose `torso_box` fields say whom to find in each picture.",
)
def command(
    images: Path,
    out: Path,
    detector: str | None,
    model: Path | None,
    people: int | None,
    parts: bool,
    boxes: Path | None,
) -> None:
    """Find poses in a folder of stills, or in one."""
    import numpy as np

    from posecore.detect import detect_people
    from posecore.formats.coco import read_coco, write_coco
    from posecore.poses import Image, Poses, PoseSet
    from posecore.track.choice import Tracker, installed_tracker, named_tracker
    from posecore.video import IMAGE_SUFFIXES, read_image

    folder, files = (images, files_under(images, IMAGE_SUFFIXES)) if images.is_dir() else (images.parent, [images])
    if not files:
        raise InputError(f"{images}: it holds no pictures")
    options.refuse_to_replace(out, model, boxes, *files)
    torsos: dict[str, list[np.ndarray]] = {}
    if boxes:
        given = read_coco(boxes)
        for row in np.flatnonzero(np.isfinite(given.torso_box).all(axis=1)):
            torsos.setdefault(Path(given.images[given.image_index[row]].file_name).name, []).append(
                given.torso_box[row]
            )
        if not any(file.name in torsos for file in files):
            raise InputError(f"{boxes}: it has no torso_box for any picture of {images}")
    tracker = named_tracker(detector, model) or (not parts and installed_tracker()) or Tracker("yang")
    finder = tracker.load()
    listed, found = [], []
    with progress_bar("Detecting") as progress:
        for file in files:
            image = read_image(file)
            listed.append(Image(file.relative_to(folder).as_posix(), image.shape[1], image.shape[0]))
            found.append(detect_people(finder, image, people, torsos.get(file.name, ())))
            progress(len(found), len(files))
    poses = Poses.join(finder.skeleton, found).as_skeleton(tracker.skeleton(finder, parts))
    image_index = np.repeat(np.arange(len(files)), [len(some) for some in found])
    track_id = np.concatenate([np.arange(len(some)) + 1 for some in found])
    write_coco(PoseSet(listed, poses, image_index, track_id), out)
