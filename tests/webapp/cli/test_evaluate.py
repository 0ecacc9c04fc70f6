import json
import re
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from posecore.formats.coco import read_coco, write_coco
from posecore.metrics import REPORT_FILES
from posecore.poses import Poses, PoseSet
from posecore.sample import sample_track
from posecore.skeleton import BODY14
from webapp.cli import main


def evaluate(*arguments):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments)])


def write(path, off_by=0.0, track=None):
    track = sample_track(10) if track is None else track
    track.xy[:] += off_by
    write_coco(PoseSet.from_tracks(BODY14, {1: track}, 10, 480, 360), path)
    return path


def test_layers_are_compared_and_a_report_is_written(tmp_path):
    layers = write(tmp_path / "near.json", 1), write(tmp_path / "far.json", 90)
    result = evaluate(*layers, write(tmp_path / "truth.json"), "--report", tmp_path / "report")
    assert re.search(r"near +100\.0 .*\nfar +0\.0 ", result.stdout)
    assert {file.name for file in (tmp_path / "report").iterdir()} == set(REPORT_FILES)
    assert json.loads((tmp_path / "report/report.json").read_text())["labelled_points"] == 140


def test_in_a_tree_a_missing_prediction_counts_as_misses(tmp_path):
    for name in "a/one.json", "b/two.json":
        write(tmp_path / "truth" / name)
    write(tmp_path / "guess/a/one.json", 1)
    result = evaluate(tmp_path / "guess", tmp_path / "truth")
    assert re.search(r"guess +50\.0 ", result.stdout)
    assert "two.json is missing" in result.stderr


def test_a_file_scored_against_itself_is_no_score_unless_asked_for(tmp_path):
    truth = write(tmp_path / "truth.json")
    assert "only hand back the labels" in evaluate(truth, truth).stderr
    assert re.search(r"truth +100\.0 +1\.000", evaluate(truth, truth, "--count-copies").stdout)


@pytest.mark.parametrize(
    ("truth", "cause"), [("empty.json", "no labels"), ("gone.json", "no such file"), ("text.json", "not valid JSON")]
)
def test_a_failure_is_one_line_and_writes_nothing(tmp_path, truth, cause):
    write(tmp_path / "empty.json", track=Poses.empty(BODY14, 10))
    (tmp_path / "text.json").write_text("hello")
    result = evaluate(write(tmp_path / "guess.json"), tmp_path / truth, "--report", tmp_path / "report")
    assert (result.exit_code, result.stdout) == (1, "")
    assert re.fullmatch(f"Error: .*{truth}: .*{cause}.*\n", result.stderr)
    assert not (tmp_path / "report").exists()


def test_pck_agrees_with_the_independent_scorer(tmp_path, shared):
    truth, random = shared / "clips/penn", np.random.default_rng(0)
    for file in truth.glob("*.json"):
        guess = read_coco(file)
        guess.poses.xy[:] += random.normal(0, 12, guess.poses.xy.shape)
        write_coco(guess, tmp_path / "guess" / file.name)
    judge = [sys.executable, shared / "bench/judge.py", "track", truth, tmp_path / "guess"]
    theirs = re.search(r"mean +([\d.]+)", subprocess.run(judge, capture_output=True, text=True, check=True).stdout)[1]
    assert 20 < float(theirs) < 95
    assert re.search(r"guess +([\d.]+)", evaluate(tmp_path / "guess", truth).stdout)[1] == theirs
