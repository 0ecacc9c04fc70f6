import cv2
import numpy as np
import pytest

from posecore.formats.coco import read_coco
from posecore.poses import Track, torso_sizes
from posecore.sample import sample_clip
from posecore.skeleton import BODY14, YANG26
from posecore.track import choice
from tests.posecore.video.making import write_video
from tests.webapp.making import ClipApi, add_video, flat_track
from webapp.jobs import LANES, tracking
from webapp.store import jobs

WIDTH = 480


def typical_error(xy, truth):
    """In torsos, whichever way the person is taken to face."""
    apart = (
        np.linalg.norm(xy - truth.xy, axis=-1),
        np.linalg.norm(xy[:, truth.skeleton.mirror_order] - truth.xy, axis=-1),
    )
    return np.median(np.minimum(*apart) / torso_sizes(truth.skeleton, truth.xy)[:, None])


@pytest.fixture
def pair(api, project, tmp_path):
    """A short clip with the drawn person twice, side by side."""
    pictures = [cv2.hconcat([picture, picture]) for picture in sample_clip(4)[0].frames()]
    return ClipApi(api, add_video(project, write_video(tmp_path / "pair.mp4", pictures, size=(2 * WIDTH, 360))).id)


def side_of(clip, person):
    return set((np.median(clip.shown(person).x, axis=1) // WIDTH).tolist())


def test_tracking_keeps_to_the_trim_and_is_followed_by_a_correction_in_its_own_layer(api, sample, truth):
    sample.edit("set_clip", trim=[20, 31])
    assert api.finish(api.post(f"{sample.path}/track"))["status"] == "done"
    assert typical_error(sample.shown().xy[20:32], truth[20:32]) < 0.2
    (job,) = sample.state()["jobs"]
    assert api.finish(job)["status"] == "done"
    layers = sample.state()["people"][0]["layers"]
    assert set(layers) == {"tracked", "corrected"} and not layers["corrected"]["from_labels"]

    sample.label_from(truth, [20, 30])
    assert api.finish(api.post(f"{sample.path}/correct", mode="single"))["status"] == "done"
    assert sample.state()["people"][0]["layers"]["corrected"]["from_labels"]
    sample.edit("set_clip", trim=[0, 69])
    assert np.flatnonzero(sample.shown().state.any(axis=1)).tolist() == list(range(20, 32))


@pytest.mark.parametrize(("box", "side"), [([165, 140, 0, 0], 0), ([590, 60, 120, 280], 1)], ids=["click", "box"])
def test_the_person_who_is_picked_is_tracked(api, pair, box, side):
    api.finish(api.post(f"{pair.path}/track", start={"frame": 2, "box": box}))
    assert side_of(pair, pair.person) == {side}


def test_finding_everyone_fills_the_empty_row_first_and_adds_nobody_twice(api, pair):
    assert api.finish(api.post(f"{pair.path}/find", frame=0))["result"] == {"found": 2, "added": 2}
    api.work("track")
    assert sorted(side for person in pair.people() for side in side_of(pair, person)) == [0, 1]
    assert api.finish(api.post(f"{pair.path}/find", frame=1))["result"]["added"] == 0


def test_a_pick_in_a_gap_of_the_track_fills_only_that_gap(api, pair):
    track = flat_track(1, 4, skeleton=YANG26)
    track[1:3] = Track.empty(YANG26, 2)
    pair.put_layer("tracked", track)
    api.finish(api.post(f"{pair.path}/track", start={"frame": 1, "box": [590, 60, 120, 280]}))
    middles = np.median(pair.shown().x, axis=1)
    assert (middles[[0, 3]] == 1).all() and (middles[1:3] > WIDTH).all()


def test_an_added_person_is_tracked_beside_the_others_whose_tracks_stay(api, pair, truth, monkeypatch):
    def track_people(*arguments, starts, **options):
        given.extend(starts)
        return real(*arguments, starts=starts, **options)

    given, real = [], choice.track_people
    monkeypatch.setattr(choice, "track_people", track_people)
    pair.put_layer("tracked", truth[:4])
    pair.edit("add_person", start={"frame": 0, "box": [590, 60, 120, 280]})
    api.work("track")
    assert len(given) == 2 and side_of(pair, pair.people()[1]) == {1}
    np.testing.assert_allclose(pair.shown().xy, truth.xy[:4], atol=0.01)


def test_four_people_who_cross_keep_their_identity_from_their_first_poses(api, project, shared):
    video = add_video(project, shared / "clips/posetrack/paddle.mp4")
    clip, truths = ClipApi(api, video.id), read_coco(shared / "clips/posetrack/paddle.json").tracks(video.frames)
    people = [clip.person, *(clip.add_person() for _ in range(3))]
    true = np.stack([truth.as_skeleton(BODY14).xy for truth in truths.values()])
    for person, xy in zip(people, true, strict=True):
        clip.label(0, {joint: place for joint, place in enumerate(xy[0]) if np.isfinite(place).all()}, person)
    api.finish(api.post(f"{clip.path}/track"))
    for place, person in enumerate(people):
        apart = np.nanmedian(np.linalg.norm(clip.shown(person).xy - true, axis=-1), axis=-1)
        nearest = apart.argmin(axis=0)
        assert nearest[-1] == place and np.mean(nearest == place) > 0.9, (place, nearest)


def test_a_clip_with_nobody_in_it_says_so(api, project, tmp_path):
    empty = add_video(project, write_video(tmp_path / "empty.mp4", [np.zeros((64, 128, 3), np.uint8)] * 3))
    assert "empty.mp4: nobody was found" in api.finish(api.post(f"/clips/{empty.id}/track"))["error"]


def test_a_pick_goes_before_all_other_work(api, project, clip, sample):
    def claim():
        with project.write() as session:
            return jobs.claim(session, LANES["poses"]).id

    routine = api.post(f"{sample.path}/track")["id"]
    assert claim() == routine
    picked = api.post(f"{clip.path}/track", start={"frame": 0, "box": [5, 5, 0, 0]})["id"]
    assert [claim(), claim()] == [picked, routine]


def test_a_cancelled_job_stops_and_leaves_the_old_layer(api, clip, monkeypatch):
    def track_people(*arguments, progress, **options):
        progress(1, 4)
        seen.append(api.get(f"/jobs/{job['id']}"))
        api.client.delete(f"/api/jobs/{job['id']}")
        return [flat_track(2)]

    monkeypatch.setattr(choice, "track_people", track_people)
    clip.put_layer("tracked", flat_track(1))
    job, seen = api.post(f"{clip.path}/track"), []
    assert api.finish(job)["status"] == "cancelled"
    assert (seen[0]["status"], seen[0]["progress"]) == ("running", 0.25)
    assert (clip.shown().x == 1).all() and clip.state()["jobs"] == []


def test_a_failed_job_says_why_and_can_be_tried_again(api, project, clip, monkeypatch):
    monkeypatch.setattr(tracking, "corrected", lambda *arguments, together: flat_track(2))
    clip.put_layer("tracked", flat_track(1))
    media = project.media(clip.state()["media"])
    media.rename(aside := media.with_name("aside"))
    job = api.finish(api.post(f"{clip.path}/correct"))
    assert job["status"] == "failed" and "missing or damaged" in job["error"]
    job = api.finish(api.post(f"{clip.path}/correct"))
    assert clip.state()["jobs"] == [job]
    aside.rename(media)
    assert api.finish(api.post(f"/jobs/{job['id']}/retry"))["status"] == "done"
    assert (clip.shown().x == 2).all()


def test_work_that_cannot_be_done_is_refused_at_once(api, project, project_template, clip):
    assert "track someone first" in api.refusal(f"{clip.path}/correct")
    assert "no such person" in api.refusal(f"{clip.path}/track", person=2)
    assert "outside the clip" in api.refusal(f"{clip.path}/find", frame=140)
    api.post("/skeletons", name="fish", joints=[{"name": "fin"}])
    fish = add_video(project, project_template.parent / "numbered.mp4", skeleton="fish")
    assert "place them by hand" in api.refusal(f"/clips/{fish.id}/track")
