"""Long work, done in worker processes so that the editor never waits for it."""

import threading
from collections import deque
from dataclasses import dataclass, field

LANES = {
    "files": ("relink", "import", "export", "purge"),
    "labels": ("labels", "preview", "report"),
    "poses": ("find", "track", "correct", "propagate", "score"),
    "models": ("download", "learn"),
    "live": (),
}
"""One worker each, with the kinds of job that it takes, the most urgent first. `live` propagates after each edit."""
AT_HAND = ("labels", "live")
"""The lanes whose work a user sits waiting for. They run on the server's machine, and at its priority."""
CLUSTER_KINDS = tuple(kind for lane in LANES if lane not in AT_HAND for kind in LANES[lane] if kind != "download")
"""What a cluster takes over. A download must reach the server's own cache."""
CHECK_SECONDS = 1.0
"""How often the queue is looked at, for work that another process added."""
IDLE_SECONDS = {"files": 20, "labels": 20, "poses": 120, "models": 5}
"""A worker with no job for so long ends, which alone gives all of its memory back. `live` stays, for the next edit."""
DATABASE_VARIABLE = "POSEMEND_WORKER_DATABASE"
"""How a worker learns the database's URL. On its command line, every user could read the password."""


@dataclass(frozen=True)
class Inbox:
    """What a worker has heard from the server: that there may be work, and the latest note of some numbers."""

    woken: threading.Event = field(default_factory=threading.Event)
    notes: deque[list[int]] = field(default_factory=lambda: deque(maxlen=1))
