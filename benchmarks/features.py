"""Every feature through every interface that offers it, on a usual clip and on one ten times as long.

python benchmarks/features.py [--frames 200 2000] [--only python command http page peer] [--detector yang]

The clip is footage/sports2d_demo_vp9.mp4 at 720p, played forth and back. Its keyframes are model-labelled, so only the
times mean anything. Detection takes a still for every 20th frame. A cell has the seconds for both lengths, and the peak
memory for the longer: of the process, or of the server with all its workers.
The peers need MEDIAPIPE_PYTHON, as in tracking.py.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from features_direct import OURS, PEERS, Inputs, apart, in_a_fresh_process, prepare
from features_served import through_http, through_page
from judging import Cost, posemend, run

Costs = dict[str, Cost]
PEER_NAMES = {
    "import": "decoding alone",
    "detect": "MediaPipe",
    "track": "MediaPipe",
    "propagate": "OpenCV's point tracking",
    "score": "pycocotools",
    "export": "decoding and JPEG alone",
}


def through_python(inputs: Inputs) -> Costs:
    return {name: apart(step, inputs) for name, step in OURS.items()}


def through_command(inputs: Inputs) -> Costs:
    folder, detector = inputs.folder, ("--detector", inputs.detector)
    project, out = folder / "command-project", ("-o", folder / "command.json")
    costs = {
        "import": posemend("add", project, inputs.video, "--no-track"),
        "import labels": posemend("import", project, inputs.truth, "--as", "labels"),
        "detect": posemend("detect", inputs.stills, *out, *detector),
        "track": posemend("track", inputs.video, *out, *detector, "--correct", "none"),
        "correct": posemend("track", inputs.video, *out, *detector, "--correct", "double"),
        "propagate": posemend("propagate", inputs.video, "--labels", inputs.keys, *out, *detector),
        "score": posemend("evaluate", out[1], inputs.truth),
        "export": posemend("export", project, "-o", folder / "command.zip"),
    }
    # The command corrects only after tracking.
    return costs | {"correct": Cost(costs["correct"].seconds - costs["track"].seconds, costs["correct"].megabytes)}


def through_peers(inputs: Inputs) -> Costs:
    mediapipe = os.environ["MEDIAPIPE_PYTHON"], Path(__file__).with_name("mediapipe_peer.py")
    costs = {"detect": run(*mediapipe, *inputs.stills.iterdir()), "track": run(*mediapipe, inputs.video)}
    return costs | {name: apart(step, inputs) for name, step in PEERS.items()}


INTERFACES: dict[str, Callable[[Inputs], Costs]] = {
    "python": through_python,
    "command": through_command,
    "http": through_http,
    "page": through_page,
    "peer": through_peers,
}


def table(found: dict[str, list[Costs]]) -> str:
    def cell(interface: str, feature: str) -> str:
        costs = [one[feature] for one in found[interface] if feature in one]
        text = " / ".join(f"{cost.seconds:.{1 + (cost.seconds < 1)}f}" for cost in costs)
        peer = f"{PEER_NAMES[feature]}: " if interface == "peer" and costs else ""
        return f"{peer}{text} s, {costs[-1].megabytes:.0f} MB" if costs else ""

    features = dict.fromkeys(feature for runs in found.values() for feature in runs[0])
    rows = [["", *found], ["---"] * (len(found) + 1)]
    rows += [[feature, *(cell(interface, feature) for interface in found)] for feature in features]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--only", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--detector", default="yang")
    chosen = parser.parse_args()
    found: dict[str, list[Costs]] = {interface: [] for interface in chosen.only}
    for frames in chosen.frames:
        with tempfile.TemporaryDirectory() as scratch:
            apart(prepare, inputs := Inputs(Path(scratch), frames, chosen.detector))
            for interface, runs in found.items():
                print(f"{frames} frames, {interface}", file=sys.stderr)
                runs.append(in_a_fresh_process(INTERFACES[interface], inputs))
    print(table(found))


if __name__ == "__main__":
    main()
