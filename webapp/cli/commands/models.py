"""`posemend models`: the weights that are not shipped."""

from pathlib import Path

import click

from webapp.cli.terminal import progress_bar

_name = click.argument("name", type=click.Choice(["blazepose"]))


@click.group()
def command() -> None:
    """Add, list and remove downloaded weights.

    They are kept in your cache folder, or in the folder that POSEMEND_CACHE names.
    """


@command.command()
@_name
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--url", metavar="URL", help="Download from this mirror instead of from Google.")
def add(name: str, file: Path | None, url: str | None) -> None:
    """Download Google's pose network (9 MB), and make it the default for people.

    On a machine that is offline, give FILE: a .task bundle, or a folder of its two .tflite models.
    """
    if file and url is not None:
        raise click.UsageError("FILE and --url both say where the weights are; give one")
    from posecore.detect import blazepose

    if file:
        kept = blazepose.add(file)
    else:
        with progress_bar(f"Downloading {name}") as progress:
            kept = blazepose.download(progress, blazepose.GOOGLES_URL if url is None else url)
    click.echo(f"{name} is ready, in {kept}")


@command.command("list")
def list_models() -> None:
    """Show each detector, and whether it is ready."""
    from posecore.detect import blazepose
    from posecore.detect.catalogue import BUILT_IN, detector_names

    states = {name: "shipped" if name in BUILT_IN else "from another package" for name in detector_names()}
    steps = [] if blazepose.has_runtime() else ["`pip install '.[neural]'` in Posemend's folder"]
    steps += [] if blazepose.cached_bundle().is_file() else ["`posemend models add blazepose`"]
    states["blazepose"] = f"not ready: run {' and '.join(steps)}" if steps else f"ready, in {blazepose.cached_bundle()}"
    for name, state in states.items():
        click.echo(f"{name:11} {state}")


@command.command()
@_name
def remove(name: str) -> None:
    """Delete downloaded weights. The poses that they made stay."""
    from posecore.detect import blazepose

    click.echo(f"{name} was removed" if blazepose.remove() else f"{name} was not there")
