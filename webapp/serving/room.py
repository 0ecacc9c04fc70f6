"""Whether the disks can take an upload. One that filled them would stop everyone's saves, and only then fail."""

import shutil
import tempfile
from pathlib import Path

from apiflask import abort

_SPARE_BYTES = 50 * 10**6


def check_room(project: Path, size: int) -> None:
    """The HTTP server first stores a body in the system's folder for temporary files, from where it is copied."""
    temporary = Path(tempfile.gettempdir())
    copies = 1 + (temporary.stat().st_dev == project.stat().st_dev)
    for folder, disk in (project, "the project's disk"), (temporary, "the server's folder for temporary files"):
        if (needed := copies * size + _SPARE_BYTES) > (free := shutil.disk_usage(folder).free):
            abort(
                503, f"There is no room on {disk}: this needs {needed / 1e6:,.0f} MB, and {free / 1e6:,.0f} MB are free"
            )
