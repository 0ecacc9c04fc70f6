"""Taking a clip into a project, with every frame decoded once so that no fault surfaces after labelling has begun."""

import json
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np
from av import VideoFrame

from posecore.errors import InputError
from posecore.files import flush, replacing
from posecore.progress import Progress, no_progress
from posecore.video.decoder import RECENT_PIXELS, Source
from posecore.video.encoder import Encoder
from posecore.video.index import FrameIndex, survey
from posecore.video.opening import recognise
from posecore.video.stored import (
    FORMAT_VERSION,
    INDEX,
    ORIGINAL,
    RECORD,
    SEEK_COPY,
    StoredClip,
    fingerprint,
    original_files,
    read_record,
    whole_hash,
)

Keep = Literal["copy", "move", "link"]

# The most that a jump may have to decode in an original: 8 frames of 1080p. The seek copy is cheaper a frame.
_JUMP_PIXELS = 17_000_000
_SEEK_COPY_GOPS = (6, 30)


def import_clip(
    source: Path,
    folder: Path,
    *,
    keep: Keep = "copy",
    name: str | None = None,
    progress: Progress = no_progress,
) -> StoredClip:
    """Check a video, or a folder or zip of frames, and store it in the new `folder`, whole or not at all.

    `name` is what errors call it. A source that is refused is left as it was.
    """
    name = name or str(source)
    if folder.exists():
        raise FileExistsError(f"{folder} exists already")
    found = recognise(source, name)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".part", ".", folder.parent) as scratch:
        draft = Path(scratch, "clip")
        draft.mkdir()
        record = {
            "version": FORMAT_VERSION,
            "name": name,
            "fingerprint": fingerprint(source, name),
            "link": str(source.resolve()) if keep == "link" else None,
        }
        if isinstance(found, Source):
            record |= _index_video(found, draft, progress)
        else:
            with found, closing(found.frames()) as frames:
                for done, _ in enumerate(frames, 1):
                    progress(done, len(found))
            record["kind"] = "frames"
        _write_record(draft, record | {"sha256": whole_hash(source, name)})
        if keep != "link":
            _bring_in(source, draft / ORIGINAL, name, keep)
        for made in (*draft.iterdir(), draft):  # the project's row will outlast a power cut, so these must too
            flush(made)
        draft.rename(folder)
    flush(folder.parent)
    if keep == "move":
        _remove(source)
    return StoredClip(folder)


def is_original(source: Path, folder: Path, progress: Progress = no_progress) -> bool:
    """Whether this is, byte for byte, what the stored clip was made from. An older record has only a fingerprint."""
    record, name = read_record(folder), str(source)
    try:
        if fingerprint(source, name) != record["fingerprint"]:
            return False
    except InputError:  # a folder that holds no numbered frames
        return False
    return "sha256" not in record or whole_hash(source, name, progress) == record["sha256"]


def relink_clip(source: Path, folder: Path, *, keep: Keep = "link", progress: Progress = no_progress) -> None:
    """Give a stored clip its original back. One that was copied in is copied in again."""
    record = read_record(folder)
    if not is_original(source, folder, progress):
        raise InputError(
            f"{source.name}: this is not the video that {record['name']} was labelled on; "
            "a copy that was cut or encoded again does not count, as its frames may differ"
        )
    linking = keep == "link" and record["link"]
    if not linking:
        with tempfile.TemporaryDirectory(".part", ".", folder.parent) as scratch:
            _bring_in(source, Path(scratch, ORIGINAL), record["name"], keep)
            if (folder / ORIGINAL).exists():
                (folder / ORIGINAL).rename(Path(scratch, "replaced"))
            Path(scratch, ORIGINAL).rename(folder / ORIGINAL)
    _write_record(folder, record | {"link": str(source.resolve()) if linking else None})
    flush(folder)
    if keep == "move":
        _remove(source)


def _write_record(folder: Path, record: dict[str, Any]) -> None:
    with replacing(folder / RECORD) as scratch:
        scratch.write_text(json.dumps(record, indent=1))
        flush(scratch)


def _bring_in(source: Path, target: Path, name: str, keep: Keep) -> None:
    """The source stays, so that a crash loses nothing. One that is to be moved gets a second name, not a copy."""
    if source.is_dir():
        target.mkdir()
    for file in original_files(source, name):
        new = target / file.name if source.is_dir() else target
        if keep == "move":
            with suppress(OSError):  # another disk, or one without hard links
                new.hardlink_to(file)
        if not new.exists():
            shutil.copyfile(file, new)
        flush(new)


def _remove(source: Path) -> None:
    if source.is_dir():
        shutil.rmtree(source)
    else:
        source.unlink()


def _index_video(source: Source, draft: Path, progress: Progress) -> dict[str, Any]:
    """Write the index and, if a jump in the original could be slow, the seek copy."""
    packets = survey(source)
    pixels = packets.geometry.width * packets.geometry.height

    def is_slow(keyframes: Iterable[int], frames: int) -> bool:
        longest_gop = np.diff([0, *keyframes, frames]).max()
        return bool(longest_gop > _SEEK_COPY_GOPS[0] and longest_gop * pixels > _JUMP_PIXELS)

    def decode(seek_copy: Encoder | None) -> FrameIndex:
        def on_frame(number: int, frame: VideoFrame) -> None:
            if seek_copy:
                seek_copy.write(frame)
            progress(number + 1, max(number + 1, len(packets.stamps)))

        return packets.decoded_index(on_frame)

    # Packets can claim to be keyframes and turn out not to be, so only decoding shows that no copy is needed.
    index = None if is_slow(packets.keys, len(packets.stamps)) else decode(None)
    seek_entries = {}
    if index is None or is_slow(index.entries, len(index.times)):
        gop = np.clip(RECENT_PIXELS // pixels, *_SEEK_COPY_GOPS)
        options = {"preset": "ultrafast", "crf": "24", "g": str(gop), "x264-params": "cabac=1:deblock=1"}
        with closing(Encoder(draft / SEEK_COPY, 30, options)) as seek_copy:
            index = decode(seek_copy)
        seek_entries = survey(Source(draft / SEEK_COPY, "mov", source.name)).foretold_index().entries
    np.savez_compressed(
        draft / INDEX, times=index.times, entries=_rows(index.entries), seek_entries=_rows(seek_entries)
    )
    return {"kind": source.kind, "geometry": asdict(index.geometry), "fps": index.fps}


def _rows(entries: dict[int, int]) -> np.ndarray:
    return np.array(list(entries.items()), np.int64).reshape(-1, 2)
