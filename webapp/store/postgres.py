"""A project's tables on a PostgreSQL server. Its media stay in its folder, where a note names the database."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Update, delete, insert, inspect, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from posecore.errors import InputError
from posecore.files import flush, replacing
from webapp.store.copying import replace_rows
from webapp.store.database import PATIENCE_SECONDS, Database, Served, cause, upgrade
from webapp.store.sqlite import Sqlite
from webapp.store.tables import SettingRow

NOTE = "database.json"
IDENTITY = "identity"
"""The setting that ties the tables to their folder."""

# Advisory locks hold for a whole database, and each of its schemas may be a project.
_WRITE_LOCK, _SERVER_LOCK = (f"{0x706F7300 + number}, hashtext(current_schema())" for number in (1, 2))
_LOCK_NOT_AVAILABLE = "55P03"


def parse_url(text: str | URL) -> URL:
    """No message repeats the text, as a password in it could not be told from the rest."""
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres") or "@" in (url.host or ""):
        raise InputError("--database: give it as postgresql://USER@HOST/NAME; without it, a project uses SQLite")
    password = url.normalized_query.get("password", [url.password])[0]
    return url.set("postgresql", password=password).difference_update_query(["password"])


def without_password(url: URL) -> str:
    return URL.create(
        url.drivername, url.username, None, url.host, url.port, url.database, url.query
    ).render_as_string()


class Postgres(Database):
    def __init__(self, folder: Path, url: str | URL | None) -> None:
        """Without a `url`, the one in the folder's note."""
        if not find_spec("psycopg"):
            raise InputError(f"{folder}: PostgreSQL needs the extra `postgres`: pip install '.[postgres]'")
        self._note = _read_note(folder / NOTE)
        self.url = parse_url(url or self._note["url"])
        self.name = without_password(self.url)
        if not self.url.password and (password := os.environ.get("PGPASSWORD")):  # a cluster's workers need it too
            self.url = self.url.set(password=password)
        timeout = {} if "connect_timeout" in self.url.query else {"connect_timeout": 10}
        options = {"client_encoding": "utf8", "pool_pre_ping": True, "connect_args": timeout}
        super().__init__(folder, self.url.set("postgresql+psycopg"), **options)
        try:
            with self.engine.connect() as connection:
                self.found = self._stored_format(connection)
        except BaseException as error:
            self.close()
            if isinstance(error, DBAPIError):
                raise InputError(f"{self.name}: {cause(error)}") from None
            raise

    def _stored_format(self, connection: Connection) -> str | None:
        tables = set(inspect(connection).get_table_names())
        if not tables:
            return None
        if not tables >= {"alembic_version", "clips", "settings"}:
            raise InputError(f"{self.name}: it holds tables that are not Posemend's; give an empty database")
        if connection.scalar(select(SettingRow.value).filter_by(name=IDENTITY)) != {"id": self._note.get("id")}:
            raise InputError(f"{self.name}: it holds the project of another folder than {self.folder}")
        return str(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())

    def remember(self) -> None:
        """Note the address in the folder, so that later commands need not be told it."""
        note = {"url": self.name, "id": self._note.get("id") or secrets.token_hex(16)}
        if note != self._note:
            with replacing(self.folder / NOTE) as scratch:
                scratch.write_text(json.dumps(note, indent=1))
                flush(scratch)
            self._note = note

    def migrate(self, to: str = "head") -> None:
        self.remember()  # first, so that no crash leaves tables which no folder can claim
        with self.writer.begin() as connection:
            upgrade(connection, to)
            if self.found is None:
                self.sign(connection)

    def load(self, source: Sqlite) -> None:
        """Make the tables of an empty database, with the rows of a file in the newest format."""
        try:
            with source.engine.connect() as rows, self.writer.begin() as connection:
                upgrade(connection, "head")
                replace_rows(rows, connection)
                self.sign(connection)
        except DBAPIError as error:
            raise InputError(f"{self.name}: {cause(error)}") from error

    def sign(self, connection: Connection) -> None:
        connection.execute(delete(SettingRow).filter_by(name=IDENTITY))
        connection.execute(insert(SettingRow).values(name=IDENTITY, value={"id": self._note["id"]}))

    def _configure(self, connection: Any) -> None:
        connection.execute(f"SET lock_timeout = '{PATIENCE_SECONDS}s'")
        if connection.execute("SHOW synchronous_commit").fetchone() == ("off",):
            connection.execute("SET synchronous_commit = on")  # or an edit could be called saved and still be lost
        connection.commit()

    def _begin(self, connection: Connection, writes: bool) -> None:
        if connection.get_execution_options().get("isolation_level") == "AUTOCOMMIT":
            return
        # A writer must see what was committed while it waited, so it cannot fix its view as a reader does.
        connection.exec_driver_sql(
            f"SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
            if writes
            else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        )

    def jot(self, statement: Update) -> int:
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            return connection.execute(statement).rowcount

    @contextmanager
    def without_another_server(self, patience: float = 0) -> Iterator[None]:
        """Also none that serves a copy of the folder."""
        with super().without_another_server(patience), self.engine.connect() as connection:
            connection.detach()  # the lock lasts as long as the connection
            try:
                # PostgreSQL takes a moment to notice that a killed server is gone.
                connection.exec_driver_sql(f"SET lock_timeout = {round(1000 * patience) + 1000}")
                connection.exec_driver_sql(f"SELECT pg_advisory_lock({_SERVER_LOCK})")
            except OperationalError as error:
                if getattr(error.orig, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
                    raise Served(self.folder) from error
                raise
            connection.commit()
            yield

    def snapshot(self, file: Path) -> None:
        with closing(Sqlite(file)) as copy, self.engine.connect() as source, copy.writer.begin() as target:
            upgrade(target, source.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one())
            replace_rows(source, target)


def _read_note(path: Path) -> dict[str, str]:
    try:
        note = json.loads(path.read_bytes())
        return {"url": str(note["url"]), "id": str(note["id"])}
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: it is damaged, so the project's database is not known") from error
