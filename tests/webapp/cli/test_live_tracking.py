import json
import subprocess
import sys
from itertools import accumulate

import numpy as np
import pytest
from click.testing import CliRunner

from posecore.skeleton import BODY14
from tests.posecore.scenes import pictures, sample
from tests.posecore.video.making import write_video
from webapp.cli import main


def test_a_line_comes_while_the_stream_is_still_open(tmp_path):
    data = write_video(tmp_path / "walk.ts", pictures(), size=(480, 360)).read_bytes()
    command = [sys.executable, "-m", "webapp", "track", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tracker:
        tracker.stdin.write(data)
        tracker.stdin.flush()
        first = tracker.stdout.readline()
        tracker.stdin.close()
        lines = [json.loads(line) for line in [first, *tracker.stdout]]
    assert tracker.returncode == 0 and lines[-1]["frame_id"] == 29
    assert [line["frame_id"] + 1 for line in lines] == [*accumulate(line["dropped"] + 1 for line in lines)]
    line = next(line for line in lines if line["joints"])
    assert (line["width"], line["height"], list(line["joints"])) == (480, 360, list(BODY14.joints))
    head = sample(30)[1].xy[line["frame_id"], BODY14.index("head_top")]
    assert np.linalg.norm(line["joints"]["head_top"][:2] - head) < 20


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["camera:0", "--people", "2"], "live video takes no"),
        (["camera:0", "--correct", "double"], "live video takes no"),
        (["camera:0", "--method", "hog"], "--method local or tcdbn"),
        (["walk.mp4"], "Missing option '-o'"),
        (["walk.mp4", "-o", "a.json", "--method", "hog", "--window", "3"], "need --method tcdbn"),
    ],
)
def test_settings_that_do_not_fit_are_refused(arguments, message):
    result = CliRunner().invoke(main, ["track", *arguments])
    assert result.exit_code == 2 and message in result.output
