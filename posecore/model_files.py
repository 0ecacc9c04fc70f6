"""Opening files of weights, which may be damaged or of another kind."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np

from posecore.errors import InputError

_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, EOFError, OSError, MemoryError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error, TokenError),
)


@contextmanager
def model_file(path: Path, kind: str) -> Iterator[BinaryIO]:
    """Whatever goes wrong while the file is read and checked becomes one `InputError`."""
    if path.is_dir():
        raise InputError(f"{path}: a folder, not {kind}")
    with path.open("rb") as file:
        try:
            yield file
        except _DAMAGE as error:
            raise InputError(f"{path}: not {kind} ({error})") from error


def read_npz(file: BinaryIO, newest_format: int) -> Mapping[str, np.ndarray]:
    if not zipfile.is_zipfile(file):
        raise ValueError("it is no .npz file")
    file.seek(0)
    arrays = np.load(file)
    if arrays["format"] > newest_format:
        raise ValueError("a newer Posemend wrote it")
    return arrays


def read_mat(file: BinaryIO, variable: str, **options: bool) -> Any:
    """A MATLAB file's variable. The options are those of SciPy's `loadmat`."""
    from scipy.io.matlab import MatReadError, loadmat  # slow to import, and rarely needed

    try:
        return loadmat(file, variable_names=[variable], **options)[variable]
    except (MatReadError, NotImplementedError) as error:
        raise ValueError(error) from error
