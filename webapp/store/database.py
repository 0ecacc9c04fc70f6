"""What a project needs of its database, whichever kind that is."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import URL, Connection, Update, create_engine, event
from sqlalchemy.exc import DBAPIError

from posecore.errors import InputError
from webapp.assets import asset_folder

PATIENCE_SECONDS = 30
"""How long a writer waits for its turn."""
JSON_OPTIONS = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
_KEPT_CONNECTIONS = 16


class Unreadable(InputError):
    """The project's database is damaged, or gone."""


class Served(InputError):
    def __init__(self, folder: Path) -> None:
        super().__init__(f"{folder}: another Posemend server has this project open")


class Database(ABC):
    """Readers see one state and make nobody wait. Writers go one at a time, in all processes together."""

    name: str
    """What messages call it. It holds no password."""
    found: str | None
    """The migration that it was at when it was opened, or None if it held nothing yet."""

    def __init__(self, folder: Path, url: URL, **options: Any) -> None:
        self.folder = folder
        self.engine = create_engine(
            url,
            pool_size=_KEPT_CONNECTIONS,
            max_overflow=-1,
            pool_use_lifo=True,
            hide_parameters=True,
            json_serializer=lambda value: orjson.dumps(value, option=JSON_OPTIONS).decode(),
            json_deserializer=orjson.loads,
            **options,
        )
        self.writer = self.engine.execution_options(writes=True)
        event.listen(self.engine, "connect", lambda connection, _: self._configure(connection))
        event.listen(self.engine, "begin", lambda on: self._begin(on, bool(on.get_execution_options().get("writes"))))

    @abstractmethod
    def _configure(self, connection: Any) -> None:
        """Set up one of the driver's connections."""

    @abstractmethod
    def _begin(self, connection: Connection, writes: bool) -> None: ...

    @abstractmethod
    def jot(self, statement: Update) -> int:
        """Change rows in one step, which a power cut may lose. Returns how many there were.

        No Python runs while it holds a lock, so a worker of low priority that is kept waiting keeps nobody else.
        """

    @abstractmethod
    def snapshot(self, file: Path) -> None:
        """Write one state of all tables to a new SQLite file, while others go on writing."""

    def migrate(self, to: str = "head") -> None:
        """In one transaction, so that a crash leaves the older format whole."""
        with self.writer.begin() as connection:
            upgrade(connection, to)

    def without_another_server(self, patience: float = 0) -> AbstractContextManager[None]:
        return without_a_server(self.folder, patience)

    def close(self) -> None:
        self.engine.dispose()


@contextmanager
def without_a_server(folder: Path, patience: float = 0) -> Iterator[None]:
    """Keep every other server out. SQLite's file lock works on every system, and goes with the process."""
    try:
        lock = sqlite3.connect(folder / "server.lock", timeout=patience)
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise Served(folder) from error
        raise InputError(f"{folder}: it cannot be written to ({error})") from error
    with closing(lock):
        yield


def upgrade(connection: Connection, to: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(asset_folder("migrations")).replace("%", "%%"))
    command.upgrade(config, to)


def holds_clips(folder: Path) -> bool:
    """Whether clips were ever added, so that an empty database is a loss and not a new project."""
    return any(folder.glob("media/*/clip.json"))


def cause(error: DBAPIError | sqlite3.Error) -> str:
    """The driver's own words, without the statement that failed."""
    return str(getattr(error, "orig", error)).strip().partition("\n")[0]
