"""A backup: a zip of a project's folder, whose tables are in one SQLite file whichever database they came from."""

import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from posecore.errors import InputError
from posecore.files import flush, replacing
from posecore.progress import Progress
from posecore.video.stored import read_record
from webapp.store.database import Unreadable, cause
from webapp.store.project import open_database
from webapp.store.sqlite import DATABASE

FOLDERS = ("media", "models", "uploads", "exports")
_PIECE_BYTES = 2**22


@dataclass
class Contents:
    clips: int = 0
    linked: int = 0
    """How many clips' videos lie outside the project, and so outside the backup."""
    faults: list[str] = field(default_factory=list)


def back_up(
    folder: Path, out: Path, progress: Progress, *, database: str | None = None, media: bool = True
) -> Contents:
    """Write the project as it is at one moment, whole or not at all. The project itself is only read."""
    if out.exists():
        raise InputError(f"{out}: it exists already, and a backup replaces nothing")
    with (
        closing(open_database(folder, database)) as store,
        replacing(out) as scratch,
        tempfile.TemporaryDirectory(".part", ".", out.parent) as aside,
    ):
        try:
            store.snapshot(snapshot := Path(aside, DATABASE))
        except (DBAPIError, sqlite3.Error) as error:
            raise InputError(f"{store.name}: it could not be copied to {out.parent} ({cause(error)})") from error
        check_whole(snapshot, store.name)
        # Files come second. A clip's are in place before its row is made, so every row finds them.
        contents, folders = Contents(), [store.folder / "models"]
        for name, clip in _clip_folders(snapshot).items():
            contents.clips += 1
            folders += [store.folder / "media" / name] * media
            try:
                contents.linked += bool(read_record(store.folder / "media" / name)["link"])
            except InputError:
                contents.faults.append(f"{clip}: its files are missing from the project")
        folders += [store.folder / name for name in ("uploads", "exports") if media]
        files = {file.relative_to(store.folder).as_posix(): file for each in folders for file in _files_in(each)}
        scratch.touch(0o600)  # it holds the accounts' password hashes
        lost = _write_zip(scratch, {DATABASE: snapshot} | files, progress)
        contents.faults += [f"{name}: it was removed meanwhile" for name in lost if name.startswith("media/")]
        flush(scratch)
    flush(out.parent)
    return contents


def check_whole(file: Path, name: str) -> None:
    try:
        with closing(sqlite3.connect(file)) as connection:
            verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
    except (sqlite3.Error, UnicodeDecodeError) as error:
        verdict = str(error)
    if verdict != "ok":
        raise Unreadable(f"{name}: its database is damaged ({verdict.splitlines()[-1]})")


def _clip_folders(snapshot: Path) -> dict[str, str]:
    """Clips' names by their folders' names. Plain SQL, as the project may be of an older format."""
    with closing(sqlite3.connect(snapshot)) as connection:
        return dict(connection.execute("SELECT media, name FROM clips WHERE media NOT LIKE '%+%' ORDER BY id"))


def _files_in(folder: Path) -> Iterator[Path]:
    return (file for file in sorted(folder.rglob("[!.]*")) if file.is_file())


def _write_zip(out: Path, files: dict[str, Path], progress: Progress) -> list[str]:
    """Returns the names of the files that a server removed before their turn came."""
    entries, lost, done = {}, [], 0
    for name, file in files.items():
        try:
            entries[name] = zipfile.ZipInfo.from_file(file, name, strict_timestamps=False)
        except FileNotFoundError:
            lost.append(name)
    total = sum(entry.file_size for entry in entries.values())
    # Videos do not shrink, so only the database, which is opened by its name, is packed.
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, entry in entries.items():
            try:
                source = files[name].open("rb")
            except FileNotFoundError:
                lost.append(name)
                continue
            with source, archive.open(name if name == DATABASE else entry, "w", force_zip64=True) as target:
                while piece := source.read(_PIECE_BYTES):
                    progress(done := done + target.write(piece), total)
    return lost
