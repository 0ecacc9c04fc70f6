"""What `convert`, `export` and `import` share."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from posecore.errors import InputError
from posecore.formats.catalogue import FORMATS

if TYPE_CHECKING:
    from posecore.formats.dataset import Unclear

_ANSWERS = {
    "size": "--size WIDTHxHEIGHT",
    "joints": "--joints NAME,NAME,...",
    "joint_map": "--joint-map THEIRS=OURS",
    "kind": "--as",
    "source_clip": "--from",
}


def _numbers(pattern: str, example: str) -> Callable[[click.Context, click.Parameter, str | None], Any]:
    def parse(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
        if text is None:
            return None
        if not re.fullmatch(pattern, text, re.IGNORECASE):
            raise click.BadParameter(f"give it like {example}")
        return tuple(float(number) if "." in number else int(number) for number in re.findall("[0-9.]+", text))

    return parse


_SHARE = r"[0-9]{0,6}\.?[0-9]{1,6}"

to = click.option("--to", type=click.Choice(list(FORMATS), case_sensitive=False), help="The format.  [default: coco]")
skeleton = click.option("--skeleton", metavar="NAME", help="Map the joints by name to this skeleton, such as coco17.")
split = click.option(
    "--split",
    metavar="TRAIN,VAL[,TEST]",
    callback=_numbers(f"{_SHARE}(,{_SHARE}){{1,2}}", "80,10,10"),
    help="Deal whole clips into sets with about these shares of the poses.",
)
seed = click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True, help="For --split.")
size = click.option(
    "--size",
    metavar="WIDTHxHEIGHT",
    callback=_numbers("[1-9][0-9]{0,5}x[1-9][0-9]{0,5}", "1920x1080"),
    help="The pictures' size, where the file does not give it.",
)
joints = click.option(
    "--joints",
    metavar="NAMES",
    help="For a file that does not name its joints: a model such as body25 or coco17, or names with commas between.",
)


@contextmanager
def asking() -> Iterator[None]:
    """Add to a question about a file the option that answers it."""
    from posecore.formats.dataset import Unclear

    try:
        yield
    except Unclear as question:
        raise InputError(f"{question} ({answering(question)})") from question


def answering(question: "Unclear") -> str:
    option = _ANSWERS.get(question.option, f"--{question.option.replace('_', '-')}")
    choices = "|".join(question.choices[:12]) + "|..." * (len(question.choices) > 12)
    return f"{option.split()[0]} {choices}" if choices else option


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def echo_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Note: {note}", err=True)
