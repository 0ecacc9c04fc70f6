"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Called with (steps done, steps in all). To cancel the work, raise from it."""

_FINE = 10_000


def no_progress(done: int, total: int) -> None:
    """Ignore progress."""


def between(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a step that takes the whole work from one share to another."""
    return lambda done, total: progress(round(_FINE * (start + (end - start) * done / max(total, 1))), _FINE)


def share(progress: Progress, index: int, parts: int) -> Progress:
    """The progress of one of several equal parts of some work."""
    return between(progress, index / parts, (index + 1) / parts)
