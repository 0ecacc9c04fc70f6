"""A project: a folder with one SQLite file and its media."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

import orjson
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.orm import Session

from posecore.errors import InputError
from posecore.files import replacing
from webapp.assets import asset_folder

DATABASE = "posemend.sqlite"
FORMAT = "0003"
"""The newest migration. Knowing it here spares loading Alembic at every start."""


class Project:
    """An open project. Nothing in it names its own place, so the folder can be moved."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder.resolve()
        self.database = self.folder / DATABASE
        if not self.database.exists():
            if not create:
                raise InputError(f"{folder}: this is not a Posemend project (it has no {DATABASE})")
            self.folder.mkdir(parents=True, exist_ok=True)
        found = _stored_format(self.database)
        if found is not None and found > FORMAT:
            raise InputError(f"{folder}: a newer version of Posemend saved this project; upgrade to open it")
        self.engine = create_engine(
            URL.create("sqlite", database=str(self.database)),
            connect_args={"timeout": 30},
            max_overflow=-1,
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
        )
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)
        self._writer = self.engine.execution_options(writes=True)
        # Threads queue here, which is quicker and fairer than SQLite's sleep-and-retry.
        self._turn = threading.Lock()
        if found != FORMAT:
            self._migrate(found)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A session that sees one consistent state, and makes no writer wait."""
        with Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that is on disk when the block ends. Keep it short: it is the only one."""
        with self._turn, Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    def media(self, name: str) -> Path:
        return self.folder / "media" / name.partition("+")[0]  # a blind pass shares its clip's folder

    def upload(self, name: str) -> Path:
        return self.folder / "uploads" / name

    def export(self, job_id: int) -> Path:
        return self.folder / "exports" / f"{job_id}.zip"

    def _migrate(self, found: str | None) -> None:
        from alembic import command
        from alembic.config import Config

        if found is not None:
            backup = self.folder / "backups" / f"format-{found}.sqlite"
            with (
                replacing(backup) as scratch,
                closing(sqlite3.connect(self.database)) as source,
                closing(sqlite3.connect(scratch)) as target,
            ):
                source.backup(target)
        config = Config()
        config.set_main_option("script_location", str(asset_folder("migrations")).replace("%", "%%"))
        with self._writer.begin() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def _stored_format(database: Path) -> str | None:
    """The migration that the file is at, or None if it holds nothing yet."""
    try:
        with closing(sqlite3.connect(database, timeout=30)) as connection:
            if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                return None
            return str(connection.execute("SELECT version_num FROM alembic_version").fetchone()[0])
    except sqlite3.Error as error:
        raise InputError(f"{database}: it cannot be opened as a Posemend project ({error})") from error


def _configure(connection: sqlite3.Connection, _record: Any) -> None:
    connection.isolation_level = None  # `_begin` starts transactions; sqlite3 would not for reads or migrations
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    # A writer takes the lock first: one that had read before asking for it could not wait for its turn.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")
