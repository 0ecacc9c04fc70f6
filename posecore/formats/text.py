"""What the text formats share: limits, JSON, and numbers as text."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from posecore.errors import InputError

MAX_BYTES = 2**30
_ROWS_AT_A_TIME = 2000


def check_bytes(path: Path, limit: int | None = None) -> None:
    size, limit = path.stat().st_size, limit or MAX_BYTES
    if not size:
        raise InputError("the file is empty")
    if size > limit:
        raise InputError(f"it is over the limit of {limit // 2**20} MiB for such a file")


def load_json(path: Path, object_hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    check_bytes(path)
    try:
        return json.loads(path.read_bytes(), object_hook=object_hook)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})") from error
    except UnicodeDecodeError as error:
        raise InputError("not JSON text in UTF-8") from error
    except (RecursionError, ValueError) as error:
        raise InputError("its JSON is nested too deeply, or has a number of thousands of digits") from error


def batches(rows: int) -> Iterator[slice]:
    """Writers turn this many rows into text at a time, so that a file is never whole in memory."""
    return (slice(start, start + _ROWS_AT_A_TIME) for start in range(0, rows, _ROWS_AT_A_TIME))


def number_rows(values: np.ndarray) -> list[str]:
    """Each row of a table with commas between its numbers, in the fewest digits that are exact. NaN is left empty."""
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return text[2:-2].replace("null", "").split("],[") if len(values) else []
