"""A clip in a project: a folder with the original, its index and, where seeking is slow, a seek copy.

clip.json   format version, name, kind, fingerprint, hash, geometry, rate, and the path of a linked original
index.npz   of a video: each frame's time, and the keyframes of the original and of the seek copy
source      the original file or folder of frames, unless it is linked
seek.mp4    the same frames with a keyframe every few
"""

import hashlib
import json
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import cv2
import numpy as np

from posecore.errors import InputError
from posecore.progress import Progress, no_progress
from posecore.video.clip import Clip
from posecore.video.decoder import Source
from posecore.video.index import FrameIndex
from posecore.video.jpegs import JpegFrames, encode_jpeg
from posecore.video.numbered import FrameFolder, FrameZip, frames_in_order
from posecore.video.picture import Geometry
from posecore.video.videofile import VideoFile

FORMAT_VERSION = 1
RECORD, INDEX, ORIGINAL, SEEK_COPY = "clip.json", "index.npz", "source", "seek.mp4"
_MOST_OPEN, _IN_USE_SECONDS = 32, 10
_HASHED_BYTES, _READ_BYTES = 2**18, 2**22


def fingerprint(path: Path, name: str) -> str:
    """Tells one original from another quickly: a hash of the size and of samples from the start, middle and end."""
    digest, files = hashlib.sha256(), original_files(path, name)
    if path.is_dir():
        digest.update(json.dumps([file.name for file in files]).encode())
        files = [files[place] for place in (0, len(files) // 2, -1)]
    for file in files:
        size = file.stat().st_size
        digest.update(size.to_bytes(8))
        with file.open("rb") as content:
            for place in (0, size // 2, max(0, size - _HASHED_BYTES)):
                content.seek(place)
                digest.update(content.read(_HASHED_BYTES))
    return digest.hexdigest()


def whole_hash(path: Path, name: str, progress: Progress = no_progress) -> str:
    """Tells one original from another for certain, by reading all of it."""
    digest, files = hashlib.sha256(), original_files(path, name)
    done, total = 0, sum(file.stat().st_size for file in files)
    for file in files:
        with file.open("rb") as content:
            while piece := content.read(_READ_BYTES):
                digest.update(piece)
                progress(done := done + len(piece), total)
    return digest.hexdigest()


def original_files(path: Path, name: str) -> list[Path]:
    """The file itself, or a folder's frames in order."""
    if not path.is_dir():
        return [path]
    return [path / frame for frame in frames_in_order((f.name for f in path.iterdir() if not f.is_dir()), name)]


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, EOFError, KeyError, ValueError, BadZipFile) as error:
        raise InputError(f"{folder}: this clip's files are missing or damaged") from error


def read_record(folder: Path) -> dict[str, Any]:
    with _reading(folder):
        record: dict[str, Any] = json.loads((folder / RECORD).read_bytes())
        if record["version"] > FORMAT_VERSION:
            raise InputError(f"{folder}: this clip was added by a newer version of Posemend")
    return record


def checked_original(folder: Path, record: dict[str, Any]) -> Path:
    """Where the clip's original is. Raises `InputError` if it is gone, or is not the one that was added."""
    name, original = record["name"], Path(record["link"]) if record["link"] else folder / ORIGINAL
    if not original.exists():
        raise InputError(f"{name}: it is no longer at {original}; relink it")
    if fingerprint(original, name) != record["fingerprint"]:
        raise InputError(f"{name}: {original} has changed since it was added; relink the original")
    return original


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


def _open_stored(folder: Path, record: dict[str, Any], original: Path) -> tuple[Clip, Clip]:
    """The exact clip and the quick one."""
    name = record["name"]
    if record["kind"] == "frames":
        frames = FrameFolder(original, name) if original.is_dir() else FrameZip(original, name)
        return frames, frames

    with np.load(folder / INDEX) as arrays:
        times, entries, seek_entries = (arrays[key] for key in ("times", "entries", "seek_entries"))
    index = FrameIndex(Geometry(**record["geometry"]), times, record["fps"], dict(entries.tolist()))
    video = VideoFile(Source(original, record["kind"], name), index)
    if not (folder / SEEK_COPY).exists():
        return video, video
    return video, VideoFile(
        Source(folder / SEEK_COPY, "mov", name), replace(index, entries=dict(seek_entries.tolist()))
    )


class StoredClip(Clip):
    """A clip that `import_clip` made. `read` and `frames` give the original's exact pixels."""

    quick: Clip
    """The same frames, quick to reach in any order. Where that takes a seek copy, its pixels are very near."""

    def __init__(self, folder: Path) -> None:
        folder = folder.absolute()
        with _reading(folder):
            original = checked_original(folder, record := read_record(folder))
            self._stamps = {path: _stamp(path) for path in (folder / RECORD, original)}
            self._exact, self.quick = _open_stored(folder, record, original)
        self.width, self.height = self._exact.width, self._exact.height
        self.fps, self.times, self.files = self._exact.fps, self._exact.times, self._exact.files
        self._jpegs = JpegFrames(self.quick)

    def _decode(self, start: int, stop: int) -> Generator[np.ndarray, None, None]:
        return self._exact._decode(start, stop)

    def is_current(self) -> bool:
        """Whether its original still lies, unchanged, where it was opened."""
        return all(_stamp(path) == stamp for path, stamp in self._stamps.items())

    def jpeg(self, index: int, longest_side: int | None = None) -> bytes:
        """A frame for the screen, at full size or shrunk to fit. Raises `IndexError` outside the clip."""
        if longest_side is None or longest_side >= max(self.width, self.height):
            return self._jpegs.get(index)
        scale = longest_side / max(self.width, self.height)
        size = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        return encode_jpeg(cv2.resize(self.quick.read(index), size, interpolation=cv2.INTER_AREA))

    def close(self) -> None:
        self._jpegs.close()
        self.quick.close()
        self._exact.close()


class ClipCache:
    """Keeps the clips that were last used open, for a server's threads to share. Callers do not close them.

    It holds `size` of them, and more while so many people are at work that all were used a moment ago.
    """

    def __init__(self, size: int = 8) -> None:
        self._size = size
        self._clips: dict[Path, StoredClip] = {}
        self._used: dict[Path, float] = {}
        self._lock = threading.Lock()

    def get(self, folder: Path) -> StoredClip:
        clip = self._clips.get(folder)
        if clip is None or not clip.is_current():
            with self._lock:
                self._drop(folder)
            clip = StoredClip(folder)
        with self._lock:
            self._clips[folder] = clip = self._clips.pop(folder, clip)
            self._used[folder] = now = time.monotonic()
            for oldest in list(self._clips)[: -self._size]:
                if len(self._clips) > _MOST_OPEN or self._used[oldest] < now - _IN_USE_SECONDS:
                    self._drop(oldest)  # it closes when its last reader lets go
        return clip

    def _drop(self, folder: Path) -> StoredClip | None:
        self._used.pop(folder, None)
        return self._clips.pop(folder, None)

    def forget(self, folder: Path) -> None:
        """Close a clip's files, as before deleting them."""
        with self._lock:
            clip = self._drop(folder)
        if clip is not None:
            clip.close()

    def close(self) -> None:
        for folder in list(self._clips):
            self.forget(folder)
