"""CSV as spreadsheets save it: commas, semicolons or tabs, decimal commas, a title, empty rows."""

import csv
import io
import re
import reprlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import numpy as np

from posecore.errors import InputError
from posecore.formats.text import check_bytes
from posecore.progress import Progress

_TITLE_ROWS = 20
_CELLS_AT_A_TIME = 20_000
_NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "null", "none", "-"})
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")

Rows = list[list[str]]


class Table:
    """The rows of a file from its header on. Row numbers are a spreadsheet's, from 1."""

    def __init__(
        self, lines: Iterator[str], is_header: Callable[[list[str]], bool], report: Callable[[], None]
    ) -> None:
        self._report = report
        for self._rows_read, line in enumerate(islice(lines, _TITLE_ROWS)):
            for self._delimiter in ",;\t":
                self.header = [cell.strip().lower() for cell in next(csv.reader([line], **self._dialect), [])]
                if is_header(self.header):
                    # Strict, or a stray quote would silently swallow all the rows after it.
                    self._rows = csv.reader(chain([line], lines), strict=True, **self._dialect)
                    self._marks: set[str] = set()
                    return
        raise InputError(
            "not a label file that Posemend reads; a CSV needs DeepLabCut's header rows, "
            "or the columns frame, joint, x and y"
        )

    @property
    def _dialect(self) -> dict:
        return {"delimiter": self._delimiter, "skipinitialspace": True}

    def row(self) -> list[str]:
        """The next row that is not empty, or no cells at the end."""
        for row in self._rows:
            self._rows_read += 1
            if "".join(row).strip():
                return [cell.strip() for cell in row]
        return []

    def batches(self, width: int) -> Iterator[tuple[Rows, Sequence[int]]]:
        """The rest, as rows of that width with their numbers."""
        while rows := list(islice(self._rows, _CELLS_AT_A_TIME // width + 1)):
            numbers: Sequence[int] = range(self._rows_read + 1, self._rows_read + 1 + len(rows))
            self._rows_read += len(rows)
            self._report()
            if set(map(len, rows)) != {width} or not all(map(any, rows)):
                filled = {number: row for number, row in zip(numbers, rows, strict=True) if "".join(row).strip()}
                if long := next((number for number, row in filled.items() if "".join(row[width:]).strip()), None):
                    raise InputError(f"row {long} has more cells than the header")
                numbers, rows = list(filled), [(row + [""] * width)[:width] for row in filled.values()]
            if rows:
                yield rows, numbers

    def numbers(self, cells: Sequence[str], rows: Sequence[int]) -> np.ndarray:
        """Cells as floats, NaN where they are empty. They are the same number of cells from each of `rows`."""
        if self._delimiter != ",":
            self._marks |= {mark for mark in ".," if mark in "".join(cells)}
            if len(self._marks) > 1:
                raise InputError("its numbers have both points and commas; save it with no thousands separator")
            cells = [cell.replace(",", ".") for cell in cells]
        try:
            return np.fromiter(map(float, [cell or "nan" for cell in cells] if "" in cells else cells), float)
        except ValueError:
            each = len(cells) // len(rows)
            return np.array([_number(cell, rows[place // each]) for place, cell in enumerate(cells)])


def _number(cell: str, row: int) -> float:
    try:
        return np.nan if cell.strip().lower() in _NO_VALUE else float(cell)
    except ValueError:
        advice = "; with decimal commas, save it with semicolons between the cells" * ("," in cell)
        raise InputError(f"row {row} has {reprlib.repr(cell)} in place of a number{advice}") from None


@contextmanager
def open_table(path: Path, is_header: Callable[[list[str]], bool], progress: Progress) -> Iterator[Table]:
    check_bytes(size := path.stat().st_size)
    try:
        with path.open("rb") as file, io.TextIOWrapper(file, "utf-8-sig", newline="") as lines:
            yield Table(lines, is_header, lambda: progress(file.tell(), size))
    except UnicodeDecodeError as error:
        raise InputError('not text in UTF-8; in a spreadsheet, save it as "CSV UTF-8"') from error
    except csv.Error as error:
        raise InputError(f"not valid CSV ({error}); look for a quote that is not closed") from error


def whole_number(cell: str) -> int | None:
    """`12` or `12.0`; not `1.200`, which may mean twelve hundred."""
    found = re.fullmatch(r"([0-9]{1,9})([.,]00?)?", cell.strip())
    return int(found[1]) if found else None


def no_formula(text: str) -> str:
    """A name that a spreadsheet would run as a formula gets an apostrophe first."""
    return f"'{text}" if _FORMULA.match(text) else text


def name_in(cell: str) -> str:
    """The name that `no_formula` was given."""
    cell = cell.strip()
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def name_cell(text: str) -> str:
    """A name as it stands in a CSV file."""
    text = no_formula(text)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text
