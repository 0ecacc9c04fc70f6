"""`posemend train`: the trainers of the shipped models."""

from pathlib import Path

import click

from webapp.cli import options
from webapp.cli.terminal import progress_bar

_POSE_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group()
def command() -> None:
    """Train a model on your own labels."""


@command.command()
@click.argument("labels", nargs=-1, required=True, type=_POSE_FILE)
@click.option(
    "--negatives",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of pictures without people.",
)
@click.option(
    "--observer-sides",
    multiple=True,
    type=_POSE_FILE,
    help="A further pose file, whose left and right are the observer's.",
)
@click.option("--steps", type=click.IntRange(10, 10**6), default=12_000, show_default=True, help="Of 8 people each.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("-o", "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The .npz to write.")
def yang(
    labels: tuple[Path, ...], negatives: Path, observer_sides: tuple[Path, ...], steps: int, seed: int, out: Path
) -> None:
    """Train a part model on pose files of any skeleton.

    A file's pictures lie beside it, in a folder of its name or in images/, or are the frames of a video of its name.
    """
    from posecore.files import replacing
    from posecore.train.material import read_material
    from posecore.train.yang import train_part_model

    options.refuse_to_replace(out, *labels, *observer_sides)
    with replacing(out) as scratch, scratch.open("wb") as file, progress_bar("Training") as progress:
        train_part_model(read_material(labels, negatives, observer_sides), steps, seed, progress).save(file)
