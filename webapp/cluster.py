"""A Dask cluster. Its machines must have Posemend installed, and see the same files under the same paths."""

import secrets
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from posecore.errors import InputError
from webapp.failures import explain

if TYPE_CHECKING:
    from distributed import Future

_CONNECT_SECONDS = 10


class Cluster:
    """When a worker dies, Dask gives its task to another. So a task must be safe to run twice."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError("--scheduler needs the extra `cluster`: pip install '.[cluster]'") from error
        self.address = address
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
        return self._client.submit(task, key=f"{name}-{secrets.token_hex(16)}")

    def close(self) -> None:
        self._client.close()


def failure_of(future: "Future") -> str | None:
    """Why a task that is over did not end well. A task tells of its own failure by returning a message."""
    from distributed import KilledWorker

    if future.status == "cancelled":
        return "The Dask scheduler dropped it"
    try:
        message: str | None = future.result()
    except KilledWorker:
        return "Every worker that took it stopped unexpectedly, perhaps for lack of memory"
    except Exception as error:
        return explain(error)
    return message
