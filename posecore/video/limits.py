"""The largest input that is read."""

from posecore.errors import InputError

MAX_SIDE = 16_384
MAX_PIXELS = 64_000_000
MAX_FRAMES = 1_000_000
MAX_IMAGE_BYTES = 256 * 2**20


def check_size(name: str, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise InputError(
            f"{name}: its picture is {width}x{height}, "
            f"over the limit of {MAX_SIDE:,} pixels a side and {MAX_PIXELS // 10**6} megapixels"
        )


def check_length(name: str, frames: int) -> None:
    if frames > MAX_FRAMES:
        raise InputError(f"{name}: it has more than the limit of {MAX_FRAMES:,} frames; split it into shorter clips")
