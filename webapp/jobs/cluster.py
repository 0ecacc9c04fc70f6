"""A Dask cluster. Its machines must have Posemend installed, and see the same files under the same paths."""

import secrets
import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from posecore.errors import InputError
from webapp.failures import explain

if TYPE_CHECKING:
    from distributed import Future

_CONNECT_SECONDS, _LOOK_SECONDS = 10, 1


class Cluster:
    """When a worker dies, Dask gives its task to another. So a task must be safe to run twice."""

    def __init__(self, address: str, news: threading.Event | None = None) -> None:
        """`news` is set whenever a task is over."""
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError("--scheduler needs the extra `cluster`: pip install '.[cluster]'") from error
        self.address, self._news = address, news or threading.Event()
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except OSError as error:
            raise InputError(f"{address}: no Dask scheduler answers there") from error
        except (ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"{address}: give the scheduler as tcp://HOST:PORT ({error})") from error

    def threads(self) -> int:
        """How many tasks it can run at once. More are not sent, since Dask blames a crash on all a worker holds."""
        try:
            if self._client.status == "running":
                return sum(self._client.nthreads().values())
        except OSError:
            pass
        raise InputError(f"{self.address}: the Dask scheduler is gone")

    def submit(self, name: str, task: Callable[[], Any]) -> "Future":
        future = self._client.submit(partial(task), key=f"{name}-{secrets.token_hex(16)}")
        future.add_done_callback(lambda _: self._news.set())
        return future

    def await_news(self) -> None:
        """Wait until a task is over, or until it is time to see whether workers have joined."""
        self._news.wait(_LOOK_SECONDS)
        self._news.clear()

    def close(self) -> None:
        self._client.close()


def failure_of(future: "Future") -> str | None:
    """Why a task that is over did not end well. A task tells of its own failure by returning a message."""
    from distributed import KilledWorker

    try:
        message: str | None = future.result()
    except KilledWorker:
        return "Every worker that took it stopped unexpectedly, perhaps for lack of memory"
    except Exception as error:
        return explain(error)
    return message
