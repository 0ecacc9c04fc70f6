"""Google's weights: reading them, and keeping them in the user's cache."""

import hashlib
import http.client
import os
import tempfile
import urllib.request
import zipfile
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import platformdirs

from posecore.archive import Archive
from posecore.errors import InputError
from posecore.files import replacing
from posecore.progress import Progress, no_progress

GOOGLES_URL = (
    "https://storage.googleapis.com/mediapipe-models/pose_landmarker/pose_landmarker_full/float16/1/"
    "pose_landmarker_full.task"
)
SHA256 = {GOOGLES_URL: "5134a3aad27a58b93da0088d431f366da362b44e3ccfbe3462b3827a839011b1"}
LARGEST = 64 * 2**20
"""Bytes. The heaviest of Google's pose bundles has half of this."""
OFFLINE_ADVICE = f"fetch {GOOGLES_URL} elsewhere and run `posemend models add blazepose FILE`"
_PATIENCE_SECONDS = 30
_IN_BUNDLE = ("pose_detector.tflite", "pose_landmarks_detector.tflite")
_IN_FOLDER = (("pose_detection.tflite",), tuple(f"pose_landmark_{size}.tflite" for size in ("full", "heavy", "lite")))


class Weights(NamedTuple):
    """The contents of two .tflite files."""

    people: bytes
    landmarks: bytes


def cached_bundle() -> Path:
    return Path(os.environ.get("POSEMEND_CACHE") or platformdirs.user_cache_dir("posemend", False)) / "blazepose.task"


def has_runtime() -> bool:
    return find_spec("ai_edge_litert") is not None


def is_installed() -> bool:
    """Whether the extra and the cached weights are both there."""
    return has_runtime() and cached_bundle().is_file()


def require_runtime() -> None:
    if not has_runtime():
        raise InputError("blazepose needs LiteRT: in Posemend's folder, run `pip install '.[neural]'`")


def read_weights(path: Path, name: str) -> Weights:
    """From a .task bundle, or from a folder with the two models under their names in a bundle or in MediaPipe."""
    if path.is_dir():
        found = []
        for own, others in zip(_IN_BUNDLE, _IN_FOLDER, strict=True):
            file = next((path / one for one in (own, *others) if (path / one).is_file()), None)
            if file is None:
                raise InputError(f"{name}: the folder has neither {others[0]} nor {own}")
            _check_size(file.stat().st_size, str(file))
            found.append(file.read_bytes())
        return Weights(*found)
    if not path.is_file():
        raise InputError(f"{name}: there is no such file or folder")
    if not zipfile.is_zipfile(path):
        raise InputError(f"{name}: it is not a whole .task bundle; blazepose takes one, or a folder of its two models")
    with closing(Archive(path, name)) as bundle:
        for member in _IN_BUNDLE:
            if member not in bundle.files:
                raise InputError(f"{name}: it is not a pose landmarker's bundle, as it has no {member}")
            _check_size(bundle.size(member), name)
        return Weights(*map(bundle.read, _IN_BUNDLE))


def _check_size(size: int, name: str) -> None:
    if size > LARGEST:
        raise InputError(f"{name}: it is over {LARGEST >> 20} MB, which no BlazePose model is")


def add(path: Path, name: str | None = None) -> Path:
    """Put a bundle or a folder's models into the cache, once they have been seen to run."""
    require_runtime()
    from posecore.detect.blazepose.networks import Networks

    weights = read_weights(path, name or str(path))
    Networks(weights, name or str(path))
    with replacing(cached_bundle()) as scratch, zipfile.ZipFile(scratch, "w") as bundle:
        for file, content in zip(_IN_BUNDLE, weights, strict=True):
            bundle.writestr(file, content)
    return cached_bundle()


def download(progress: Progress = no_progress, url: str = GOOGLES_URL) -> Path:
    """Fetch a bundle into the cache. Progress is in bytes. On any failure the cache stays as it was."""
    require_runtime()
    if not url.lower().startswith(("https://", "http://")):
        raise InputError(f"{url}: the address must begin with https:// or http://")
    content = _fetch(url, progress)
    if url in SHA256 and hashlib.sha256(content).hexdigest() != SHA256[url]:
        raise InputError(f"{url}: what arrived is not the published bundle, by its checksum; {OFFLINE_ADVICE}")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "download.task")
        file.write_bytes(content)
        return add(file, url)


def _fetch(url: str, progress: Progress) -> bytearray:
    content = bytearray()
    try:
        with urllib.request.urlopen(url, timeout=_PATIENCE_SECONDS) as response:
            promised = response.length or 0
            while piece := response.read(2**16):
                content += piece
                _check_size(max(promised, len(content)), url)
                progress(len(content), max(promised, len(content)))
    except InputError:
        raise
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", None) or error
        raise InputError(f"{url}: the download failed ({cause}); try again, or {OFFLINE_ADVICE}") from error
    if len(content) < promised:
        raise InputError(f"{url}: the download broke off after {len(content)} of {promised} bytes; try again")
    return content


def remove() -> bool:
    """Take the weights out of the cache. Returns whether they were there."""
    was_there = cached_bundle().is_file()
    cached_bundle().unlink(missing_ok=True)
    return was_there
