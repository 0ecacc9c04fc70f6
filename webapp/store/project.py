"""A project: a folder with its media and, unless that is on a PostgreSQL server, its database."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Self

from sqlalchemy import URL, event
from sqlalchemy.exc import DataError, DBAPIError
from sqlalchemy.orm import Session

from posecore.errors import InputError
from posecore.files import flush, replacing
from webapp.store.database import Database, Served, Unreadable, cause, holds_clips
from webapp.store.postgres import NOTE, Postgres
from webapp.store.sqlite import DATABASE, Sqlite

FORMAT = "0004"
"""The newest migration. Knowing it here spares loading Alembic at every start."""
_UPGRADE_PATIENCE = 2
_LONGEST_GAP = 0.03


class _Writing(Session):
    """A session forgets a row that nothing refers to, and an edit would load its person seven times."""


@event.listens_for(_Writing, "loaded_as_persistent")
def _hold(session: Session, row: object) -> None:
    session.info.setdefault("loaded", []).append(row)


class Project:
    """An open project. Nothing in it names its own place, so the folder can be moved."""

    def __init__(self, folder: Path, *, create: bool = False, database: str | URL | None = None) -> None:
        """With `create` it is made if need be, and must be writable. `database` is the URL of a PostgreSQL one."""
        self.store = open_database(folder, database, create=create)
        self.folder, self.engine = self.store.folder, self.store.engine
        self.database = self.folder / DATABASE
        self._guard: Callable[[Session], None] = lambda session: None
        # Threads queue here, which is quicker and fairer than SQLite's sleep-and-retry.
        self._turn, self._last = threading.Lock(), threading.local()
        try:
            if self.store.found != FORMAT:
                self._migrate()
            elif create and isinstance(self.store, Postgres):
                self.store.remember()
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.close()
        if isinstance(error, DBAPIError | sqlite3.Error):
            raise InputError(f"{self.store.name}: {cause(error)}") from error

    def close(self) -> None:
        self.store.close()

    @property
    def url(self) -> URL | None:
        """What another process must give as `database`. Its `str` and `repr` hide the password."""
        return self.store.url if isinstance(self.store, Postgres) else None

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A session that sees one consistent state, and makes no writer wait."""
        with _refusing_bad_values(), Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that is on disk when the block ends. Keep it short: it is the only one."""
        with (
            self._turn,
            _refusing_bad_values(),
            _Writing(self.store.writer, expire_on_commit=False) as session,
            session.begin(),
        ):
            began = time.monotonic()
            self._guard(session)
            yield session
        self._last.seconds = time.monotonic() - began

    def guarded(self, guard: Callable[[Session], None]) -> Self:
        """The same project, but each write begins with `guard`, which raises to refuse it."""
        twin = copy(self)
        twin._guard = guard
        return twin

    def give_way(self) -> None:
        """Call between the turns of a long write. A writer in another process must find the lock free."""
        # SQLite's writers sleep between their tries, for about as long as they have waited.
        time.sleep(min(getattr(self._last, "seconds", _LONGEST_GAP) + 0.002, _LONGEST_GAP))

    def media(self, name: str) -> Path:
        return self._entry("media", name.partition("+")[0])  # a blind pass shares its clip's folder

    def upload(self, name: str) -> Path:
        return self._entry("uploads", name)

    def uploaded_files(self, name: str) -> list[Path]:
        """Those that have arrived whole."""
        return sorted(self.upload(name).glob("[!.]*"))

    def _entry(self, folder: str, name: str) -> Path:
        """The name comes from the database, which may be a stranger's, and what it leads to may get deleted."""
        if name in ("", "..") or Path(name).name != name:
            raise InputError(f"{self.folder}: its database names {name!r}, which lies outside {folder}/")
        return self.folder / folder / name

    def export(self, job_id: int) -> Path:
        return self.folder / "exports" / f"{job_id}.zip"

    def keep_copy(self, name: str) -> Path:
        """Put the database, as it is now, into `backups/`."""
        with replacing(kept := self.folder / "backups" / f"{name}.sqlite") as scratch:
            self.store.snapshot(scratch)
            flush(scratch)
        flush(kept.parent)
        return kept

    def _migrate(self) -> None:
        if (found := self.store.found) is None:
            self.store.migrate()
            return
        try:
            with self.store.without_another_server(_UPGRADE_PATIENCE):
                # Another command may have done it while this one waited, and its backup must not be replaced.
                with self.engine.connect() as connection:
                    if connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() != found:
                        return
                for leftover in self.folder.glob("backups/.*.part*"):
                    leftover.unlink()
                self.keep_copy(f"format-{found}")
                self.store.migrate()
        except Served as error:
            raise InputError(f"{error}; stop it, so that the project can be brought to this version's format") from None


def is_project(folder: Path) -> bool:
    return (folder / DATABASE).exists() or (folder / NOTE).exists()


def open_database(folder: Path, url: str | URL | None, *, create: bool = False) -> Database:
    """The project's database, in the format that it has. One that is refused is left untouched."""
    place = folder.resolve()
    in_file = (place / DATABASE).exists()
    if not is_project(place):
        if holds_clips(place):
            raise Unreadable(f"{folder}: it has clips, but its {DATABASE} is gone; put it back, or restore a backup")
        if not create:
            raise InputError(f"{folder}: this is not a Posemend project (it has no {DATABASE})")
    if in_file and url:
        raise InputError(f"{folder}: this project is on SQLite; to move it, back it up and restore it with --database")
    if create and any(path.exists() and not os.access(path, os.W_OK) for path in (place, place / DATABASE)):
        raise InputError(f"{folder}: it is read-only; make it writable, or work on a copy")
    database = Postgres(place, url) if url or (is_project(place) and not in_file) else Sqlite(place / DATABASE)
    if database.found is None and holds_clips(place):
        database.close()
        raise Unreadable(f"{folder}: it has clips, but its database {database.name} is empty; restore a backup")
    if database.found is not None and database.found > FORMAT:
        database.close()
        raise InputError(f"{folder}: a newer version of Posemend saved this project; upgrade to open it")
    place.mkdir(parents=True, exist_ok=True)
    return database


@contextmanager
def _refusing_bad_values() -> Iterator[None]:
    """PostgreSQL takes less than SQLite does: no NUL in a text, and no integer over 32 bits."""
    try:
        yield
    except DataError as error:
        raise InputError(f"The database cannot hold that value ({cause(error)})") from error
