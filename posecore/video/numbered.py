"""A folder or zip of numbered frames as a clip."""

import re
import zipfile
import zlib
from abc import abstractmethod
from collections.abc import Generator, Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np

from posecore.errors import InputError
from posecore.video.clip import DEFAULT_FPS, Clip
from posecore.video.images import IMAGE_SUFFIXES, check_bytes, decode_image, read_image
from posecore.video.limits import check_length

_DIGITS = re.compile(r"([0-9]{1,100})")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, OSError)


def _is_frame(file: str) -> bool:
    """Pictures count, but not hidden files or the resource forks that macOS puts in a zip."""
    parts = file.split("/")
    hidden = any(part == "__MACOSX" or (part.startswith(".") and part != ".") for part in parts)
    return not hidden and f".{parts[-1].rpartition('.')[2].lower()}" in IMAGE_SUFFIXES


def _place(file: str) -> list[str | int]:
    """Sorts `2.jpg` before `10.jpg`."""
    stem = file.rpartition("/")[2].rpartition(".")[0].casefold()
    return [int(piece) if odd % 2 else piece for odd, piece in enumerate(_DIGITS.split(stem))]


def frames_in_order(files: Iterable[str], name: str) -> list[str]:
    """The frames among these file names. Refuses whatever leaves their order in doubt."""
    frames = sorted((_place(file), file) for file in files if _is_frame(file))
    check_length(name, len(frames))
    if not frames:
        raise InputError(f"{name}: it holds no frames (numbered JPEG, PNG, BMP, TIFF or WebP pictures)")
    if len(folders := sorted({file.rpartition("/")[0] for _, file in frames})) > 1:
        raise InputError(f"{name}: it has pictures in several folders ({folders[0]!r}, {folders[1]!r}); a clip is one")
    for place, file in frames:
        if len(place) == 1:
            raise InputError(f"{name}: {file!r} has no number in its name, so its place among the frames is unknown")
    for (place, file), (next_place, next_file) in pairwise(frames):
        if place == next_place:
            raise InputError(f"{name}: {file!r} and {next_file!r} have the same number")
    return [file for _, file in frames]


class NumberedFrames(Clip):
    files: list[str]
    """The frames' file names, in order."""

    def __init__(self, files: Iterable[str], name: str) -> None:
        self._name = name
        self.files = frames_in_order(files, name)
        self.fps = DEFAULT_FPS
        self.times = np.arange(len(self.files)) / self.fps
        self.height, self.width = self._picture(self.files[0]).shape[:2]

    @abstractmethod
    def _picture(self, file: str) -> np.ndarray: ...

    def _decode(self, start: int, stop: int) -> Generator[np.ndarray, None, None]:
        for index in range(start, stop):
            picture = self._picture(file := self.files[index])
            if picture.shape[:2] != (self.height, self.width):
                raise InputError(
                    f"{self._name}: {file!r} is {picture.shape[1]}x{picture.shape[0]}, "
                    f"but the first frame is {self.width}x{self.height}"
                )
            yield picture


class FrameFolder(NumberedFrames):
    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder
        super().__init__((file.name for file in folder.iterdir() if not file.is_dir()), name)

    def _picture(self, file: str) -> np.ndarray:
        return read_image(self._folder / file, f"{self._name}: {file!r}")


class FrameZip(NumberedFrames):
    """Frames are read straight from the archive, one at a time, so nothing in it is ever written to disk."""

    def __init__(self, path: Path, name: str) -> None:
        try:
            self._zip = zipfile.ZipFile(path)
        except _ZIP_ERRORS as error:
            raise InputError(f"{name}: the zip is truncated or damaged") from error
        try:
            members = [(info.filename.replace("\\", "/"), info) for info in self._zip.infolist()]
            if sum(info.compress_size for _, info in members) > path.stat().st_size:
                raise InputError(f"{name}: the zip is damaged (its entries overlap)")
            self._members = dict(members)
            super().__init__((file for file, _ in members), name)
        except BaseException:
            self._zip.close()
            raise

    def _picture(self, file: str) -> np.ndarray:
        info, name = self._members[file], f"{self._name}: {file!r}"
        check_bytes(name, info.file_size)
        if info.flag_bits & 1:
            raise InputError(f"{self._name}: the zip needs a password; zip the frames without one")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without a bound
            raise InputError(f"{self._name}: the zip's compression is not supported; use the standard one, Deflate")
        try:
            with self._zip.open(info) as member:
                content = member.read(info.file_size)
        except _ZIP_ERRORS as error:
            raise InputError(f"{name}: its entry in the zip is damaged") from error
        return decode_image(content, name)

    def close(self) -> None:
        self._zip.close()
