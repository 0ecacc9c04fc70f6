"""The default database: one file in the project's folder."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, Connection, Update

from posecore.errors import InputError
from webapp.store.database import PATIENCE_SECONDS, Database, Unreadable

DATABASE = "posemend.sqlite"
_DAMAGE = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR)
_KEPT_LOG_BYTES = 2**26


class Sqlite(Database):
    def __init__(self, file: Path) -> None:
        self.file, self.name = file, str(file)
        self.writable = all(os.access(path, os.W_OK) for path in (file.parent, file) if path.exists())
        super().__init__(file.parent, URL.create("sqlite", database=str(file)), creator=self._connect)
        self.found = self._stored_format() if file.exists() else None

    def _connect(self, *, looking: bool = False) -> sqlite3.Connection:
        mode = "mode=rwc" if self.writable else "immutable=1"
        if (looking or not self.writable) and Path(f"{self.file}-wal").exists():
            mode = "mode=ro"  # closing the last writable connection would fold a log that a crash left into the file
        address = f"{self.file.as_uri()}?{mode}"
        return sqlite3.connect(address, PATIENCE_SECONDS, isolation_level=None, check_same_thread=False, uri=True)

    def _stored_format(self) -> str | None:
        try:
            with closing(self._connect(looking=True)) as connection:
                if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                    return None
                return str(connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0])
        except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's message may quote the damaged bytes
            if isinstance(error, UnicodeDecodeError) or error.sqlite_errorcode & 0xFF in _DAMAGE:
                raise Unreadable(f"{self.file}: it cannot be opened as a Posemend project ({error})") from error
            raise InputError(f"{self.file}: it cannot be opened ({error}); is its disk full or read-only?") from error

    def _configure(self, connection: sqlite3.Connection) -> None:
        if self.writable:
            connection.execute("PRAGMA journal_mode = WAL")
        for pragma in ("synchronous = FULL", "foreign_keys = ON", f"journal_size_limit = {_KEPT_LOG_BYTES}"):
            connection.execute(f"PRAGMA {pragma}")

    def _begin(self, connection: Connection, writes: bool) -> None:
        # A writer takes the lock first: one that had read before asking for it could not wait for its turn.
        if not connection.get_execution_options().get("jotting"):
            connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    def jot(self, statement: Update) -> int:
        with self.engine.connect().execution_options(jotting=True) as connection:
            connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
            try:
                return connection.execute(statement).rowcount
            finally:
                connection.exec_driver_sql("PRAGMA synchronous = FULL")

    def snapshot(self, file: Path) -> None:
        with closing(self._connect()) as source, closing(sqlite3.connect(file)) as target:
            target.execute("PRAGMA journal_mode = OFF")
            source.backup(target)
