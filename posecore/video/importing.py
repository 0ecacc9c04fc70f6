"""Taking a clip into a project, with every frame decoded once so that no fault surfaces after labelling has begun."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np
from av import VideoFrame

from posecore.progress import Progress, no_progress
from posecore.video.decoder import RECENT_PIXELS, Source
from posecore.video.encoder import Encoder
from posecore.video.index import FrameIndex, survey
from posecore.video.opening import recognise
from posecore.video.stored import FORMAT_VERSION, INDEX, ORIGINAL, RECORD, SEEK_COPY, StoredClip, fingerprint

# The most that a jump may have to decode in an original: 8 frames of 1080p. The seek copy is cheaper a frame.
_JUMP_PIXELS = 17_000_000
_SEEK_COPY_GOPS = (6, 30)


def import_clip(
    source: Path,
    folder: Path,
    *,
    keep: Literal["copy", "move", "link"] = "copy",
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
        frame_files: Sequence[str] = ()
        if isinstance(found, Source):
            record |= _index_video(found, draft, progress)
        else:
            with found, closing(found.frames()) as frames:
                for done, _ in enumerate(frames, 1):
                    progress(done, len(found))
            record["kind"], frame_files = "frames", found.files
        (draft / RECORD).write_text(json.dumps(record, indent=1))
        if keep == "move":
            shutil.move(source, draft / ORIGINAL)
        elif keep == "copy":
            _copy(source, draft / ORIGINAL, frame_files)
        draft.rename(folder)
    return StoredClip(folder)


def _copy(source: Path, target: Path, frame_files: Sequence[str]) -> None:
    if not source.is_dir():
        shutil.copyfile(source, target)
        return
    target.mkdir()
    for file in frame_files:
        shutil.copyfile(source / file, target / file)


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
