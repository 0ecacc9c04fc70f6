"""Options that several commands share."""

from pathlib import Path
from typing import Any

import click

from posecore.errors import InputError


class _People(click.ParamType):
    name = "N|all"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int | None:
        return None if str(value).lower() == "all" else click.IntRange(1, 50).convert(value, param, ctx)


out = click.option("-o", "--out", required=True, type=click.Path(path_type=Path), help="The pose file to write.")
detector = click.option(
    "--detector", metavar="yang|modec|blazepose", help="Or one that a package adds.  [default: the best at hand]"
)
model = click.option(
    "--model",
    type=click.Path(path_type=Path),
    help="Other weights: an .npz from `posemend train`, a .mat of the authors', or a BlazePose .task or folder.",
)
people = click.option("--people", type=_People(), default="1", show_default=True, help="How many people.")
parts = click.option("--parts", is_flag=True, help="Write all of the model's parts, not only the joints among them.")


def refuse_to_replace(target: Path, *inputs: Path | None) -> None:
    for source in inputs:
        if source is not None and target.exists() and source.exists() and target.samefile(source):
            raise InputError(f"{target}: the output would replace this input; give it another name")
