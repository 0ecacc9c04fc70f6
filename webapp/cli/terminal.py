"""Progress bars for long commands."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from posecore.progress import Progress, no_progress


@contextmanager
def progress_bar(caption: str) -> Iterator[Progress]:
    """Yield a progress callback that draws a bar, if there is a terminal to draw it on."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bars

    with Bars(console=Console(stderr=True), transient=True) as bars:
        task = bars.add_task(escape(caption), total=None)
        yield lambda done, total: bars.update(task, completed=done, total=total)
