"""Opening whatever a user gives as a clip."""

from pathlib import Path

from posecore.video.clip import Clip
from posecore.video.container import file_kind
from posecore.video.decoder import Source
from posecore.video.index import survey
from posecore.video.numbered import FrameFolder, FrameZip, NumberedFrames
from posecore.video.videofile import VideoFile

VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".gif"})


def open_clip(path: Path) -> Clip:
    """Open a video, or a folder or zip of numbered frames.

    A file that is empty, truncated or no video raises `InputError` here; damage inside it does when it is reached.
    """
    found = recognise(Path(path), str(path))
    if isinstance(found, Clip):
        return found
    packets = survey(found)
    return VideoFile(found, packets.foretold_index() if packets.regular else packets.decoded_index())


def recognise(path: Path, name: str) -> NumberedFrames | Source:
    if path.is_dir():
        return FrameFolder(path, name)
    kind = file_kind(path, name)
    return FrameZip(path, name) if kind == "zip" else Source(path.absolute(), kind, name)
