from tests.webapp.making import ELBOW, SAMPLE_FRAMES, WRIST, flat_track


def doubting(frames, **doubts):
    track = flat_track(1, frames, score=1)
    for name, (frame, score) in doubts.items():
        track.score[frame, track.skeleton.index(name)] = score
    return track


def places(queue):
    return [(entry["clip"], entry["frame"], entry["joints"]) for entry in queue["suggestions"]]


def test_the_queue_leads_to_the_worst_frame_of_a_clip_or_of_the_project(api, clip, sample):
    clip.put_layer("tracked", doubting(140, right_wrist=(100, 0.5), right_elbow=(30, 0.1), neck=(5, 0.9)))
    sample.put_layer("tracked", doubting(SAMPLE_FRAMES, right_wrist=(7, 0.3)))
    queue = api.get("/review", clip=clip.id)
    assert places(queue) == [(clip.id, 30, [ELBOW + 1]), (clip.id, 100, [WRIST + 1])]
    assert queue["expected_wrong"] == 1.5
    assert [place[:2] for place in places(api.get("/review"))] == [(clip.id, 30), (sample.id, 7), (clip.id, 100)]
    clip.on_frames("accept", 20, 40)
    sample.edit("set_clip", deleted=True)
    queue = api.get("/review")
    assert (places(queue), queue["expected_wrong"]) == ([(clip.id, 100, [WRIST + 1])], 0.6)


def test_a_frame_between_two_blocks_is_offered_once(api, clip):
    track = flat_track(1, score=1)
    track.score[[60, 130], WRIST] = 0.2
    clip.put_layer("tracked", track)
    assert sorted(frame for _, frame, _ in places(api.get("/review"))) == [60, 130]


def test_a_swapped_keyframe_is_flagged_until_it_is_mended_or_dismissed(api, sample, truth):
    def flagged():
        return [(slip["frame"], slip["kind"]) for slip in api.get("/review")["slips"]]

    sample.label_from(truth, range(0, 50, 10))
    assert flagged() == []
    sample.on_frames("swap", 20, 20)
    assert flagged() == [(20, "swapped")]
    sample.edit("dismiss_slip", person=sample.person, frame=20)
    assert flagged() == []
    sample.edit("undo")
    assert flagged() == [(20, "swapped")]
    sample.on_frames("swap", 20, 20)
    assert flagged() == []
