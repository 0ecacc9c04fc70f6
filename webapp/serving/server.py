"""Serving a project."""

import errno
import logging
import shutil
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from posecore.errors import InputError
from webapp.app import create_app
from webapp.context import Services
from webapp.jobs.supervisor import Supervisor
from webapp.pauses import keep_pauses_short
from webapp.serving.listening import http_server
from webapp.store import jobs
from webapp.store.long_edits import take_back_unfinished
from webapp.store.project import Project
from webapp.store.skeleton_editing import finish_changes
from webapp.team.exposure import Exposure
from webapp.turnstile import Turnstile

DEFAULT_PORTS = range(8740, 8760)
_FIRST_THREADS, _MOST_THREADS = 8, 100
_REST_SECONDS = 120
_DAY = 24 * 3600


def serve(
    folder: Path,
    exposure: Exposure,
    port: int | None,
    on_ready: Callable[[str], None],
    *,
    database: str | None = None,
    scheduler: str | None = None,
) -> None:
    """Serve until interrupted. `on_ready` gets the address. With no `port`, the first free default one is taken."""
    exposure.check(folder, database=database)
    host = exposure.host
    with (
        _listen(host, port) as listener,
        Project(folder, create=True, database=database) as project,
        project.store.without_another_server(),
    ):
        _sweep(project)
        take_back_unfinished(project)
        finish_changes(project)
        supervisor = Supervisor(project, scheduler)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page's burst of requests is no cause to warn
        app = create_app(project, supervisor.wake, exposure)
        app.wsgi_app = Turnstile(app.wsgi_app)  # type: ignore[method-assign]
        server = http_server(
            app,
            listener,
            exposure,
            threads=_FIRST_THREADS,
            recv_bytes=2**18,
            ident="Posemend",
        )
        _add_threads_on_demand(server)
        threading.Thread(target=_keep_resting, args=(app.extensions["posemend"],), name="rest", daemon=True).start()
        keep_pauses_short()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        supervisor.start()
        try:
            on_ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
            server.run()
        finally:
            supervisor.stop()


def _listen(host: str, port: int | None) -> socket.socket:
    ports = DEFAULT_PORTS if port is None else [port]
    for candidate in ports:
        try:
            return socket.create_server((host, candidate), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
    raise InputError(f"{host}: port {ports[0]} is in use; choose another with --port")


def _add_threads_on_demand(server: Any) -> None:
    """Each open editor keeps a few waiting, and a save must find one free. But each reserves 8 MB for its stack."""
    pool = server.task_dispatcher

    def add_task(task: object) -> None:
        if pool.active_count + len(pool.queue) >= len(pool.threads) < _MOST_THREADS:
            with suppress(RuntimeError):  # under a limit on memory, the task waits instead
                pool.set_thread_count(len(pool.threads) + 1)
        pool.add_task(task)

    server.add_task = add_task


def _keep_resting(services: Services) -> None:
    while True:
        time.sleep(_REST_SECONDS)
        services.rest()


def _sweep(project: Project) -> None:
    """Remove what interrupted uploads, imports and exports left behind."""
    with project.read() as session:
        needed = jobs.needed_uploads(session)
    for upload in project.folder.glob(f"uploads/{'[0-9a-f]' * 16}"):
        if upload.name not in needed:
            shutil.rmtree(upload, ignore_errors=True)
    for scratch in project.folder.glob("exports/.*.part"):
        scratch.unlink()
    for scratch in project.folder.glob("media/.*.part"):
        if scratch.stat().st_mtime < time.time() - _DAY:  # a newer one may belong to a running `posemend add`
            shutil.rmtree(scratch, ignore_errors=True)
