"""For features.py: the inputs, and each feature and peer as Python calls. A step runs in a fresh process.

A step makes ready, and returns the call that is timed.
"""

import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, nullcontext, redirect_stdout
from dataclasses import dataclass
from itertools import cycle, islice, pairwise
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

from judging import SHARED, Cost, seconds

STRIDE, STILL_EVERY, SIZE = 10, 20, (1280, 720)
Work = Callable[[], object]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Inputs:
    folder: Path
    frames: int
    detector: str

    video = property(lambda self: self.folder / "clip.mp4")
    stills = property(lambda self: self.folder / "stills")
    keys = property(lambda self: self.folder / "keys.json")
    truth = property(lambda self: self.folder / "truth.json")
    guess = property(lambda self: self.folder / "guess.json")


def _measured(step: Callable[[Inputs], Work], inputs: Inputs) -> Cost:
    with redirect_stdout(None):
        return Cost(seconds(step(inputs)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def in_a_fresh_process(call: Callable[..., Result], *arguments: object) -> Result:
    """A process inherits its parent's peak memory, so the parent must stay small."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(call, *arguments).result()


def apart(step: Callable[[Inputs], Work], inputs: Inputs) -> Cost:
    return in_a_fresh_process(_measured, step, inputs)


def prepare(inputs: Inputs) -> Work:
    import av
    import cv2
    import numpy as np

    from posecore.detect import load_detector
    from posecore.formats.coco import write_coco
    from posecore.poses import PoseSet, Track
    from posecore.skeleton import BODY14
    from posecore.track import track_people
    from posecore.video import MemoryClip, encode_jpeg, open_clip
    from posecore.video.encoder import Encoder

    def save(track: Track, path: Path) -> None:
        write_coco(PoseSet.from_tracks(BODY14, {1: track}, inputs.frames, *SIZE), path)

    with open_clip(SHARED / "footage/sports2d_demo_vp9.mp4") as source:
        pictures = [cv2.resize(picture, SIZE, interpolation=cv2.INTER_AREA) for picture in source.frames()]
    order = list(islice(cycle([*range(len(pictures)), *range(len(pictures) - 2, 0, -1)]), inputs.frames))
    inputs.stills.mkdir()
    with closing(Encoder(inputs.video, 30, {"preset": "veryfast", "crf": "20"})) as encoder:
        for frame, place in enumerate(order):
            encoder.write(av.VideoFrame.from_ndarray(np.asarray(pictures[place], np.uint8), "rgb24"))
            if frame % STILL_EVERY == 0:
                (inputs.stills / f"{frame}.jpg").write_bytes(encode_jpeg(pictures[place]))
    truth = track_people(MemoryClip(pictures), load_detector(inputs.detector))[0].as_skeleton(BODY14)[order]
    keys, guess = Track.empty(BODY14, inputs.frames), truth.copy()
    keys[::STRIDE] = truth[::STRIDE]
    guess.xy[:] += np.random.default_rng(0).normal(0, 5, guess.xy.shape)
    for track, path in (truth, inputs.truth), (keys, inputs.keys), (guess, inputs.guess):
        save(track, path)
    return list


def import_video(inputs: Inputs) -> Work:
    from posecore.video import import_clip

    return lambda: import_clip(inputs.video, inputs.folder / "python-clip", keep="copy", name="clip").close()


def import_labels(inputs: Inputs) -> Work:
    from posecore.formats.reading import read_labels

    return lambda: read_labels(inputs.truth)


def detect(inputs: Inputs) -> Work:
    from posecore.detect import detect_people, load_detector
    from posecore.video import read_image

    detector = load_detector(inputs.detector)
    return lambda: [detect_people(detector, read_image(path)) for path in inputs.stills.iterdir()]


def track(inputs: Inputs) -> Work:
    from posecore.detect import load_detector
    from posecore.track import track_people
    from posecore.video import open_clip

    detector = load_detector(inputs.detector)
    return lambda: track_people(open_clip(inputs.video), detector)


def correct(inputs: Inputs) -> Work:
    from posecore.correct import correct_track
    from posecore.detect import load_detector
    from posecore.formats.coco import read_coco
    from posecore.video import open_clip

    detector, tracked = load_detector(inputs.detector), read_coco(inputs.truth).tracks(inputs.frames)[1]
    return lambda: correct_track(open_clip(inputs.video), tracked, detector=detector)


def propagate(inputs: Inputs) -> Work:
    from posecore.formats.coco import read_coco
    from posecore.propagate import propagate_people
    from posecore.video import open_clip

    return lambda: propagate_people(open_clip(inputs.video), read_coco(inputs.keys))


def score(inputs: Inputs) -> Work:
    from posecore import metrics
    from posecore.formats.coco import read_coco

    return lambda: metrics.score([metrics.pair_sets("clip", read_coco(inputs.truth), {"": read_coco(inputs.guess)})])


def export(inputs: Inputs) -> Work:
    from posecore.formats.coco import read_coco
    from posecore.formats.writing import Settings, write_bundle
    from posecore.video import open_clip

    data, settings = (
        read_coco(inputs.truth),
        Settings(images=True, video=lambda _: nullcontext(open_clip(inputs.video))),
    )
    return lambda: write_bundle([data], inputs.folder / "python.zip", settings)


def bare_decoding(inputs: Inputs) -> Work:
    import av

    container = av.open(inputs.video)
    container.streams.video[0].codec_context.thread_type = "AUTO"
    return lambda: sum(1 for _ in container.decode(video=0))


def bare_export(inputs: Inputs) -> Work:
    import cv2

    video = cv2.VideoCapture(str(inputs.video))
    return lambda: [len(cv2.imencode(".jpg", video.read()[1])[1]) for _ in range(inputs.frames)]


def point_tracking(inputs: Inputs) -> Work:
    """Lucas-Kanade, forwards and backwards between each two keyframes, as the judge's peer does."""
    import cv2
    import numpy as np

    from posecore.formats.coco import read_coco

    keys = np.nan_to_num(read_coco(inputs.keys).tracks(inputs.frames)[1].xy).astype(np.float32)

    def work() -> None:
        video, span = cv2.VideoCapture(str(inputs.video)), []
        for frame in range(inputs.frames):
            span.append(cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2GRAY))
            if len(span) > STRIDE:
                for xy, frames in (keys[frame - STRIDE], span), (keys[frame], span[::-1]):
                    for a, b in pairwise(frames):
                        xy = cv2.calcOpticalFlowPyrLK(a, b, xy, xy.copy(), winSize=(21, 21))[0]
                span = span[-1:]

    return work


def pycocotools_score(inputs: Inputs) -> Work:
    import numpy as np
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    def work() -> None:
        scoring = COCOeval(COCO(inputs.truth), COCO(inputs.guess), "keypoints")
        scoring.params.kpt_oks_sigmas = np.full(14, 0.07)
        scoring.evaluate()
        scoring.accumulate()

    return work


OURS = {
    "import": import_video,
    "import labels": import_labels,
    "detect": detect,
    "track": track,
    "correct": correct,
    "propagate": propagate,
    "score": score,
    "export": export,
}
PEERS = {"import": bare_decoding, "propagate": point_tracking, "score": pycocotools_score, "export": bare_export}
