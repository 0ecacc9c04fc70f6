"""A worker process: `python -m webapp.jobs.worker PROJECT LANE [KIND ...]`."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

from webapp.failures import Complaint
from webapp.jobs import AT_HAND, CHECK_SECONDS, DATABASE_VARIABLE, IDLE_SECONDS, Inbox
from webapp.pauses import release_memory


def main(folder: str, lane: str, *kinds: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server, which then closes our input
    if lane not in AT_HAND and hasattr(os, "nice"):
        os.nice(10)
    inbox = Inbox()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    from sqlalchemy.exc import OperationalError

    from webapp.store.project import Project

    complaint = Complaint("Background work is waiting")
    with Project(Path(folder), database=os.environ.get(DATABASE_VARIABLE) or None) as project:
        while True:
            try:
                if lane == "live":
                    from webapp.jobs.live import serve_edits

                    serve_edits(project, inbox)
                else:
                    from webapp.jobs.running import run_waiting

                    if not inbox.woken.wait(IDLE_SECONDS[lane]):
                        os._exit(0)  # as in `_listen`; the server starts another when there is work
                    inbox.woken.clear()
                    run_waiting(project, kinds)
                    release_memory()
            except OperationalError as error:  # the disk is full, or the database is away
                complaint.make(error)
                time.sleep(CHECK_SECONDS)


def _listen(inbox: Inbox) -> None:
    for line in os.fdopen(sys.stdin.fileno(), "rb", buffering=0):  # a buffer's lock would abort Python's own exit
        if note := [*map(int, line.split())]:
            inbox.notes.append(note)
        inbox.woken.set()
    os._exit(0)  # all that we write is whole or not at all, and the next server starts the job again


if __name__ == "__main__":
    main(*sys.argv[1:])
