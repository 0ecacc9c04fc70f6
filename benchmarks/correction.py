"""The trackers and the correction on the clips of one person.

methods     the judge's PCK and the area under the AP curve, for hog, local, single and double
full        the same for --method full, which takes longest
stages      what smoothing, the detector's further looks, the SVMs, the background pass and mining each add
keyframes   the judge's misses between keyframes, for the tracker and for double
speed       100 frames trained, mined and corrected, beside bags of words made window by window with cyvlfeat
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from judging import CLIPS, SETS_OF_ONE_PERSON, SHARED, judge, posemend, run_parts, seconds

from posecore.correct import Recipe, correct_track
from posecore.correct.words import CELL
from posecore.detect import load_detector
from posecore.features.filter_bank import SIDE
from posecore.formats.coco import read_coco, write_coco
from posecore.metrics import pair_sets, score
from posecore.poses import PoseSet, Track
from posecore.skeleton import BODY14
from posecore.track import track_people
from posecore.video import Clip, MemoryClip, open_clip

VIDEOS = [video.relative_to(CLIPS) for name in SETS_OF_ONE_PERSON for video in sorted((CLIPS / name).glob("*.mp4"))]
WINDOWS = 320_000
"""That the paper's method describes in 100 frames."""
STAGES = {
    "smoothing": Recipe(svms=False, looks=False),
    "smoothing_and_looks": Recipe(svms=False),
    "background_pass_alone": Recipe(mining=False),
    "mining_alone": Recipe(background_pass=False),
    "best_window": Recipe(together=False),
}

detector = cache(load_detector)


@cache
def tracked(video: Path) -> Track:
    with open_clip(CLIPS / video) as clip:
        return (track_people(clip, detector()) or [Track.empty(BODY14, len(clip))])[0]


def show(out: Path, method: Callable[[Clip, Track], Track]) -> None:
    for video in VIDEOS:
        with open_clip(CLIPS / video) as clip:
            track = method(clip, tracked(video)).as_skeleton(BODY14)
        write_coco(PoseSet.from_tracks(BODY14, {1: track}, len(clip), clip.width, clip.height), _json(out / video))
    print(f"\n{out.name}")
    judge("track", CLIPS, out)


def show_corrected(out: Path, mode: str | Recipe) -> None:
    show(out, lambda clip, track: correct_track(clip, track, mode=mode, detector=detector()))


def show_command(out: Path, *arguments: object) -> None:
    took = sum(posemend("track", CLIPS / name, "-o", out / name, *arguments).seconds for name in SETS_OF_ONE_PERSON)
    print(f"\n{out.name}: {took:.0f} s")
    judge("track", CLIPS, out)


def _json(video: Path) -> Path:
    return video.with_suffix(".json")


def show_ap_areas(folder: Path) -> None:
    """Of the layers that are in the folder, all with the tracker's box size."""
    names = [name for name in ("local", "full", "hog", "single", "double") if (folder / name).is_dir()]
    areas = []
    for group in SETS_OF_ONE_PERSON:
        clips = [
            pair_sets(video.stem, read_coco(CLIPS / file), {name: read_coco(folder / name / file) for name in names})
            for video in VIDEOS
            if (file := _json(video)).parent.name == group
        ]
        areas.append([score(clips).layers[name].ap_area for name in names])
    print("\nAP area, mean of the sets:", dict(zip(names, np.mean(areas, axis=0).round(3).tolist(), strict=True)))


def methods(folder: Path) -> None:
    show_command(folder / "hog", "--method", "hog")
    show(folder / "local", lambda clip, track: track)
    for mode in "single", "double":
        show_corrected(folder / mode, mode)
    show_ap_areas(folder)


def full(folder: Path) -> None:
    show_command(folder / "full", "--method", "full")
    show_ap_areas(folder)


def stages(folder: Path) -> None:
    for name, recipe in STAGES.items():
        show_corrected(folder / name, recipe)


def keyframes(folder: Path) -> None:
    for name in "jhmdb", "parkour", "penn":
        judge("keys", CLIPS / name, folder / "keys" / name)
        for mode in "none", "double":
            keys = folder / "keys" / name
            posemend("track", keys, "--labels", keys, "--correct", mode, "-o", folder / f"keyed_{mode}" / name)
            print(f"\n{mode}")
            judge("fill", CLIPS / name, folder / f"keyed_{mode}" / name)


def speed(folder: Path) -> None:
    from cyvlfeat.sift import dsift

    with open_clip(SHARED / "footage/sleap_dance.mp4") as video:
        clip = MemoryClip(list(video.frames(0, 100)))
    (track,) = track_people(clip, detector())
    image, random = clip.read(0).astype(np.float32), np.random.default_rng(0)
    words = random.random((100, 384), np.float32)

    def bag_of_words(x: int, y: int, side: int) -> np.ndarray:
        channels = image[y : y + side, x : x + side].transpose(2, 0, 1)
        descriptors = np.hstack([dsift(channel, 3, 3, fast=True, float_descriptors=True)[1] for channel in channels])
        return np.bincount((descriptors @ words.T).argmax(axis=1), minlength=100)

    ours = np.median([seconds(lambda: correct_track(clip, track, detector=detector())) for _ in range(5)])
    print(f"ours: {ours:.2f} s")
    for side in round(np.nanmedian(track.part_size)), SIDE * CELL:  # as in the video, and as scaled for ours
        corners = random.integers(0, [clip.width - side, clip.height - side], (2000, 2)).tolist()
        theirs = WINDOWS * np.mean([seconds(bag_of_words, x, y, side) for x, y in corners])
        print(f"{WINDOWS} windows of {side} px, from 2000: {theirs:.0f} s, {theirs / ours:.0f}x ours (target 100x)")


if __name__ == "__main__":
    run_parts(__doc__, methods, full, stages, keyframes, speed)
