"""`posemend train`: the trainers of the shipped models."""

from functools import partial
from pathlib import Path

import click

from webapp.cli import options
from webapp.cli.terminal import progress_bar

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_labels = click.argument("labels", nargs=-1, required=True, type=_FILE)
_seed = click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
_out = click.option(
    "-o", "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The .npz to write."
)
_steps = partial(click.option, "--steps", type=click.IntRange(10, 10**6), show_default=True, help="Of 8 people each.")


@click.group()
def command() -> None:
    """Train a model on your own labels."""


@command.command()
@_labels
@click.option(
    "--negatives",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of pictures without people.  [default: the labelled pictures' own scenery]",
)
@click.option(
    "--observer-sides",
    multiple=True,
    type=_FILE,
    help="A further pose file, whose left and right are the observer's.",
)
@click.option("--upper-body", is_flag=True, help="Learn heads, arms and torsos alone, as MODEC's finder does.")
@_steps(default=12_000)
@_seed
@_out
def yang(
    labels: tuple[Path, ...],
    negatives: Path | None,
    observer_sides: tuple[Path, ...],
    upper_body: bool,
    steps: int,
    seed: int,
    out: Path,
) -> None:
    """Train a part model on pose files of any skeleton.

    A file's pictures lie beside it, in a folder of its name or in images/, or are the frames of a video of its name.
    """
    from posecore.files import replacing
    from posecore.train.material import read_material
    from posecore.train.modec_material import read_upper_bodies
    from posecore.train.yang import train_part_model

    options.refuse_to_replace(out, *labels, *observer_sides)
    read = read_upper_bodies if upper_body else read_material
    with replacing(out) as scratch, scratch.open("wb") as file, progress_bar("Training") as progress:
        train_part_model(read(labels, negatives, observer_sides), steps, seed, progress).save(file)


@command.command()
@_labels
@click.option("--modes", type=click.IntRange(2, 256), default=32, show_default=True, help="For each half body.")
@_steps(default=4000)
@_seed
@_out
def modec(labels: tuple[Path, ...], modes: int, steps: int, seed: int, out: Path) -> None:
    """Train MODEC on pose files with heads and arms.

    A pose's `torso_box` is used if it has one. Pictures are found as for `train yang`.
    """
    from posecore.files import replacing
    from posecore.train.modec import train_modec
    from posecore.train.modec_material import read_torsos

    options.refuse_to_replace(out, *labels)
    with replacing(out) as scratch, scratch.open("wb") as file, progress_bar("Training") as progress:
        train_modec(read_torsos(labels), modes, steps, seed, progress).save(file)


@command.command()
@click.argument("clips", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--motion", type=_FILE, help="An .npz of poses without pictures, for the transitions.  [default: CLIPS]")
@click.option("--model", type=_FILE, help="The MODEC weights whose poses the softmax models learn to judge.")
@_out
def tcdbn(clips: tuple[Path, ...], motion: Path | None, model: Path | None, out: Path) -> None:
    """Learn T-CDBN's dynamics from clips in which neighbouring frames are labelled.

    CLIPS are pose files beside the videos of their names, folders of those, or projects, whose reviewed frames count.
    """
    from posecore.detect import modec as detectors
    from posecore.files import replacing
    from posecore.train.tcdbn import train_dynamics
    from posecore.train.tcdbn_material import labelled_clips, read_motion
    from webapp.cli.reviewed import reviewed_clips
    from webapp.store.project import is_project

    options.refuse_to_replace(out, *clips, motion, model)
    detector, motions = detectors.load(model), read_motion(motion) if motion else ()
    labelled = [one for path in clips for one in (reviewed_clips if is_project(path) else labelled_clips)(path)]
    with replacing(out) as scratch, scratch.open("wb") as file, progress_bar("Training") as progress:
        train_dynamics(detector, labelled, motions, progress).save(file)
