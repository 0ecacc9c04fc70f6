"""Reading a zip in place. Nothing is written to disk under a name that the archive chose."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from posecore.errors import InputError

MAX_FILES = 2_000_000
_SHORTEST_ENTRY, _LONGEST_LISTING = 46, 512 * 2**20
_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, OSError)


def is_hidden(file: str) -> bool:
    """Hidden files, and the resource forks that macOS puts in a zip."""
    return any(part == "__MACOSX" or (part.startswith(".") and part != ".") for part in file.split("/"))


def _check_listing(path: Path, name: str) -> None:
    """Opening a zip takes half a kilobyte of memory for each entry, so they are counted first.

    The count that a zip states can be false, and `zipfile` goes by the listing's length instead.
    """
    with path.open("rb") as file:
        end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
        length = end[zipfile._ECD_SIZE] if end else 0  # type: ignore[attr-defined]
        if not _SHORTEST_ENTRY * MAX_FILES < length <= file.seek(0, os.SEEK_END):
            return
        file.seek(-length, os.SEEK_END)
        pieces = iter(lambda: file.read(2**20), b"")
        if length > _LONGEST_LISTING or sum(piece.count(b"PK\1\2") for piece in pieces) > MAX_FILES:
            raise InputError(f"{name}: the zip lists more than the limit of {MAX_FILES:,} files or 512 MiB of names")


class Archive:
    files: list[str]
    """With forward slashes."""

    def __init__(self, path: Path, name: str) -> None:
        self._name = name
        try:
            _check_listing(path, name)
            self._zip = zipfile.ZipFile(path)
        except _ERRORS as error:
            raise InputError(f"{name}: the zip is truncated or damaged") from error
        members = self._zip.infolist()
        if sum(info.compress_size for info in members) > path.stat().st_size:
            self.close()
            raise InputError(f"{name}: the zip is damaged (its entries overlap)")
        self.files = [info.filename.replace("\\", "/") for info in members]
        self._members = dict(zip(self.files, members, strict=True))

    def size(self, file: str) -> int:
        """Unpacked. No more than this is ever read."""
        return self._members[file].file_size

    @contextmanager
    def open(self, file: str) -> Iterator[IO[bytes]]:
        info = self._members[file]
        if info.flag_bits & 1:
            raise InputError(f"{self._name}: the zip needs a password; zip the files without one")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without a bound
            raise InputError(f"{self._name}: the zip's compression is not supported; use the standard one, Deflate")
        try:
            with self._zip.open(info) as member:
                yield member
        except _ERRORS as error:
            raise InputError(f"{self._name}: {file!r}: its entry in the zip is damaged") from error

    def read(self, file: str) -> bytes:
        with self.open(file) as member:
            return member.read(self.size(file))

    def close(self) -> None:
        self._zip.close()
