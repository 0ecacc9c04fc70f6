"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Called with (steps done, steps in all). To cancel the work, raise from it."""


def no_progress(done: int, total: int) -> None:
    """Ignore progress."""
