"""The network. MEDIAPIPE_PYTHON names the Python of an environment of its own that has mediapipe==0.10.21.

stills       the judge's PCK on stills/lsp_test
parity       how far one look's landmarks lie from MediaPipe's own, with the crop chosen as it chooses it
clips        the judge's PCK on the clips of one person, and how well the joints' chances hold
speed        frames a second beside MediaPipe Pose, on each video in footage/ and on those clips
correction   what the SVMs add to the tracks, without labels and between keyframes
identity     the four people of clips/posetrack, started from their first poses

Propagation with the network is in propagation.py and labeller.py, under --network.
"""

import json
import subprocess
from itertools import pairwise
from pathlib import Path

import numpy as np
from judging import BLAZEPOSE, CLIPS, SETS_OF_ONE_PERSON, SHARED, judge, posemend, run_parts
from tracking import DANCE, FOOTAGE, as_whole_processes, beside_mediapipe, peer, show_identities

from posecore.detect import blazepose
from posecore.detect.blazepose.networks import LANDMARKS, Crop
from posecore.detect.blazepose.readout import LIMB_JOINTS, Reading, rows
from posecore.formats.coco import read_coco
from posecore.poses import VISIBLE, torso_sizes
from posecore.video import read_image

NETWORK = ("--detector", "blazepose", "--model", BLAZEPOSE)
VIDEOS = [video for name in SETS_OF_ONE_PERSON for video in sorted((CLIPS / name).glob("*.mp4"))]


def stills(folder: Path) -> None:
    cost = posemend("detect", SHARED / "stills/lsp_test", *NETWORK, "-o", folder / "lsp.json")
    judge("stills", SHARED / "stills/lsp_test.json", folder / "lsp.json")
    print(f"{cost.seconds:.0f} s, {cost.megabytes:.0f} MB (target 82)")


def parity(folder: Path) -> None:
    files, networks = sorted((SHARED / "stills/lsp_test").glob("*.jpg"))[:200], blazepose.load(BLAZEPOSE).networks
    limbs, gaps, agreed = rows(LANDMARKS, *LIMB_JOINTS), [], 0
    lines = subprocess.run(peer(*files), capture_output=True, check=True).stdout.splitlines()
    for image, theirs in zip(map(read_image, files), map(json.loads, lines), strict=True):
        size = np.array(image.shape[1::-1])
        people = networks.people(image, Crop((size - 1) / 2, size.max()), 0.5)
        look = networks.look(image, people[0][1]) if people else None
        agreed += bool(look and look.presence > 0.5) == bool(theirs)
        if look and theirs:
            xy = np.array(theirs) * size - 0.5
            gaps.append(
                np.linalg.norm(Reading.of(look, image).xy[limbs] - xy[limbs], axis=1) / torso_sizes(LANDMARKS, xy)
            )
    print(f"whether there is a person: the same answer on {agreed} of {len(files)} pictures")
    print(f"limb joints: a median of {np.median(gaps):.3f} torso apart, {np.mean(np.less(gaps, 0.1)):.1%} within 0.1")


def _track_sets(out: Path, *options: object, keys: Path | None = None) -> None:
    for name in SETS_OF_ONE_PERSON:
        posemend(
            "track", CLIPS / name, *NETWORK, "-o", out / name, *options, *(("--labels", keys / name) if keys else ())
        )


def clips(folder: Path) -> None:
    _track_sets(folder / "default")
    judge("track", CLIPS, folder / "default")
    judged = []
    for video in VIDEOS:
        name = video.relative_to(CLIPS).with_suffix(".json")
        found = read_coco(folder / "default" / name)
        truth = read_coco(CLIPS / name).tracks(len(found.images))[1]
        for track in (one.as_skeleton(truth.skeleton) for one in found.tracks(len(truth)).values()):
            errors = np.linalg.norm(track.xy - truth.xy, axis=2) / torso_sizes(truth.skeleton, truth.xy)[:, None]
            limbs = rows(truth.skeleton, *LIMB_JOINTS)
            judged.append(np.dstack([track.score, errors <= 0.2])[:, limbs][truth.state[:, limbs] == VISIBLE])
    chance, right = np.concatenate(judged).T
    for low, high in [*pairwise([0, 0.5, 0.7, 0.9, 1]), (0, 1)]:
        among = (chance >= low) & (chance < high)
        print(f"chances of {low} to {high}: said {chance[among].mean():.0%}, {right[among].mean():.0%} are right")


def speed(folder: Path) -> None:
    detector = blazepose.load(BLAZEPOSE)
    for video in FOOTAGE:
        print(f"{video.name}:", beside_mediapipe(detector, [video], rounds=3 if video == DANCE else 1))
    print(f"{len(VIDEOS)} short clips:", beside_mediapipe(detector, VIDEOS, rounds=1))
    print(f"{DANCE.name} as whole processes:", as_whole_processes(folder, *NETWORK))


def correction(folder: Path) -> None:
    judge("keys", CLIPS, folder / "keys")
    for mode in "none", "double":
        print(f"\n--correct {mode}, and then with --labels (which leaves out animals and posetrack)")
        _track_sets(folder / mode, "--correct", mode)
        judge("track", CLIPS, folder / mode)
        _track_sets(folder / f"keyed_{mode}", "--correct", mode, keys=folder / "keys")
        judge("fill", CLIPS, folder / f"keyed_{mode}")


def identity(folder: Path) -> None:
    show_identities(blazepose.load(BLAZEPOSE))


if __name__ == "__main__":
    run_parts(__doc__, stills, parity, clips, speed, correction, identity)
