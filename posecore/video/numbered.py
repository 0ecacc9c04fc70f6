"""A folder or zip of numbered frames as a clip."""

import re
from abc import abstractmethod
from collections.abc import Generator, Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np

from posecore.archive import Archive, is_hidden
from posecore.errors import InputError
from posecore.video.clip import DEFAULT_FPS, Clip
from posecore.video.images import IMAGE_SUFFIXES, check_bytes, decode_image, read_image
from posecore.video.limits import check_length

_DIGITS = re.compile(r"([0-9]{1,100})")


def _is_frame(file: str) -> bool:
    return not is_hidden(file) and f".{file.rpartition('.')[2].lower()}" in IMAGE_SUFFIXES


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
        self._zip = Archive(path, name)
        try:
            super().__init__(self._zip.files, name)
        except BaseException:
            self._zip.close()
            raise

    def _picture(self, file: str) -> np.ndarray:
        name = f"{self._name}: {file!r}"
        check_bytes(name, self._zip.size(file))
        return decode_image(self._zip.read(file), name)

    def close(self) -> None:
        self._zip.close()
