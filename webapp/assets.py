"""Where the files that are not Python modules live."""

from pathlib import Path


def asset_folder(name: str) -> Path:
    """`static` or `migrations`: inside this package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parent / name
