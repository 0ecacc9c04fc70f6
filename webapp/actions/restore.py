"""Making a project of a backup, or taking one back to it."""

import shutil
import tempfile
import time
import zipfile
import zlib
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from sqlalchemy import select, true

from posecore.errors import InputError
from posecore.files import flush
from posecore.progress import Progress
from webapp.actions.backup import FOLDERS, check_whole
from webapp.store import jobs
from webapp.store.database import Unreadable, without_a_server
from webapp.store.postgres import NOTE, Postgres
from webapp.store.project import FORMAT, Project, is_project
from webapp.store.rewinding import rewind
from webapp.store.sqlite import DATABASE, Sqlite
from webapp.store.tables import ClipRow

_SQLITE_MAGIC = b"SQLite format 3\0"


@dataclass(frozen=True)
class Restored:
    clips: int
    without_files: int
    replaced: Path | None
    """Where the database that was there before is kept."""


def restore(
    backup: Path, folder: Path, progress: Progress, *, database: str | None = None, replace: bool = False
) -> Restored:
    """`backup` is a zip of `back_up`, or a database from `backups/`. It is checked before `folder` is touched."""
    folder = folder.resolve()
    if (used := folder.exists() and any(folder.iterdir())) and not replace:
        raise InputError(f"{folder}: it is not empty; name a new folder, or give --replace to take a project back")
    if used and not (is_project(folder) or (folder / "media").exists()):
        raise InputError(f"{folder}: this is not a Posemend project, so there is nothing to replace")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".part", ".", folder if folder.exists() else folder.parent) as scratch:
        draft = Path(scratch, "project")
        draft.mkdir()
        _unpack(backup, draft, progress)
        _check(draft / DATABASE, backup)
        with Project(draft) as source, source.write() as session:  # which brings it to this version's format
            jobs.requeue(session, true())
            media = {source.media(name).name for name in session.scalars(select(ClipRow.media))}
        replaced = None
        if used:
            replaced = _replace(draft, folder, database)
        elif database:
            _load(draft, folder, database)
        else:
            _move_files(draft, folder)
            (draft / DATABASE).rename(folder / DATABASE)
            flush(folder)
    return Restored(len(media), sum(not (folder / "media" / name).exists() for name in media), replaced)


def _unpack(backup: Path, draft: Path, progress: Progress) -> None:
    with backup.open("rb") as file:
        if file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC:
            try:
                with closing(Sqlite(backup.resolve())) as source:  # and not the file alone, which may have a log
                    source.snapshot(draft / DATABASE)
            except Unreadable as error:
                raise InputError(f"{backup}: it is damaged, or not a backup of a Posemend project") from error
            return
    try:
        with zipfile.ZipFile(backup) as archive:
            if DATABASE not in archive.namelist():
                raise InputError(f"{backup}: it is not a backup of a Posemend project (it has no {DATABASE})")
            entries = [entry for entry in archive.infolist() if _belongs(entry.filename)]
            done, total = 0, sum(entry.file_size for entry in entries)
            if total > (free := shutil.disk_usage(draft).free):
                raise InputError(f"{backup}: it needs {total / 1e6:,.0f} MB, and {free / 1e6:,.0f} MB are free")
            for entry in entries:
                flush(Path(archive.extract(entry, draft)))
                progress(done := done + entry.file_size, total)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, UnicodeError) as error:
        raise InputError(f"{backup}: it is damaged, or not a backup of a Posemend project ({error})") from error


def _belongs(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return name == DATABASE or (len(parts) > 1 and parts[0] in FOLDERS and ".." not in parts)


def _check(file: Path, backup: Path) -> None:
    check_whole(file, str(backup))
    found = None
    with suppress(Unreadable), closing(Sqlite(file)) as database:
        found = database.found
    if found is None:
        raise InputError(f"{backup}: it is not a backup of a Posemend project")
    if found > FORMAT:
        raise InputError(f"{backup}: a newer version of Posemend made this backup; upgrade to restore it")


def _move_files(draft: Path, folder: Path) -> None:
    """Add what the folder lacks. Names are never given twice, so what it has of the same name is the same."""
    folder.mkdir(exist_ok=True)
    for name in FOLDERS:
        for entry in draft.glob(f"{name}/*"):
            (folder / name).mkdir(exist_ok=True)
            if not (target := folder / name / entry.name).exists():
                entry.rename(target)
            elif entry.is_dir():
                for part in entry.iterdir():
                    if not (target / part.name).exists():
                        part.rename(target / part.name)
            else:
                entry.replace(target)  # but for an export, whose number another project may have used
        if (folder / name).exists():
            flush(folder / name)


def _load(draft: Path, folder: Path, database: str | None) -> None:
    """Make the tables in an empty PostgreSQL database."""
    with closing(Postgres(folder, database)) as store, closing(Sqlite(draft / DATABASE)) as source:
        store.remember()
        _move_files(draft, folder)
        store.load(source)


def _replace(draft: Path, folder: Path, database: str | None) -> Path | None:
    kept = f"before-restore-{time.strftime('%Y%m%d-%H%M%S')}"
    while (folder / "backups" / f"{kept}.sqlite").exists():
        kept += "+"
    try:
        with Project(folder, database=database) as project:
            if isinstance(project.store, Sqlite):
                check_whole(project.database, str(folder))
            _move_files(draft, folder)
            with Project(draft) as source:
                return rewind(project, source, kept)
    except Unreadable:
        with without_a_server(folder):
            if (folder / NOTE).exists():
                _load(draft, folder, database)
                return None
            damaged = _set_aside(folder, kept)
            _move_files(draft, folder)
            (draft / DATABASE).rename(folder / DATABASE)
            flush(folder)
            return damaged


def _set_aside(folder: Path, name: str) -> Path | None:
    """A damaged database is kept as it is, as a specialist may still get rows out of it."""
    kept = folder / "backups" / f"{name}.sqlite"
    kept.parent.mkdir(exist_ok=True)
    for ending in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            (folder / f"{DATABASE}{ending}").rename(f"{kept}{ending}")
    return kept if kept.exists() else None
