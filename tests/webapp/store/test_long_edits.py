"""Edits that take several transactions."""

import numpy as np
import pytest

from posecore.errors import InputError
from posecore.formats.coco import write_coco
from posecore.poses import PoseSet
from tests.webapp.making import NUMBERED_FRAMES, WRIST, flat_track
from webapp.actions import label_import
from webapp.actions.import_request import ImportRequest
from webapp.context import author
from webapp.store import log
from webapp.store.long_edits import LongEdit, take_back_unfinished
from webapp.store.tables import ClipRow


@pytest.fixture
def importing(project, clip, tmp_path, monkeypatch):
    """Imports two people at x = 7, and calls `between` after the second of its six transactions."""
    state, track = clip.state(), flat_track(7)
    poses = PoseSet.from_tracks(track.skeleton, {1: track, 2: track}, NUMBERED_FRAMES, state["width"], state["height"])
    write_coco(poses, tmp_path / "labels.json")
    monkeypatch.setattr(label_import, "POSES_A_PART", 60)

    def run(between):
        steps = iter([lambda: None, between])
        monkeypatch.setattr(project, "give_way", lambda: next(steps, lambda: None)())
        request = ImportRequest(kind="labels", people={"1": 1})
        return label_import.LabelImport(project, clip.id, tmp_path / "labels.json", "labels.json", request).apply(
            author()
        )

    return run


def test_edits_get_through_and_it_is_still_one_step(clip, importing):
    _, shown = importing(between=lambda: clip.label(139, {WRIST: (1, 2)}))
    assert (shown["labels"], shown["conflicts"]) == (2 * NUMBERED_FRAMES * 14 - 1, 1)
    assert [edit["caption"] for edit in clip.history()] == ["Import labels.json", "Set right wrist on frame 139"]
    whole = clip.shown().x
    assert whole[139, WRIST] == 1 and (whole == 7).sum() == whole.size - 1
    clip.edit("undo")
    assert np.isfinite(clip.shown().x).sum() == 1 and len(clip.people()) == 1
    clip.edit("redo")
    take_back_unfinished(clip.api.project)
    assert (clip.shown().x == whole).all() and (clip.shown(clip.people()[1]).x == 7).all()


@pytest.mark.parametrize("killed", [False, True])
def test_one_that_is_cut_off_is_taken_back_but_for_the_clicks_made_meanwhile(
    project, clip, importing, killed, monkeypatch
):
    def click_and_fail():
        clip.label(0, {WRIST: (1, 2)})
        raise OSError("no space")

    if killed:
        monkeypatch.setattr(LongEdit, "__exit__", lambda *_: None)
    with pytest.raises(OSError, match="no space"):
        importing(between=click_and_fail)
    assert (clip.shown().x == 7).any() == killed
    take_back_unfinished(project)
    assert np.argwhere(np.isfinite(clip.shown().x)).tolist() == [[0, WRIST]]
    assert clip.state()["reviewed"] == 0 and len(clip.people()) == len(clip.history()) == 1


def test_one_that_a_starting_server_took_back_does_not_go_on(project, clip, importing):
    with pytest.raises(InputError, match="do it again"):
        importing(between=lambda: take_back_unfinished(project))
    assert not np.isfinite(clip.shown().x).any()


def test_its_undo_takes_turns_too_and_stops_short_of_an_unseen_click(project, clip, importing, monkeypatch):
    def click_once():
        monkeypatch.setattr(project, "give_way", lambda: None)
        with project.write() as session:
            change = {"what": "points", "person": clip.person, "frame": 0, "after": {"7": [1, 2, 2, "placed", "other"]}}
            log.commit(
                session,
                session.get_one(ClipRow, clip.id),
                log.Sender("other", "tab", "key"),
                log.Draft("", 0, [change]),
            )

    edit, _ = importing(between=lambda: None)
    monkeypatch.setattr(project, "give_way", click_once)
    assert "same joints" in clip.api.refusal(f"{clip.path}/edits", operation={"type": "undo"}, base=edit.revision)
    assert (clip.shown().x != 7).sum() == 1 and len(clip.people()) == 2
    undone = clip.send({"type": "undo"}, key="the-same-key")
    assert clip.send({"type": "undo"}, key="the-same-key") == undone
    assert not np.isfinite(clip.shown().x).any() and clip.state()["redo"] == undone


def test_importing_again_after_a_kill_gives_the_whole_for_good(project, clip, importing, monkeypatch):
    monkeypatch.setattr(LongEdit, "__exit__", lambda *_: None)
    with pytest.raises(ZeroDivisionError):
        importing(between=lambda: 1 / 0)
    importing(between=lambda: take_back_unfinished(project, idle_seconds=3600))
    take_back_unfinished(project)
    assert (clip.shown().x == 7).all()


def test_accepting_and_going_back_take_turns_and_are_one_step_each(clip, sample, turns):
    start, seen = clip.label(70, {WRIST: (1, 2)}), []
    turns += [lambda: seen.append(clip.state()["reviewed"]), lambda: sample.label(0, {WRIST: (1, 2)})]
    accept = {"type": "accept", "person": clip.person, "first": 0, "last": NUMBERED_FRAMES - 1}
    assert clip.send(accept, key="sent-twice") == clip.send(accept, key="sent-twice")
    assert clip.state()["reviewed"] == NUMBERED_FRAMES and clip.shown().x[70, WRIST] == 1
    turns += [lambda: seen.append(clip.state()["reviewed"])]
    clip.edit("restore", revision=start["revision"])
    assert seen == [50, 90] and not turns and len(clip.history()) == 3
    assert np.argwhere(clip.shown().source != "tracked").tolist() == [[70, WRIST]]
    clip.edit("undo")
    assert clip.state()["reviewed"] == NUMBERED_FRAMES
    clip.edit("undo")
    assert clip.state()["reviewed"] == 0 and clip.shown().x[70, WRIST] == 1


def test_a_long_accept_overwrites_no_click_that_came_before_or_meanwhile(clip, turns):
    accept = {"type": "accept", "person": clip.person, "first": 0, "last": NUMBERED_FRAMES - 1}
    turns.append(lambda: clip.send(clip.labelling(120, {WRIST: (1, 2)}), client="another tab"))
    assert "same joints" in clip.api.refusal(f"{clip.path}/edits", operation=accept)
    assert np.argwhere(clip.shown().source != "tracked").tolist() == [[120, WRIST]]
    clip.send(accept)
    assert clip.send(accept | {"type": "clear"}, client="late", base=0)["kind"] == "conflict"
    assert clip.state()["reviewed"] == NUMBERED_FRAMES and clip.shown().x[120, WRIST] == 1


def test_identities_are_exchanged_in_turns_and_going_back_passes_over_them(clip, turns):
    start, seen = clip.label(130, {WRIST: (1, 2)}), []
    before = clip.shown().x
    turns += [lambda: seen.append(np.isnan(clip.shown().x[:, 0]).sum())] * 2
    clip.edit("split", person=clip.person, frame=10)
    other = clip.people()[1]
    assert seen == [0, 50] and np.isnan(clip.shown().x[10:]).all()
    assert (clip.shown(other).x[10:] == before[10:]).all()
    clip.on_frames("accept", 0, NUMBERED_FRAMES - 1, person=other)
    clip.edit("merge", person=clip.person, other=other)
    assert clip.state()["reviewed"] == NUMBERED_FRAMES - 10 and (clip.shown().x == before).all()
    clip.edit("restore", revision=start["revision"])
    assert (clip.state()["reviewed"], clip.people()) == (0, [clip.person]) and (clip.shown().x == before).all()


@pytest.mark.parametrize("parts", [1, 3, 5])
def test_going_back_that_is_killed_half_way_leaves_no_trace(project, clip, turns, parts, monkeypatch):
    def everything():
        state = clip.state()
        return clip.api.get(f"{clip.path}/poses", count=1024)["people"], state["skeleton"], state["reviewed"]

    start = clip.label(0, {WRIST: (1, 2)})
    clip.on_frames("accept", 0, NUMBERED_FRAMES - 1)
    clip.edit("split", person=clip.person, frame=10)
    clip.edit("set_clip", skeleton="upper7")
    before = everything()
    monkeypatch.setattr(LongEdit, "__exit__", lambda *_: None)
    turns += [lambda: None] * (parts - 1) + [lambda: 1 / 0]
    operation = {"type": "restore", "revision": start["revision"]}
    assert clip.api.client.post(f"/api{clip.path}/edits", json={"operation": operation}).status_code == 500
    assert everything() != before
    take_back_unfinished(project)
    assert everything() == before and len(clip.history()) == 4


@pytest.mark.parametrize("back", ["undo", "restore"])
def test_a_click_between_two_parts_is_all_that_is_left_when_the_edit_is_reversed(clip, turns, back):
    clicks = []
    turns.append(lambda: clicks.append(clip.send(clip.labelling(5, {WRIST: (1, 2)}), client="another tab")))
    clip.on_frames("accept", 0, NUMBERED_FRAMES - 1)
    clip.edit(back, **({"revision": clicks[0]["revision"]} if back == "restore" else {}))
    assert np.argwhere(clip.shown().source != "tracked").tolist() == [[5, WRIST]]
    clip.edit("redo" if back == "undo" else "undo")
    assert clip.state()["reviewed"] == NUMBERED_FRAMES and clip.shown().x[5, WRIST] == 1


@pytest.mark.parametrize("whose", [0, 1], ids=["the one who stays", "the one who goes"])
def test_a_long_merge_takes_no_click_that_came_meanwhile_out_of_sight(clip, turns, whose):
    people = clip.person, clip.add_person()
    clip.put_layer("tracked", flat_track(4), people[1])
    clip.on_frames("accept", 0, 129, person=people[1])
    frame = (120, 135)[whose]
    turns.append(lambda: clip.label(frame, {WRIST: (1, 2)}, people[whose]))
    merge = {"type": "merge", "person": people[0], "other": people[1]}
    assert "look again" in clip.api.refusal(f"{clip.path}/edits", operation=merge)
    assert clip.shown(people[whose]).x[frame, WRIST] == 1 and (clip.shown(people[1]).x[:130] == 4).all()


def test_a_long_undo_overwrites_no_click_that_came_after_it_began(project, clip, turns):
    def click():
        change = {"what": "points", "person": clip.person, "frame": 0, "after": {"7": [1, 2, 2, "placed", "other"]}}
        with project.write() as session:
            row = session.get_one(ClipRow, clip.id)
            log.commit(session, row, log.Sender("other", "tab", "key"), log.Draft("", 0, [change]))

    clip.on_frames("accept", 0, NUMBERED_FRAMES - 1)
    turns.append(click)
    assert "look again" in clip.api.refusal(f"{clip.path}/edits", operation={"type": "undo"})
    assert clip.state()["reviewed"] == NUMBERED_FRAMES and clip.shown().x[0, 6] == 1


def test_a_split_that_is_cut_off_leaves_the_new_person_if_they_were_labelled(clip, turns):
    turns += [lambda: clip.label(120, {WRIST: (1, 2)}, clip.people()[1]), lambda: 1 / 0]
    operation = {"type": "split", "person": clip.person, "frame": 10}
    assert clip.api.client.post(f"/api{clip.path}/edits", json={"operation": operation}).status_code == 500
    assert (clip.shown().x == 3).all() and clip.shown(clip.people()[1]).x[120, WRIST] == 1


def test_an_import_that_is_cut_off_does_not_hide_a_click_by_marking_its_frame_away_again(clip, importing):
    clip.on_frames("presence", 0, 9, present=False)
    with pytest.raises(ZeroDivisionError):
        importing(between=lambda: (clip.label(5, {WRIST: (1, 2)}), 1 / 0))
    assert clip.shown().x[5, WRIST] == 1 and clip.state()["people"][0]["away"] == [[0, 4], [6, 9]]
