"""Long work, done in worker processes so that the editor never waits for it."""

import threading
from collections import deque
from dataclasses import dataclass, field

LANES = {
    "files": ("import", "export"),
    "poses": ("find", "track", "correct", "propagate", "score"),
    "models": ("download", "learn"),
    "live": (),
}
"""One worker each, with the kinds of job that it takes, the most urgent first. `live` propagates after each edit."""


@dataclass(frozen=True)
class Inbox:
    """What a worker has heard from the server: that there may be work, and the latest note of some numbers."""

    woken: threading.Event = field(default_factory=threading.Event)
    notes: deque[list[int]] = field(default_factory=lambda: deque(maxlen=1))
