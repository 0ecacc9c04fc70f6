"""MODEC and T-CDBN.

stills      stills/flic_test with its torso boxes: the authors' model, and the shipped one
clips       clips/upper: T-CDBN beside MODEC frame by frame, and what correction adds
speed       footage/sleap_dance.mp4, whole and from the hips up, beside MediaPipe Pose, as in tracking.py
ablation    clips/upper: each of the three terms, M, k, Q, the decay, and the modes that are searched
framing     how often the choice of tracker is the better one, and what it is for each video in footage/
training    the three trainers, as the shipped weights were made
"""

import pickle
import zlib
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from av import VideoFrame
from judging import CLIPS, SETS_OF_ONE_PERSON, SHARED, judge, posemend, run_parts, seconds
from tracking import DANCE, FOOTAGE, beside_mediapipe

from posecore.detect import load_detector
from posecore.detect.modec.detector import ModecDetector
from posecore.detect.modec.finder import shipped_finder
from posecore.detect.modec.model import load_modec_model
from posecore.formats.coco import read_coco
from posecore.poses import OCCLUDED, VISIBLE, Track, torso_sizes
from posecore.track import track_people
from posecore.track.framing import judge_framing
from posecore.track.tcdbn.settings import DECAYS, TERMS
from posecore.video import Clip, MemoryClip, open_clip
from posecore.video.encoder import Encoder

STILLS, UPPER = SHARED / "stills", CLIPS / "upper"
ARMS, LEGS = ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")


def stills(folder: Path) -> None:
    labels = STILLS / "flic_test.json"
    for name, more in ("authors", ["--model", SHARED / "models/MODEC-model.mat"]), ("shipped", []):
        out = folder / f"flic_{name}.json"
        cost = posemend("detect", STILLS / "flic_test", "--detector", "modec", "--boxes", labels, *more, "-o", out)
        print(f"{name}: {cost.seconds:.0f} s")
        judge("stills", labels, out)


def clips(folder: Path) -> None:
    for method, mode in ("full", "none"), ("local", "none"), ("tcdbn", "none"), ("tcdbn", "double"):
        out = folder / f"{method}_{mode}"
        cost = posemend("track", UPPER, "--detector", "modec", "--method", method, "--correct", mode, "-o", out)
        print(f"--method {method} --correct {mode}: {cost.seconds:.0f} s")
        judge("track", UPPER, out)


def speed(folder: Path) -> None:
    detector = load_detector("modec")
    with open_clip(DANCE) as clip:
        (track,) = track_people(clip, detector, method="tcdbn")
        hips = np.nanmedian(track.xy[:, [track.skeleton.index(f"{side}_hip") or 0 for side in ("left", "right")], 1])
        encoder = Encoder(upper := folder / "upper.mp4", round(clip.fps), {"crf": "18"})
        for image in clip.frames():
            encoder.write(VideoFrame.from_ndarray(image[: int(hips) // 2 * 2], "rgb24"))
        encoder.close()

    for video in DANCE, upper:
        print(f"{video.name}:", beside_mediapipe(detector, [video], method="tcdbn"), "(target 60 frames/s)")


def _labelled(name: str) -> list[tuple[Clip, Track]]:
    pairs: list[tuple[Clip, Track]] = []
    for labels in sorted((CLIPS / name).glob("*.json")):
        with open_clip(labels.with_suffix(".mp4")) as clip:
            pairs.append((MemoryClip(list(clip.frames()), clip.fps), read_coco(labels).tracks(len(clip))[1]))
    return pairs


def _hits(truth: Track, tracks: list[Track], kinds: tuple[str, ...]) -> np.ndarray:
    """The judge's rule, for each visible joint of those kinds."""
    counted = (truth.state == VISIBLE) & [joint.endswith(kinds) for joint in truth.skeleton.joints]
    xy = tracks[0].as_skeleton(truth.skeleton).xy if tracks else np.nan
    return (np.linalg.norm(xy - truth.xy, axis=2) <= 0.2 * torso_sizes(truth.skeleton, truth.xy)[:, None])[counted]


def _remembering(search: Callable[..., object]) -> Callable[..., object]:
    known: dict[tuple[int, bytes], object] = {}

    def remembered(image: np.ndarray, *arguments: object) -> object:
        if (key := (zlib.crc32(image.data), pickle.dumps(arguments))) not in known:
            known[key] = search(image, *arguments)
        return known[key]

    return remembered


def ablation(folder: Path) -> None:
    """Also without the finder's word on the arms, which leaves more to the paper's terms."""
    helped, pairs = ModecDetector(load_modec_model(), copy(shipped_finder())), _labelled("upper")
    for name in "scan", "follow":  # no setting changes what the finder sees
        setattr(helped.finder, name, _remembering(getattr(helped.finder, name)))
    detectors = helped, ModecDetector(helped.model, helped.finder, finder_say=0)
    variants: list[dict[str, Any]] = [
        {},
        *({"terms": tuple(term for term in TERMS if term != out)} for out in TERMS),
        {"terms": TERMS[:1]},
        *({"modes": modes} for modes in (4, 8, 16)),
        *({"window": window} for window in (1, 2, 4, 12)),
        *({"top_modes": top} for top in (1, 3, 10)),
        *({"decay": decay} for decay in DECAYS[1:]),
        *({"searched": searched} for searched in (4, 32)),
    ]
    print(f"{'PCK':52} shipped  MODEC alone")
    for settings in variants:
        row = []
        for detector in detectors:
            hits = [
                _hits(truth, track_people(clip, detector, method="tcdbn", **settings), ARMS) for clip, truth in pairs
            ]
            row.append(100 * np.concatenate(hits).mean())
        print(f"{settings or 'the usual settings'!s:52}{row[0]:8.1f}{row[1]:13.1f}", flush=True)


def _from_the_hips_up(clip: Clip, truth: Track) -> tuple[Clip, Track] | None:
    """A still camera on the upper body, 240 pixels high. None if the person does not keep to one height."""
    shoulders, hips = (
        truth.xy[:, [joint.endswith(kind) for joint in truth.skeleton.joints]].reshape(-1, 2)
        for kind in ("shoulder", "hip")
    )
    size, bottom = np.nanmedian(torso_sizes(truth.skeleton, truth.xy)), int(np.nanmedian(hips[:, 1]))
    low, high = np.nanmin(shoulders, axis=0), np.nanmax(shoulders, axis=0)
    if high[1] - low[1] > 0.8 * size or bottom - high[1] < 0.3 * size:
        return None
    (left, top), right = np.maximum(low - size * np.array([1.3, 0.9]), 0).astype(int), int(high[0] + 1.3 * size)
    zoom = 240 / (bottom - top)
    frames = [
        cv2.resize(image[top:bottom, left:right], None, None, zoom, zoom, cv2.INTER_CUBIC) for image in clip.frames()
    ]
    xy = (truth.xy - [left, top] + 0.5) * zoom - 0.5
    cut_off = ((xy < 0) | (xy >= frames[0].shape[1::-1])).any(axis=2)
    return MemoryClip(frames, clip.fps), replace(truth, xy=xy, state=np.where(cut_off, OCCLUDED, truth.state))


def framing(folder: Path) -> None:
    """A choice is right if it is within 2 points of the better tracker, on the limb joints that are in view."""
    trackers = [(load_detector("yang"), "local"), (load_detector("modec"), "tcdbn")]
    print(f"{'set':16} clips  upper body  right   PCK of: full body  upper body  the choice  the better")
    for name in SETS_OF_ONE_PERSON:
        whole = _labelled(name)
        halves = [half for pair in whole if name != "upper" and (half := _from_the_hips_up(*pair))]
        for caption, pairs in (name, whole), (f"{name}, cropped", halves):
            rows = []
            for clip, truth in pairs:
                kinds = ARMS + LEGS if truth.skeleton.index("left_knee") is not None else ARMS
                pck = [100 * _hits(truth, track_people(clip, d, method=m), kinds).mean() for d, m in trackers]
                chosen = pck[upper := judge_framing(clip).upper_body]
                rows.append([upper, chosen >= max(pck) - 2, *pck, chosen, max(pck)])
            if rows:
                counts, means = np.sum(rows, axis=0)[:2].astype(int), np.mean(rows, axis=0)[2:]
                print(f"{caption:16}{len(rows):6}{counts[0]:12}{counts[1]:7}{'':9}", *(f"{n:11.1f}" for n in means))
    for video in FOOTAGE:
        with open_clip(video) as clip:
            print(f"{video.name:44}{judge_framing(clip).reason} ({seconds(judge_framing, clip):.1f} s)")


def training(folder: Path) -> None:
    flic, moving = STILLS / "flic_train.json", [CLIPS / name for name in ("jhmdb", "parkour", "penn")]
    finder = ["--upper-body", flic, STILLS / "lsp_train.json", "--observer-sides", STILLS / "parse_train.json"]
    for name, *arguments in (
        ["modec", flic],
        ["yang", *finder, "--negatives", STILLS / "negatives"],
        ["tcdbn", *moving, "--motion", SHARED / "penn_motion.npz"],
    ):
        cost = posemend("train", name, *arguments, "-o", folder / f"{name}.npz")
        print(f"train {name}: {cost.seconds / 60:.1f} minutes, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    run_parts(__doc__, stills, clips, speed, ablation, framing, training)
