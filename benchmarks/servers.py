"""The real processes that benchmarks and tests start, all on loopback: Posemend, PostgreSQL and Dask."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self, TypeVar

import orjson
import psutil

PATIENCE_SECONDS = 400
"""Long enough to compile every kernel on a slow machine. Nothing waits this long unless it fails."""
POSEMEND = [sys.executable, "-m", "webapp"]

Value = TypeVar("Value")


def eventually(read: Callable[[], Value], seconds: float = PATIENCE_SECONDS) -> Value:
    """The first true value that `read()` gives."""
    deadline = time.monotonic() + seconds
    while not (value := read()):
        assert time.monotonic() < deadline, "it did not come about"
        time.sleep(0.1)
    return value


def kill_with_children(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for process in [parent := psutil.Process(pid), *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status


class Caller:
    """One kept-alive connection to the API, for one thread."""

    def __init__(self, port: int, token: str | None = None) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def call(self, path: str, body: dict[str, Any] | bytes | None = None, method: str | None = None) -> Any:
        """GET, or POST a dict, or PUT bytes. Returns JSON parsed, and anything else as bytes."""
        method = method or ("GET" if body is None else "PUT" if isinstance(body, bytes) else "POST")
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        data = orjson.dumps(body) if isinstance(body, dict) else body
        self._connection.request(method, f"/api{path}", data, self._headers | {"Content-Type": kind})
        response = self._connection.getresponse()
        answer: Any = response.read()
        if "json" in response.getheader("Content-Type", ""):
            answer = orjson.loads(answer)
        if response.status >= 400:
            raise Refusal(response.status, answer["message"] if isinstance(answer, dict) else answer)
        return answer

    def upload(self, name: str, contents: bytes) -> str:
        upload = str(self.call("/uploads", {})["upload"])
        self.call(f"/uploads/{upload}?name={name}", contents)
        return upload

    def close(self) -> None:
        self._connection.close()


class Server:
    """`posemend serve` with its real workers. `through` is a command that runs it."""

    def __init__(self, folder: Path, *options: str, port: int = 0, through: Sequence[str] = ()) -> None:
        command = [*through, *POSEMEND, "serve", str(folder), "--port", str(port), "--no-browser", *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        found = re.search(r"http://[^/]+:(\d+)", self.process.stdout.readline() if self.process.stdout else "")
        assert found, "the server did not start"
        self.address, self.port = found[0], int(found[1])

    def call(self, path: str, body: dict[str, Any] | bytes | None = None, method: str | None = None) -> Any:
        with closing(Caller(self.port)) as caller:
            return caller.call(path, body, method)

    def upload(self, name: str, contents: bytes) -> str:
        with closing(Caller(self.port)) as caller:
            return caller.upload(name, contents)

    def job(self, job: dict[str, Any], *statuses: str) -> dict[str, Any]:
        """The job, once it has one of those statuses."""
        return eventually(lambda: now if (now := self.call(f"/jobs/{job['id']}"))["status"] in statuses else {})

    def workers(self, lane: str) -> list[psutil.Process]:
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                found += [child] * (lane in child.cmdline())
        return found

    def megabytes(self) -> float:
        """What it holds now, with all its workers."""
        total = 0
        for process in [parent := psutil.Process(self.process.pid), *parent.children()]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total / 1e6

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.terminate()
        self.process.communicate()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Postgres:
    """A server of its own, in a scratch folder, that asks for a password."""

    def __init__(self) -> None:
        self.password, self.port = secrets.token_hex(8), _free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="posemend-postgres-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        (self._folder / "password").write_text(self.password)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "posemend", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8", "--no-sync")
        self.start()

    @staticmethod
    def programs() -> Path | None:
        """Debian keeps them off the PATH."""
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        return Path(found).resolve().parent if found else None

    def _run(self, program: str, *arguments: str) -> None:
        command = [f"{self.programs()}/{program}", "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k ''")

    def stop(self) -> None:
        """As in a crash: without writing anything out."""
        self._run("pg_ctl", "stop", "-m", "immediate")

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self._folder)

    def url(self, name: str) -> str:
        return f"postgresql://posemend:{self.password}@127.0.0.1:{self.port}/{name}"

    def new_database(self, like: str = "template1") -> str:
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := f'p{secrets.token_hex(8)}')} TEMPLATE {like}")
        return self.url(name)


class Dask:
    """`dask scheduler`, and the `dask worker`s that are added, each with one thread."""

    def __init__(self) -> None:
        self.address = f"tcp://127.0.0.1:{_free_port()}"
        self._folder = tempfile.TemporaryDirectory()
        self._processes: list[subprocess.Popen[bytes]] = []
        self.start_scheduler()

    def _start(self, *arguments: str, core: int | None = None) -> subprocess.Popen[bytes]:
        pinned = [] if core is None else ["taskset", "-c", str(core)]
        private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self._processes.append(
            subprocess.Popen(
                [*pinned, sys.executable, "-m", "dask", *arguments, *private],
                cwd=self._folder.name,
                env=os.environ | {"DASK_LOGGING__DISTRIBUTED": "error"},
            )
        )
        return self._processes[-1]

    def start_scheduler(self) -> None:
        self.scheduler = self._start("scheduler", "--port", self.address.rpartition(":")[2])

    def add_worker(self, core: int | None = None) -> subprocess.Popen[bytes]:
        return self._start("worker", self.address, "--nthreads", "1", "--no-nanny", core=core)

    @contextmanager
    def client(self) -> Iterator[Any]:
        from distributed import Client

        with Client(self.address, timeout=PATIENCE_SECONDS, set_as_default=False) as client:
            yield client

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()
        self._folder.cleanup()
