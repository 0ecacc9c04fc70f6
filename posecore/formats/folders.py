"""A folder and a zip, read alike."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO

from posecore.archive import MAX_FILES, Archive, is_hidden
from posecore.errors import InputError
from posecore.formats.text import MAX_BYTES, check_bytes
from posecore.progress import Progress

LABEL_SUFFIXES = (".json", ".xml", ".csv", ".tsv", ".slp", ".npz")
MAX_DEPTH = 20
SMALL_BYTES = 2**20
"""The limit for a file of settings, or of one picture's poses."""


def suffix_of(file: str) -> str:
    return "." + file.rpartition(".")[2].lower()


def reporting(files: list[str], progress: Progress) -> Iterator[str]:
    """Small files, of which every hundredth is reported."""
    for done, file in enumerate(files):
        if done % 100 == 0:
            progress(done, len(files))
        yield file


class Folder:
    files: list[str]
    """Relative paths with forward slashes, in order, but for hidden ones."""

    def __init__(self, root: Path, deep: bool = True) -> None:
        self._root = root
        self.name = root.resolve().name
        self.files = []
        waiting = [""]
        while waiting:
            with os.scandir(root / (inside := waiting.pop())) as entries:
                for entry in entries:
                    if is_hidden(entry.name):
                        continue
                    if entry.is_file():
                        self.files.append(inside + entry.name)
                    elif deep and entry.is_dir() and not _leads_back(entry):
                        waiting.append(f"{inside}{entry.name}/")
            self._check(inside.count("/"))
        self.files.sort()

    def _check(self, depth: int) -> None:
        if len(self.files) > MAX_FILES or depth > MAX_DEPTH:
            raise InputError(f"it is over the limit of {MAX_FILES:,} files in folders {MAX_DEPTH} deep")

    def open(self, file: str) -> AbstractContextManager[IO[bytes]]:
        return open(f"{self._root}/{file}", "rb")  # noqa: PTH123 (a Path for each of 100,000 files takes a second)

    def read(self, file: str, limit: int = SMALL_BYTES) -> bytes:
        with self.open(file) as opened:
            content = opened.read(2**16)
            if len(content) == 2**16:
                content += opened.read(limit)
        if content:
            check_bytes(len(content), limit)
        return content

    @contextmanager
    def on_disk(self, file: str) -> Iterator[Path]:
        yield self._root / file

    def having(self, *suffixes: str) -> list[str]:
        return sorted(file for suffix in suffixes for file in self._by_suffix.get(suffix, ()))

    def __contains__(self, file: str) -> bool:
        return file in self._by_suffix.get(suffix_of(file), ())

    @cached_property
    def _by_suffix(self) -> dict[str, set[str]]:
        """Readers ask for each of thousands of files, which must not go through the whole list."""
        found = defaultdict(set)
        for file in self.files:
            found[suffix_of(file)].add(file)
        return found

    def pictures(self) -> list[str]:
        from posecore.video.images import IMAGE_SUFFIXES  # the video package is slow to import

        return self.having(*IMAGE_SUFFIXES)

    def picture_size(self, file: str) -> tuple[int, int] | None:
        from posecore.video.images import picture_size

        with self.open(file) as opened:
            return picture_size(opened)


def _leads_back(entry: os.DirEntry[str]) -> bool:
    """Data sets often link to their pictures, so links are followed, but not round in a circle."""
    return entry.is_symlink() and Path(entry.path).parent.resolve().is_relative_to(Path(entry.path).resolve())


class Zipped(Folder):
    def __init__(self, archive: Archive, name: str) -> None:
        self._archive, self.name = archive, name
        self.files = sorted({file for file in archive.files if not is_hidden(file) and not file.endswith("/")})
        self._check(max((file.count("/") for file in self.files), default=0))
        if sum(map(archive.size, self.having(*LABEL_SUFFIXES, ".txt", ".yaml", ".yml"))) > MAX_BYTES:
            raise InputError(f"its label files unpack to over the limit of {MAX_BYTES // 2**20} MiB")

    def open(self, file: str) -> AbstractContextManager[IO[bytes]]:
        return self._archive.open(file)

    @contextmanager
    def on_disk(self, file: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as scratch:
            with (path := Path(scratch, "labels")).open("wb") as copy, self.open(file) as member:
                shutil.copyfileobj(member, copy)
            yield path
