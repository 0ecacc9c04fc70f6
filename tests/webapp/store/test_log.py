"""Undo, history, and two senders at once."""

import random

import numpy as np
import pytest

from tests.webapp.making import ELBOW, NUMBERED_FRAMES, WRIST, flat_track


def wrist(clip, frame=0):
    return clip.shown().x[frame, WRIST]


def test_undo_and_redo_walk_the_edits_and_a_new_edit_ends_the_redo(clip):
    for x in 1, 2, 3:
        clip.label(0, {WRIST: (x, 0)})
    seen = []
    for step in "undo", "undo", "redo", "undo", "redo", "redo":
        clip.edit(step)
        seen.append(wrist(clip))
    assert seen == [2, 1, 2, 1, 2, 3]
    assert clip.edit("redo") is None
    clip.edit("undo")
    clip.label(0, {WRIST: (4, 0)})
    assert clip.state()["redo"] is None
    clip.edit("undo")
    assert wrist(clip) == 2


def test_an_edit_that_changes_nothing_is_not_logged(clip):
    clip.label(0, {WRIST: (1, 0)})
    assert clip.label(0, {WRIST: (1, 0)}) is None
    assert [edit["caption"] for edit in clip.history()] == ["Set right wrist on frame 0"]


def test_an_edit_that_is_sent_twice_is_made_once(clip):
    first = clip.send({"type": "add_person"}, key="the-same-key")
    assert clip.send({"type": "add_person"}, key="the-same-key") == first
    assert len(clip.people()) == 2


def test_overwriting_an_unseen_edit_is_a_conflict_that_keeps_both(clip):
    clip.send(clip.labelling(0, {WRIST: (1, 0)}), client="one", base=0)
    lost = clip.send(clip.labelling(0, {WRIST: (2, 0)}), client="two", base=0)
    assert lost["kind"] == "conflict" and wrist(clip) == 1
    clip.edit("restore", revision=lost["revision"])
    assert wrist(clip) == 2
    clip.edit("undo")
    assert wrist(clip) == 1


@pytest.mark.parametrize(
    ("frame", "joint", "sender"), [(0, ELBOW, "two"), (1, WRIST, "two"), (0, WRIST, "one")], ids=str
)
def test_other_points_and_ones_own_edits_do_not_conflict(clip, frame, joint, sender):
    clip.send(clip.labelling(0, {WRIST: (1, 0)}), client="one", base=0)
    assert clip.send(clip.labelling(frame, {joint: (2, 0)}), client=sender, base=0)["kind"] == "edit"


def test_a_label_for_a_person_whose_identity_changed_unseen_is_a_conflict(clip):
    clip.edit("swap_identity", person=clip.person, other=clip.add_person(), frame=10)
    assert clip.send(clip.labelling(20, {WRIST: (2, 0)}), client="two", base=0)["kind"] == "conflict"


def test_a_label_for_a_person_who_was_deleted_unseen_is_a_conflict_that_can_bring_them_back(clip):
    labelling = clip.labelling(20, {WRIST: (2, 0)})
    clip.edit("delete_person", person=clip.person)
    lost = clip.send(labelling, client="two", base=0)
    assert lost["kind"] == "conflict" and not clip.people()
    clip.edit("restore", revision=lost["revision"])
    assert wrist(clip, 20) == 2


def random_edit(clip, rng):
    people = clip.people()
    person, other = rng.choice(people), rng.choice(people)
    first, last = sorted(rng.choices(range(0, NUMBERED_FRAMES, 20), k=2))
    on_range = {"person": person, "first": first, "last": min(last, first + 20)}
    choices = [
        clip.labelling(first, {rng.choice([WRIST, ELBOW]): (rng.random(), 0)}, person),
        *({"type": kind, **on_range} for kind in ("accept", "clear", "swap")),
        {"type": "reject", "layer": "corrected", "rejected": rng.random() < 0.7, **on_range},
        {"type": "presence", "present": rng.random() < 0.4, **on_range},
        {"type": "set_clip", "trim": [first // 4, max(last, 100)]},
        {"type": "split", "person": person, "frame": last},
        {"type": "set_clip", "skeleton": rng.choice(["body14", "coco17", "yang26"])},
    ]
    if person != other:
        choices += [
            {"type": "swap_identity", "person": person, "other": other, "frame": first},
            {"type": "merge", "person": person, "other": other},
            {"type": "delete_person", "person": person},
        ]
    return clip.send(rng.choice(choices))


def everything(clip):
    state = clip.state()
    people = clip.api.get(f"{clip.path}/poses", count=1024)["people"]
    assert state["reviewed"] == sum(
        int(((np.array(p["source"]) >= 5).all(axis=1) & np.any(p["state"], axis=1)).sum()) for p in people.values()
    )
    counted = clip.api.get("/exports/choices", clip=clip.id)["totals"]
    assert counted["all"] == sum(int(np.any(p["state"], axis=1).sum()) for p in people.values())
    return (
        people,
        counted,
        state["trim"],
        state["keyframes"],
        state["keyframes_done"],
        [p["away"] for p in state["people"]],
    )


@pytest.mark.parametrize("seed", range(4))
def test_any_edits_can_be_undone_redone_and_gone_back_to(clip, seed, request):
    rng = random.Random(seed)
    if seed % 2:
        request.getfixturevalue("turns")
    clip.put_layer("tracked", flat_track(1))
    clip.put_layer("corrected", flat_track(2))
    clip.put_layer("tracked", flat_track(3), clip.add_person())
    states = {clip.state()["revision"]: everything(clip)}
    while len(states) < 9:
        if edit := random_edit(clip, rng):
            states[edit["revision"]] = everything(clip)
    in_order = list(states.values())
    for step, expected in ("undo", in_order[-2::-1]), ("redo", in_order[1:]):
        for state in expected:
            clip.edit(step)
            assert everything(clip) == state
    for revision in rng.sample(list(states), 2):
        clip.edit("restore", revision=revision)
        assert everything(clip) == states[revision]
