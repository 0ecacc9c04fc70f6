"""Telling what a file is from its content, and opening it with that one demuxer.

FFmpeg is never left to guess: it would take a playlist for a video and open whatever that names.
It also reads many cut-off files to their early end without a word, so each container's stated length is checked here.
"""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from posecore.errors import InputError
from posecore.video.limits import MAX_PIXELS, check_length

_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"skip", b"wide", b"pnot")
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
_NOT_READ = "not a video or zip that Posemend reads (MP4, MOV, AVI, MKV, WebM, GIF, or numbered frames)"


def file_kind(path: Path, name: str) -> str:
    """`zip`, or the name of FFmpeg's demuxer. Refuses a file that is empty, cut off, too long or of another kind."""
    if not path.is_file():
        raise InputError(f"{name}: {'not a regular file' if path.exists() else 'no such file or folder'}")
    with path.open("rb") as file:
        head, size = file.read(12), file.seek(0, os.SEEK_END)
        if not size:
            raise InputError(f"{name}: the file is empty")
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return "zip"
        is_whole: Callable[[BinaryIO, int], bool]
        if head[4:8] in _FIRST_BOXES:
            kind, is_whole = "mov", _mov_is_whole
        elif head.startswith(b"RIFF") and head[8:11] == b"AVI":
            kind, is_whole = "avi", _avi_is_whole
        elif head.startswith(b"\x1a\x45\xdf\xa3"):
            kind, is_whole = "matroska", _matroska_is_whole
        elif head.startswith((b"GIF87a", b"GIF89a")):
            kind, is_whole = "gif", _gif_is_whole
        else:
            raise InputError(f"{name}: {_NOT_READ}")
        if not is_whole(file, size):
            raise truncated(name)
        if kind == "mov":
            check_length(name, max(_mov_stated_frames(file, size), default=0))
    return kind


def truncated(name: str) -> InputError:
    return InputError(f"{name}: the file is truncated (its end is missing); copy or export it again")


def _read_at(file: BinaryIO, place: int, count: int) -> bytes:
    file.seek(place)
    return file.read(count)


def _boxes(file: BinaryIO, span: range) -> Iterator[tuple[bytes, range]]:
    """The MP4 boxes that start in a span of the file, each with the span that it claims for its contents."""
    place = span.start
    while place + 8 <= span.stop and len(head := _read_at(file, place, 16)) >= 8:
        length, start = int.from_bytes(head[:4]), place + 8
        if length == 1:
            length, start = int.from_bytes(head[8:]), place + 16
        yield head[4:8], range(start, place + length if length else span.stop)
        if length < 8:
            break
        place += length


def _inside(file: BinaryIO, span: range, *path: bytes) -> Iterator[range]:
    for box, contents in _boxes(file, span):
        if box == path[0]:
            within = range(contents.start, min(contents.stop, span.stop))
            yield from _inside(file, within, *path[1:]) if path[1:] else [within]


def _mov_is_whole(file: BinaryIO, size: int) -> bool:
    indexed = False
    for box, contents in _boxes(file, range(size)):
        indexed |= box == b"moov"
        if contents.stop > size and box in (b"moov", b"moof", b"mdat"):  # cameras append trailers that are no boxes
            return False
    return indexed


def _mov_stated_frames(file: BinaryIO, size: int) -> Iterator[int]:
    """Of each video track. FFmpeg indexes them all while it opens the file, however few bytes claim them."""
    for media in _inside(file, range(size), b"moov", b"trak", b"mdia"):
        if any(_read_at(file, handler.start + 8, 4) == b"vide" for handler in _inside(file, media, b"hdlr")):
            for sizes in _inside(file, media, b"minf", b"stbl", b"stsz"):
                yield int.from_bytes(_read_at(file, sizes.start + 8, 4))


def _avi_is_whole(file: BinaryIO, size: int) -> bool:
    place = 0
    while (head := _read_at(file, place, 8)).startswith(b"RIFF"):  # one RIFF chunk a gigabyte
        length = int.from_bytes(head[4:], "little")
        if length in (0, 0xFFFFFFFF):  # written to a pipe
            break
        if place + 8 + length > size + 1:  # some writers count a padding byte that they leave out
            return False
        place += 8 + length + length % 2
    return True


def _matroska_is_whole(file: BinaryIO, size: int) -> bool:
    """Step over elements of stated length, and into those of unknown length, as live recorders write them."""
    place = 0
    while place < size - 1:  # each chunk of Chromium's recorder ends with the first byte of the next frame's element
        head = _read_at(file, place, 13).ljust(13, b"\x80")
        id_bytes = 9 - head[0].bit_length()
        length_bytes = 9 - head[id_bytes].bit_length()
        if id_bytes > 4 or length_bytes > 8:  # padding or damage, which is the demuxer's to judge
            return True
        unknown = (1 << 7 * length_bytes) - 1
        length = int.from_bytes(head[id_bytes : id_bytes + length_bytes]) & unknown
        place += id_bytes + length_bytes + (0 if length == unknown else length)
        if head.startswith(_MATROSKA_SEGMENT) and length != unknown:
            break
    return place <= size


def _gif_is_whole(file: BinaryIO, size: int) -> bool:
    """Step over the blocks. The closing mark may be missing, since some writers leave it out."""

    def colour_table_bytes(flags_at: int) -> int:
        flags = int.from_bytes(_read_at(file, flags_at, 1))
        return 6 << (flags & 7) if flags & 0x80 else 0

    place = 13 + colour_table_bytes(10)
    while (block := _read_at(file, place, 1)) in (b"!", b","):  # an extension or a picture
        place += 2 if block == b"!" else 11 + colour_table_bytes(place + 9)
        while length := int.from_bytes(_read_at(file, place, 1)):
            place += 1 + length
        place += 1
    return place <= size


def open_stream(path: Path, kind: str, name: str) -> tuple[InputContainer, VideoStream]:
    """Open the file's main video stream."""
    try:
        container = av.open(
            f"file:{path.absolute()}",
            format=kind,
            options={"max_pixels": str(2 * MAX_PIXELS)},  # for the frames that FFmpeg decodes while opening
            container_options={"protocol_whitelist": "file"},
        )
    except av.FFmpegError as error:
        raise InputError(f"{name}: the video cannot be opened ({error.strerror})") from error
    videos = [video for video in container.streams.video if av.stream.Disposition.attached_pic not in video.disposition]
    if not videos or videos[0].codec_context is None:
        container.close()
        raise InputError(f"{name}: {'its video codec is not supported' if videos else 'it holds no video'}")
    return container, videos[0]
