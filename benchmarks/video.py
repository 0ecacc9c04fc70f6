"""Importing and seeking in a long 1080p clip with a keyframe every 250 frames.

python benchmarks/video.py [--frames 18000] [--loop VIDEO]

The clip is one piece repeated: by default a pan over the sample, with sensor noise, in 8 Mbit/s H.264 with B-frames.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np
from judging import seconds

from posecore.sample import sample_clip
from posecore.video import StoredClip, import_clip, open_clip
from posecore.video.encoder import Encoder

GOP = 250
TRIALS = 100
PLAYBACK_PAUSE = 1 / 30
JUMP_TARGET, STEP_TARGET = 100, 10


def write_piece(path: Path) -> None:
    random = np.random.default_rng(0)
    noise = random.integers(0, 7, (1200, 1920, 3), np.uint8)
    options = {"preset": "superfast", "b": "8M", "g": str(GOP), "bf": "3", "x264-params": "scenecut=0"}
    with closing(Encoder(path, 30, options)) as encoder:
        for number, picture in enumerate(sample_clip(GOP)[0].frames()):
            pan = number * 240 // GOP
            view = cv2.resize(picture, (2160, 1620))[200:1280, pan : pan + 1920]
            noisy = np.asarray(cv2.add(view, noise[random.integers(120) :][:1080]), np.uint8)
            encoder.write(av.VideoFrame.from_ndarray(noisy, "rgb24"))


def write_loop(piece: Path, path: Path, frames: int) -> None:
    with av.open(piece) as source, av.open(path, "w") as out:
        stream = source.streams.video[0]
        copy = out.add_stream_from_template(stream)
        packets = [(bytes(p), p.pts or 0, p.dts or 0, p.is_keyframe) for p in source.demux(stream) if p.size]
        for number, (data, pts, dts, is_keyframe) in enumerate(islice(cycle(packets), frames)):
            packet, shift = av.Packet(data), number // len(packets) * (stream.duration or 0)
            packet.stream, packet.time_base, packet.is_keyframe = copy, stream.time_base, is_keyframe
            packet.pts, packet.dts = pts + shift, dts + shift
            out.mux(packet)


def timed(work: Callable[..., object], *arguments: object) -> float:
    return 1000 * seconds(work, *arguments)


def show(caption: str, milliseconds: list[float], target: float | None = None) -> None:
    median, p95, worst = np.percentile(milliseconds, [50, 95, 100])
    verdict = f"   target {target} ms: {'met' if p95 <= target else 'MISSED'} at the 95th percentile" if target else ""
    print(f"{caption:38}median {median:6.1f} ms   95th percentile {p95:6.1f} ms   worst {worst:6.1f} ms{verdict}")


def time_each(read: Callable[[int], object], frames: Iterable[int], pause: float = 0) -> list[float]:
    times = []
    for frame in frames:
        times.append(timed(read, int(frame)))
        time.sleep(pause)
    return times


def measure_plain(video: Path) -> None:
    print(f"open_clip: {timed(open_clip, video):.0f} ms")
    with open_clip(video) as clip, av.open(video) as container:
        count = min(len(clip), 2 * GOP)
        container.streams.video[0].codec_context.thread_type = "AUTO"
        bare = timed(lambda: sum(1 for _ in islice(container.decode(video=0), count)))
        ours = timed(lambda: sum(1 for _ in clip.frames(0, count)))
    print(f"frames(), as RGB: {1000 * count / ours:.0f} frames/s; bare decoding: {1000 * count / bare:.0f} frames/s")


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def measure_import(video: Path, stored: Path) -> None:
    peaks = {}

    def note_memory(done: int, total: int) -> None:
        if done in (total // 10, total // 2, total):
            peaks[done] = peak_megabytes()

    start, cpu = time.perf_counter(), time.process_time()
    with import_clip(video, stored, keep="link", progress=note_memory) as clip:
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
        print(f"import of {len(clip):,} frames of {clip.width}x{clip.height}: {seconds:.0f} s ({cpu:.0f} s of CPU)")
    print("peak memory:", ", ".join(f"{peak:.0f} MB after {done:,} frames" for done, peak in peaks.items()))


def measure_stored(clip: StoredClip) -> None:
    places = np.random.default_rng(0).integers(1, len(clip), (3, TRIALS))
    middle = len(clip) // 2
    show("any frame, JPEG", time_each(clip.jpeg, places[0], PLAYBACK_PAUSE), JUMP_TARGET)
    for way, frames in ("next", range(middle, middle + TRIALS)), ("previous", range(middle)[::-1][:TRIALS]):
        show(f"{way} frame, JPEG, at 30 a second", time_each(clip.jpeg, frames, PLAYBACK_PAUSE)[1:], STEP_TARGET)
    show("next frame, JPEG, with no pause", time_each(clip.jpeg, range(TRIALS))[1:])
    show("any frame, RGB, quick", time_each(clip.quick.read, places[1]))
    show("next frame, RGB, exact", time_each(clip.read, range(middle, middle + TRIALS))[1:])
    show("any frame, RGB, exact", time_each(clip.read, places[2, :10]))
    likeness = min(cv2.PSNR(clip.quick.read(frame), clip.read(frame)) for frame in range(24))
    print(f"quick against exact pixels: at least {likeness:.1f} dB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=18_000)
    parser.add_argument("--loop", type=Path, metavar="VIDEO", help="repeat this MP4 in place of the drawn piece")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        video, stored = Path(scratch, "long.mp4"), Path(scratch, "stored")
        if not (piece := arguments.loop):
            with ProcessPoolExecutor(1) as other_process:  # whose memory is not counted
                other_process.submit(write_piece, piece := Path(scratch, "piece.mp4")).result()
        write_loop(piece, video, arguments.frames)
        measure_import(video, stored)
        added = sum(file.stat().st_size for file in stored.iterdir())
        print(f"disk: {added / 1e6:.0f} MB beside the original's {video.stat().st_size / 1e6:.0f} MB")
        print(f"opening it and its first JPEG: {timed(lambda: StoredClip(stored).jpeg(0)):.0f} ms")
        with StoredClip(stored) as clip:
            measure_stored(clip)
        measure_plain(video)
    print(f"peak memory in all: {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
