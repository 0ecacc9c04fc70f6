from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from posecore.detect import blazepose
from posecore.formats.coco import read_coco, write_coco
from posecore.poses import ABSENT, OCCLUDED, PoseSet
from posecore.propagate.plan import GUIDED_REACH
from posecore.sample import write_sample
from posecore.skeleton import BODY14
from tests.posecore.propagate.making import sample, take_away
from tests.posecore.scenes import errors, keys_on
from webapp.cli import main


def propagate(source, keys, out, *more):
    return CliRunner().invoke(main, ["propagate", *map(str, [source, "--labels", keys, "-o", out, *more])])


def write(path, *people, ids=(1,)):
    tracks = dict(zip(ids, people, strict=True))
    write_coco(PoseSet.from_tracks(people[0].skeleton, tracks, len(people[0]), 480, 360), path)
    return path


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    video = tmp_path_factory.mktemp("short") / "walk.mp4"
    return video, write_sample(video, 9)


def test_two_people_in_a_folder_of_frames_keep_their_ids_and_their_points(tmp_path):
    (left, walker), (right, waver) = sample(20, 31), sample(70, 81)
    waver.xy[..., 0] += 480
    (tmp_path / "frames").mkdir()
    for number, pair in enumerate(zip(left.frames(), right.frames(), strict=True)):
        cv2.imwrite(tmp_path / "frames" / f"{number}.jpg", np.hstack(pair)[..., ::-1])
    keys = write(tmp_path / "keys.json", keys_on(walker, [0, 10]), keys_on(waver, [2, 8]), ids=(3, 7))
    assert propagate(tmp_path / "frames", keys, tmp_path / "out.json").exit_code == 0
    given, found = (read_coco(path).tracks(11) for path in (keys, tmp_path / "out.json"))
    assert list(found) == [3, 7]
    for number, truth in (3, walker), (7, waver):
        assert np.quantile(errors(found[number], truth), 0.95) < 0.2
        assert np.array_equal(found[number].xy[given[number].present], given[number].xy[given[number].present])


@pytest.mark.parametrize("complete", [False, True])
def test_keyframes_are_written_as_given_unless_they_are_to_be_completed(short, tmp_path, complete):
    video, truth = short
    keys = keys_on(truth, [0, 4, 8])
    take_away(keys, 4, 2)
    keys.state[4, 3] = OCCLUDED
    options = ["--complete-keyframes"] * complete
    assert propagate(video, write(tmp_path / "keys.json", keys), tmp_path / "out.json", *options).exit_code == 0
    found = read_coco(tmp_path / "out.json").tracks(9)[1]
    assert np.argwhere(found.state == ABSENT).tolist() == ([] if complete else [[4, 2]])
    assert found.state[4, 3] == OCCLUDED


def test_the_detector_follows_the_person_only_where_keyframes_are_far(tmp_path, monkeypatch):
    frames = GUIDED_REACH + 9
    truth = write_sample(tmp_path / "walk.mp4", frames)
    tracked, lengths = replace(truth, xy=truth.xy + 2), []

    def track_people(clip, *arguments, **options):
        lengths.append(len(clip))
        return [tracked[-len(clip) :]]

    monkeypatch.setattr("posecore.propagate.people.track_people", track_people)
    keys = write(tmp_path / "keys.json", keys_on(truth, [0, 5]))
    assert propagate(tmp_path / "walk.mp4", keys, tmp_path / "out.json", "--detector", "yang").exit_code == 0
    found = read_coco(tmp_path / "out.json").tracks(frames)[1]
    assert found.skeleton.joints == BODY14.joints and np.allclose(found.xy[-3:], tracked.xy[-3:], atol=0.06)
    assert lengths == [frames - 5]


def test_a_tree_is_mirrored_and_one_bad_clip_stops_no_other(short, tmp_path):
    video, truth = short
    for name in "a/good", "bad":
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / f"{name}.mp4").write_bytes(video.read_bytes())
    write(tmp_path / "in/a/good.json", keys_on(truth, [0, 8]))
    write(tmp_path / "in/bad.json", keys_on(truth, []))
    result = propagate(tmp_path / "in", tmp_path / "in", tmp_path / "out")
    assert result.exit_code == 1 and "bad.json: it holds no labelled joint" in result.output
    assert [path.name for path in (tmp_path / "out").rglob("*.*")] == ["good.json"]
    assert read_coco(tmp_path / "out/a/good.json").tracks(9)[1].present.all()


@pytest.mark.parametrize(
    ("keyframe", "out", "more", "message"),
    [
        (20, "out.json", [], "it has a pose on frame 20, but the clip's last frame is 8"),
        (0, "keys.json", [], "the output would replace this input"),
        (0, "out.json", ["--model", "missing.npz"], "missing.npz"),
    ],
)
def test_a_failure_is_one_line_and_writes_nothing(short, tmp_path, keyframe, out, more, message):
    keys = write(tmp_path / "keys.json", keys_on(sample()[1], [keyframe]))
    before = keys.read_bytes()
    result = propagate(short[0], keys, tmp_path / out, *more)
    assert result.exit_code == 1 and message in result.output and len(result.output.splitlines()) == 1
    assert list(tmp_path.iterdir()) == [keys] and keys.read_bytes() == before


def test_an_installed_network_is_the_default_and_lends_its_evidence(short, tmp_path, blazepose_weights, own_cache):
    video, truth = short
    keys = write(tmp_path / "keys.json", keys_on(truth, [0, 8]))

    def filled(*more):
        assert propagate(video, keys, tmp_path / "out.json", *more).exit_code == 0
        return read_coco(tmp_path / "out.json").tracks(9)[1]

    alone, named = filled(), filled("--detector", "blazepose", "--model", blazepose_weights)
    blazepose.add(blazepose_weights)
    assert np.array_equal(filled().xy, named.xy) and np.array_equal(filled("--detector", "yang").xy, alone.xy)
    assert not np.allclose(named.xy, alone.xy) and np.array_equal(named.xy[[0, 8]], alone.xy[[0, 8]])
    assert np.quantile(errors(named, truth), 0.95) < 0.2
