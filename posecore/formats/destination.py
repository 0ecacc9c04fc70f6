"""A folder or a zip that appears whole or not at all."""

import secrets
import shutil
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from posecore.errors import InputError
from posecore.files import replacing

Put = Callable[[str, Iterable[bytes]], None]
"""Adds a file, from its relative name and its contents in pieces."""
_SMALL = (".jpg", ".txt")


@contextmanager
def destination(out: Path) -> Iterator[Put]:
    """A zip if `out` ends in .zip, else a new folder."""
    with _zip(out) if out.suffix.lower() == ".zip" else _folder(out) as put:
        yield put


@contextmanager
def _zip(out: Path) -> Iterator[Put]:
    with replacing(out) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def put(name: str, pieces: Iterable[bytes]) -> None:
            is_small = name.endswith(_SMALL)
            stored = zipfile.ZipInfo(name, time.localtime()[:6])
            stored.external_attr = 0o100644 << 16
            with archive.open(
                stored if is_small or name.endswith(".mp4") else name, "w", force_zip64=not is_small
            ) as file:
                file.writelines(pieces)

        yield put


@contextmanager
def _folder(out: Path) -> Iterator[Put]:
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out}: it exists already; name a new folder, or a .zip")
    out = out.resolve()
    draft = out.with_name(f".{secrets.token_hex(8)}.part")
    made: set[str] = set()

    def put(name: str, pieces: Iterable[bytes]) -> None:
        if (folder := name.rpartition("/")[0]) not in made:
            (draft / folder).mkdir(parents=True, exist_ok=True)
            made.add(folder)
        with open(f"{draft}/{name}", "xb") as file:  # noqa: PTH123 (a Path for each of 100,000 files takes a second)
            file.writelines(pieces)

    try:
        yield put
        if out.exists():
            out.rmdir()
        draft.rename(out)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
