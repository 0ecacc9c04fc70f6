"""The one reader of frames, for tracker, editor and export alike."""

from posecore.video.clip import Clip, MemoryClip
from posecore.video.images import IMAGE_SUFFIXES, read_image
from posecore.video.importing import import_clip
from posecore.video.jpegs import encode_jpeg
from posecore.video.opening import VIDEO_SUFFIXES, open_clip
from posecore.video.stored import ClipCache, StoredClip

__all__ = [
    "IMAGE_SUFFIXES",
    "VIDEO_SUFFIXES",
    "Clip",
    "ClipCache",
    "MemoryClip",
    "StoredClip",
    "encode_jpeg",
    "import_clip",
    "open_clip",
    "read_image",
]
