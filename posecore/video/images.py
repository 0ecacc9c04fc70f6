"""Reading one still picture."""

import io
from pathlib import Path
from typing import IO

import numpy as np

from posecore.errors import InputError
from posecore.video.limits import MAX_IMAGE_BYTES, MAX_PIXELS, check_size

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"})
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")


def read_image(path: Path, name: str | None = None) -> np.ndarray:
    """A picture as (height, width, 3) RGB uint8, turned upright by its EXIF orientation. Errors call it `name`."""
    name = name or str(path)
    try:
        check_bytes(name, path.stat().st_size)
        return decode_image(path.read_bytes(), name)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from error


def picture_size(file: IO[bytes]) -> tuple[int, int] | None:
    """The upright width and height, from the header alone. None if it is no picture."""
    from PIL import ExifTags, Image

    try:
        image = Image.open(file, formats=_FORMATS)
        is_turned = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None
    return (image.height, image.width) if is_turned else image.size


def check_bytes(name: str, size: int) -> None:
    if size > MAX_IMAGE_BYTES:
        raise InputError(f"{name}: it is over the limit of {MAX_IMAGE_BYTES // 2**20} MiB for one picture")


def decode_image(content: bytes, name: str) -> np.ndarray:
    from PIL import Image, ImageOps, UnidentifiedImageError  # videos need none of Pillow

    if not content:
        raise InputError(f"{name}: the file is empty")
    try:
        image = Image.open(io.BytesIO(content), formats=_FORMATS)
        check_size(name, *image.size)
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: its picture is over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: not a picture that Posemend reads (JPEG, PNG, BMP, TIFF or WebP)") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{name}: the picture is truncated or damaged") from error
    if image.mode.startswith("I;16"):  # Pillow would clip these at 255
        return np.repeat((np.asarray(image) >> 8).astype(np.uint8)[..., None], 3, axis=2)
    if image.mode in ("I", "F"):
        raise InputError(f"{name}: its pixels have 32 bits, with no set white level; save it with 8 or 16")
    return np.array(image if image.mode == "RGB" else image.convert("RGBA").convert("RGB"))
