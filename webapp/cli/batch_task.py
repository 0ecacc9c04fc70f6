"""One clip of a batch. Its output says what it was made from, so whether it is done needs no list to be kept."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import orjson

from posecore.files import replacing
from posecore.video.stored import fingerprint
from webapp.cli.options import refuse_to_replace
from webapp.failures import explain

Work = Callable[[Path, Path | None, Path], None]
"""Writes a pose file from a clip and its keys. It is a frozen dataclass of all the settings that matter."""


@dataclass(frozen=True, eq=False)
class Task:
    work: Work
    video: Path
    keys: Path | None
    target: Path
    made_from: str | None
    """A digest of the video, the keys and the settings; None to write the output without one."""

    @classmethod
    def of(cls, work: Work, settings: str, video: Path, keys: Path | None, target: Path) -> Self:
        refuse_to_replace(target, video, keys, *_files_in(work).values())
        # The fingerprint only samples a video, so the time of its last change counts too.
        inputs = settings, fingerprint(video, str(video)), video.stat().st_mtime_ns, keys and _contents(keys)
        return cls(work, video, keys, target, _digest(inputs))

    def is_done(self) -> bool:
        try:
            return bool(orjson.loads(self.target.read_bytes())["info"]["made_from"] == self.made_from)
        except (OSError, ValueError, LookupError, TypeError):
            return False

    def size(self) -> int:
        return self.video.stat().st_size if self.video.is_file() else 0

    def from_anywhere(self) -> Self:
        """The same for a process in another working folder."""
        work: Any = self.work
        work = replace(work, **{name: path.absolute() for name, path in _files_in(work).items()})
        return replace(self, work=work, **{name: path.absolute() for name, path in _files_in(self).items()})

    def __call__(self) -> str | None:
        """Returns why it failed, if it did. The output appears whole, so it is safe to run twice, even at once."""
        try:
            if self.made_from is None:
                self.work(self.video, self.keys, self.target)
                return None
            with replacing(self.target) as scratch:
                self.work(self.video, self.keys, scratch)
                poses = orjson.loads(scratch.read_bytes())
                scratch.write_bytes(orjson.dumps(poses | {"info": poses["info"] | {"made_from": self.made_from}}))
        except Exception as error:
            return explain(error)
        return None


def digest_of(work: Work) -> str:
    """Of the settings, with a model's contents in place of its path."""
    settings = vars(work) | {name: _contents(path) for name, path in _files_in(work).items()}
    return _digest([type(work).__name__, version("posemend"), settings])


def _files_in(holder: object) -> dict[str, Any]:
    return {name: value for name, value in vars(holder).items() if isinstance(value, Path)}


def _contents(path: Path) -> str:
    if path.is_dir():
        return _digest([(entry.name, _contents(entry)) for entry in sorted(path.iterdir())])
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode(errors="replace")).hexdigest()[:32]
