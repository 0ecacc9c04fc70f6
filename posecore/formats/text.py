"""What the text formats share: limits, JSON, and numbers as text."""

import gc
import json
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from posecore.errors import InputError
from posecore.progress import Progress, no_progress

MAX_BYTES = 2**30
_ROWS_AT_A_TIME = 2000

Hook = Callable[[dict[str, Any]], Any]


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name before the message of any fault in the block."""
    try:
        yield
    except InputError as error:
        if not str(error).startswith(f"{name}: "):
            error.args = (f"{name}: {error}",)
        raise
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error


@contextmanager
def expecting(what: str) -> Iterator[None]:
    """Turn the errors of taking the wrong JSON apart into one that says what was expected."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{what} has no {str(error)[:60]}") from error
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{what} is not laid out as it should be ({str(error)[:80]})") from error


@contextmanager
def no_cycle_collection() -> Iterator[None]:
    """Rows and entries form no cycles, and searching millions of them for some can treble the time of a large file."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def check_bytes(size: int, limit: int | None = None) -> None:
    limit = limit or MAX_BYTES
    if not size:
        raise InputError("the file is empty")
    if size > limit:
        raise InputError(f"it is over the limit of {limit // 2**20} MiB for such a file")


def load_json(path: Path, object_hook: Hook, progress: Progress = no_progress) -> Any:
    """The parser does not say how far it is, so progress goes by the objects that it has finished."""
    check_bytes(path.stat().st_size)
    total, finished = sum(piece.count(b"{") for piece in file_pieces(path)), count(1)

    def counting(entry: dict[str, Any]) -> Any:
        if (done := next(finished)) % _ROWS_AT_A_TIME == 0:
            progress(done, total)
        return object_hook(entry)

    return parse_json(path.read_bytes(), counting)


def parse_json(content: bytes, object_hook: Hook | None = None) -> Any:
    try:
        text = content.decode(json.detect_encoding(content))
        del content  # a large file is not held twice while it is parsed
        return json.loads(text, object_hook=object_hook)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})") from error
    except UnicodeDecodeError as error:
        raise InputError("not JSON text in UTF-8") from error
    except (RecursionError, ValueError) as error:
        raise InputError("its JSON is nested too deeply, or has a number of thousands of digits") from error


class Codes(dict[Any, int]):
    """Numbers values as they come, so that each different one is interpreted once."""

    def __missing__(self, key: Hashable) -> int:
        self[key] = len(self)
        return self[key]

    def of(self, values: Iterable[Hashable]) -> np.ndarray:
        return np.fromiter(map(self.__getitem__, values), np.int32)


def batches(rows: int) -> Iterator[slice]:
    """Writers turn this many rows into text at a time, so that a file is never whole in memory."""
    return (slice(start, start + _ROWS_AT_A_TIME) for start in range(0, rows, _ROWS_AT_A_TIME))


def file_pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(2**20), b"")


def number_rows(values: np.ndarray) -> list[str]:
    """Each row of a table with commas between its numbers, in the fewest digits that are exact. NaN is left empty."""
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return text[2:-2].replace("null", "").split("],[") if len(values) else []
