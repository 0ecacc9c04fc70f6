"""A simulated labeller's work until 98% of a clip's joints are right, with Posemend and with straight lines.

python benchmarks/labeller.py [--shared FOLDER] [--every N] [--network]

The labeller sees only the frames that the tool opens. On each, they drag the joints that are over 0.2 torso from the
truth onto it, and accept the others as shown. The run ends when 98% of the person's labelled joints are right.

Posemend opens the head of its review queue. The other tool draws straight lines, and opens the middle of the widest
gap. Both start either from exact labels on every 10th frame, or from nothing. In that case the labeller first steps
through every 10th frame, where Posemend shows its first guess, with the tracker as guide, and the other tool shows
the keyframe before. Each set of clips is filled with weights that never saw it.

With --network, the tracker is BlazePose, which sees no label, and its track is evidence from either start.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from judging import SHARED
from propagation import Person, people, straight_lines, unseen_weights

from posecore.detect import load_detector
from posecore.poses import ABSENT, Track
from posecore.propagate import neighbouring_frames, propagate_frames, review_queue
from posecore.track import track_people

GOAL = 0.98
STEP = 10


class Lines:
    """The tool that draws straight lines."""

    def __init__(self, person: Person, keys: Track) -> None:
        self.person, self.keys = person, keys

    def shown(self, frames: range) -> np.ndarray:
        return straight_lines(self.keys)[frames]

    def edited(self, frame: int) -> None:
        """Lines are drawn anew whenever they are shown."""

    def next_frame(self) -> int:
        waiting = np.flatnonzero(self.person.truth.present & ~self.keys.present)
        return int(waiting[abs(waiting[:, None] - np.flatnonzero(self.keys.present)).min(axis=1).argmax()])


class Posemend:
    """Propagation as the editor runs it: the frames beside an edit are worked out again before they are shown."""

    def __init__(self, person: Person, keys: Track, guide: Track | None = None, sighted: Track | None = None) -> None:
        self.person, self.keys, self.guide, self.sighted = person, keys, guide, sighted
        self.track, self.stale = keys.copy(), np.ones(len(keys), bool)

    def shown(self, frames: range) -> np.ndarray:
        if (stale := np.array(frames)[self.stale[frames]]).size:
            run, weights = range(stale[0], stale[-1] + 1), unseen_weights(self.person.group)
            self.track[list(run)] = propagate_frames(
                self.person.clip, self.keys, run, self.guide, sighted=self.sighted, weights=weights
            )
            self.stale[run] = False
        return self.track.xy[frames]

    def edited(self, frame: int) -> None:
        self.stale[neighbouring_frames(self.keys, frame)] = True

    def next_frame(self) -> int:
        # Only what the truth has a label for can be looked at.
        waiting = (self.person.truth.state != ABSENT) & ~self.keys.present[:, None]
        track = self.track.copy()
        track.score[~waiting] = 1
        track.state[waiting] = self.person.truth.state[waiting]
        return review_queue(track, 1)[0].frame


def check_frame(tool: Lines | Posemend, frame: int) -> int:
    """Drag what misses and accept the rest. Returns the drags."""
    truth = tool.person.truth
    xy = truth.xy.copy()
    xy[frame] = tool.shown(range(frame, frame + 1))[0]
    dragged = tool.person.misses(xy)[frame]
    kept = ~dragged & (truth.state[frame] != ABSENT)
    tool.keys[[frame]] = truth[[frame]]
    tool.keys.xy[frame, kept] = xy[frame, kept]
    tool.edited(frame)
    return int(dragged.sum())


def label(tool: Lines | Posemend) -> np.ndarray:
    """The frames opened and the joints dragged: on every 10th frame, if those are not given, and then in review."""
    person = tool.person
    stepped = [check_frame(tool, frame) for frame in person.keyframes(STEP) if not tool.keys.present[frame]]
    reviewed = []
    while person.misses(tool.shown(range(len(person.truth)))).sum() > (1 - GOAL) * np.count_nonzero(person.truth.state):
        reviewed.append(check_frame(tool, tool.next_frame()))
    return np.array([len(stepped), sum(stepped), len(reviewed), sum(reviewed)])


def show(caption: str, work: dict[str, np.ndarray]) -> None:
    """`work` has, by set: (lines, Posemend) rows of `label`'s counts."""
    print(f"\n{caption:24}{'frames opened':>18}{'drags on keyframes':>22}{'drags in all':>18}")
    print(f"{'':24}{'lines':>8}{'posemend':>10}{'lines':>12}{'posemend':>10}{'lines':>8}{'posemend':>10}{'ratio':>8}")
    for group, counts in (work | {"all": sum(work.values(), np.zeros((2, 4), int))}).items():
        frames, early, drags = counts[:, 0] + counts[:, 2], counts[:, 1], counts[:, 1] + counts[:, 3]
        ratio = f"{drags[1] / drags[0]:.2f}" if drags[0] else "-"
        print(f"{group:24}{frames[0]:8}{frames[1]:10}{early[0]:12}{early[1]:10}{drags[0]:8}{drags[1]:10}{ratio:>8}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shared", type=Path, default=SHARED, help="the folder with clips/")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth clip of the large sets")
    parser.add_argument("--network", action="store_true")
    arguments = parser.parse_args()
    detector = (
        load_detector("blazepose", arguments.shared / "models/blazepose") if arguments.network else load_detector()
    )
    given: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((2, 4), int))
    bare = given.copy()
    for person in people(arguments.shared, arguments.every):
        frames, skeleton = person.keyframes(STEP), person.truth.skeleton
        guide = None
        if skeleton.index("left_wrist") is not None:
            guide = next((found.as_skeleton(skeleton) for found in track_people(person.clip, detector)), None)
        sighted = guide if arguments.network else None
        for work, keys, far in (given, frames, None), (bare, [], guide):
            tools = Lines(person, person.keys(keys)), Posemend(person, person.keys(keys), far, sighted)
            work[person.group] += [label(tool) for tool in tools]
    show("every 10th frame given", given)
    show("from nothing", bare)


if __name__ == "__main__":
    main()
