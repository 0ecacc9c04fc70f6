"""The keyframe walk, and the joints' states."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from posecore.poses import ABSENT, OCCLUDED, VISIBLE
from posecore.progress import no_progress
from posecore.skeleton import BODY14
from tests.browser.driving import Editor
from tests.webapp.making import ELBOW, LEFT_WRIST, WRIST
from tests.webapp.serving import eventually
from webapp.jobs.live import settle


def test_a_drag_and_enter_review_a_keyframe_and_lead_to_the_next(editor, sample, tracked, truth):
    editor.drag(tracked.xy[0, WRIST], truth.xy[0, WRIST])
    editor.press("Enter")
    editor.expect_frame(10)
    editor.settle()
    shown = sample.shown()
    assert_allclose(shown.xy[0], truth.xy[0], atol=0.6)
    assert shown.source[0].tolist() == ["placed" if joint == WRIST else "accepted" for joint in range(14)]
    expect(editor.page.locator("#done")).to_have_text("1 of 8 keyframes")

    editor.click("Clip")
    editor.click("Name and stride…")
    editor.page.get_by_label("Stride").fill("55")
    editor.click("Save")
    editor.settle()
    for frame in 55, 69:
        editor.press("Enter")
        editor.expect_frame(frame)
    editor.press("Enter")
    expect(editor.page.locator("#toasts")).to_contain_text("That was the last keyframe")
    expect(editor.advice).to_contain_text("N checks the frames in doubt")


def test_the_walk_ends_by_pointing_to_a_stop_that_was_passed_over(editor):
    editor.go(69)
    editor.press("Enter")
    expect(editor.page.locator("#toasts")).to_contain_text("Frame 0 is left")
    editor.click("Go there")
    editor.expect_frame(0)


def test_a_pose_without_legs_takes_one_key(page, api, sample, tracked):
    sample.edit("set_clip", trim=[0, 10])
    api.app.extensions["posemend"].wake = lambda *_: settle(api.project, sample.id, no_progress)
    legs = [0, 1, 4, 5]
    tracked.state[:, legs], tracked.xy[:, legs] = ABSENT, np.nan
    sample.put_layer("tracked", tracked)
    editor = Editor(page).open(sample)
    expect(editor.advice).to_have_text(
        "Drag what is wrong · Click the right knee if in view · Enter marks the missing 4 out of frame"
    )
    assert editor.advice.evaluate("(line) => line.scrollWidth <= line.clientWidth")
    editor.press("Enter")
    editor.expect_frame(10)
    editor.settle()
    assert np.flatnonzero(sample.shown().state[0] == ABSENT).tolist() == legs
    expect(editor.advice).to_contain_text("Enter keeps the right knee and 3 more out of frame")
    editor.click("It is back in view")
    editor.click_at((40, 50))
    expect(editor.advice).to_contain_text("Enter keeps the right ankle and 2 more out of frame")


def test_a_pose_that_is_all_in_doubt_points_to_picking_another_person(page, sample, tracked):
    tracked.score[10] = 0.5
    sample.put_layer("tracked", tracked)
    editor = Editor(page).open(sample)
    expect(editor.advice).not_to_contain_text("Wrong person?")
    editor.go(10)
    expect(editor.advice).to_contain_text("Wrong person? T picks another")


def test_a_guess_that_is_about_to_change_says_so(editor, api, sample, tracked):
    api.app.extensions["posemend"].wake = lambda *_: None
    editor.press("Enter")
    editor.expect_frame(10)
    expect(editor.advice).to_contain_text("a newer guess is coming")
    settle(api.project, sample.id, no_progress)
    expect(editor.advice).not_to_contain_text("a newer guess is coming")


@pytest.mark.parametrize("layer", ["propagated", "corrected"])
def test_the_other_joints_hold_still_while_a_frame_is_being_fixed(editor, sample, tracked, layer):
    editor.drag(tracked.xy[0, WRIST], tracked.xy[0, WRIST] + 9)
    editor.settle()
    newer = tracked.copy()
    newer.xy[:] += 30
    sample.put_layer(layer, newer)
    editor.settle()
    assert_allclose(editor.pose()[ELBOW], tracked.xy[0, ELBOW], atol=0.01)
    editor.press("Enter")
    editor.expect_frame(10)
    editor.settle()
    assert_allclose(editor.pose(), newer.xy[10], atol=0.01)
    assert_allclose(sample.shown().xy[0, ELBOW], tracked.xy[0, ELBOW], atol=0.01)


def test_with_no_pose_the_joints_are_asked_for_in_turn(page, sample, truth):
    editor, asked = Editor(page).open(sample), []
    for _ in range(14):
        asked.append(name := editor.read("document.querySelector('#advice strong').textContent"))
        if name == "left ankle":
            editor.press("o")
            continue
        if name == "neck":
            editor.press("q")
        editor.click_at(truth.xy[0, BODY14.index(name)])
    expect(editor.advice).to_contain_text("This frame is reviewed")
    editor.settle()
    assert asked[:6] == ["head top", "neck", "right shoulder", "right elbow", "right wrist", "right hip"]
    shown = sample.shown()
    assert shown.state[0].tolist() == [{"neck": OCCLUDED, "left_ankle": ABSENT}.get(j, VISIBLE) for j in BODY14.joints]
    assert np.nanmax(np.abs(shown.xy[0] - truth.xy[0])) < 1


def test_a_hopeless_pose_is_placed_anew_and_a_joint_is_pulled_with_one_click(editor, sample, tracked, truth):
    head = BODY14.index("head_top")
    editor.press("Shift+P")
    expect(editor.advice).to_contain_text("Click the head top (14 to go)")
    assert editor.ink() == 0
    editor.click_at((50, 60))
    expect(editor.advice).to_contain_text("Click the neck (13 to go)")
    editor.press("Escape")
    editor.page.keyboard.down("Control")
    editor.click_at(tracked.xy[0, WRIST] + (-12, 3))
    editor.page.keyboard.up("Control")
    editor.settle()
    expected = tracked.xy[0].copy()
    expected[head], expected[WRIST] = (50, 60), expected[WRIST] + (-12, 3)
    assert_allclose(sample.shown().xy[0], expected, atol=1)
    editor.press("Shift+P", "d")
    editor.expect_frame(1)
    assert_allclose(editor.pose(), tracked.xy[1], atol=0.01)


def test_a_joint_that_the_detector_lacks_is_asked_for_once_and_then_propagated(page, api, sample, tracked, truth):
    sample.edit("set_clip", trim=[0, 10])
    api.post(
        "/skeletons", name="body14", replaces="body14", joints=[*sample.state()["body"]["joints"], {"name": "heart"}]
    )
    api.app.extensions["posemend"].wake = lambda *_: settle(api.project, sample.id, no_progress)
    heart = truth.xy[:, [2, 3, 8, 9]].mean(axis=1)
    editor = Editor(page).open(sample)
    expect(editor.advice).to_contain_text("Click the heart")
    editor.click_at(heart[0])
    editor.press("Enter")
    editor.expect_frame(10)
    editor.settle()
    expect(editor.advice).to_contain_text("Drag what is wrong")
    assert_allclose(editor.pose()[14], heart[10], atol=12)


def test_states_and_swaps(editor, sample, tracked):
    def after(*keys):
        editor.press(*keys)
        editor.settle()
        return sample.shown()

    editor.click_at(tracked.xy[0, WRIST])
    assert [after(key).state[0, WRIST] for key in "qqoo"] == [OCCLUDED, VISIBLE, ABSENT, VISIBLE]
    editor.click_at(tracked.xy[0, ELBOW], button="right")
    assert after().state[0, ELBOW] == OCCLUDED
    assert_allclose(after("Shift+X").xy[0, [LEFT_WRIST, ELBOW]], tracked.xy[0, [WRIST, ELBOW]], atol=0.01)
    assert_allclose(after("Shift+X", "x").xy[0], tracked.xy[0, BODY14.mirror_order], atol=0.01)
    assert (after("Shift+Delete").source == "tracked").all()

    editor.go(20)
    editor.press("[", "Shift+D")
    editor.expect_frame(30)
    swapped = after("]", "Alt+x")
    assert np.flatnonzero((swapped.source == "placed").any(axis=1)).tolist() == list(range(20, 31))
    assert_allclose(swapped.xy[25], tracked.xy[25, BODY14.mirror_order], atol=0.01)


def test_a_pose_can_be_placed_and_fixed_by_keys_alone(page, sample):
    editor = Editor(page).open(sample)
    editor.press("Shift+I", "j", "s", "Shift+K", "q", "w", "l", "Alt+k", "Enter")
    editor.expect_frame(10)
    editor.settle()
    shown, head, neck = sample.shown(), BODY14.index("head_top"), BODY14.index("neck")
    assert shown.xy[0, [head, neck]].tolist() == [[239.5, 171.5], [238.5, 181.5]]
    assert shown.state[0, neck] == OCCLUDED and np.count_nonzero(shown.state[0]) == 2
    expect(page.locator("#toasts")).to_contain_text("12 joints on frame 0 had no place")


def test_the_lists_scroll_to_the_joint_and_the_person_that_the_keys_choose(editor, sample):
    for _ in range(4):
        sample.add_person()
    editor.settle()
    editor.press("5", "w")
    chosen = editor.page.locator(".joints [aria-current=true]")
    expect(chosen).to_be_in_viewport(ratio=1)
    assert chosen.bounding_box()["y"] < editor.page.locator(".joint-actions").bounding_box()["y"] - 20
    assert editor.page.locator("#timeline-box").evaluate("box => box.scrollTop") > 0


def test_a_key_can_be_changed_for_good(editor):
    editor.press("?")
    editor.page.get_by_role("dialog").get_by_role("button", name="Next frame").click()
    editor.press("h")
    expect(editor.page.get_by_role("dialog")).to_contain_text("H was taken from “Hide the poses”")
    editor.page.reload()
    editor.expect_frame(0)
    editor.press("d", "h")
    editor.expect_frame(1)
    assert editor.ink() > 0


def test_a_press_catches_the_joint_that_was_there_a_moment_ago(editor, sample, tracked):
    editor.page.evaluate("{ const now = performance.now(); performance.now = () => now; }")
    newer = tracked.copy()
    newer.xy[:, WRIST] += 2 * (tracked.xy[0, WRIST] - tracked.xy[0, ELBOW])  # its bone now runs under the pointer
    sample.put_layer("propagated", newer)
    eventually(lambda: editor.settle() or np.allclose(editor.pose(), newer.xy[0], atol=0.1))
    editor.drag(tracked.xy[0, WRIST], (40, 50))
    editor.settle()
    assert np.flatnonzero(sample.shown().source[0] == "placed").tolist() == [WRIST]
    assert_allclose(sample.shown().xy[0, WRIST], (40, 50), atol=1)


def test_one_request_after_a_fix_brings_the_frames_that_follow_from_it(editor, api, sample, tracked):
    sample.edit("set_clip", trim=[0, 10])
    api.app.extensions["posemend"].wake = lambda lane, *note: note or settle(api.project, sample.id, no_progress)
    editor.settle()
    asked = []
    editor.page.on("request", lambda request: asked.append(request.url))
    editor.drag(tracked.xy[0, WRIST], tracked.xy[0, WRIST] - (0, 20))
    beside = f"poses.poseAt(views.view.person, 1)[{WRIST}]"
    eventually(lambda: editor.read(f"{beside}.source") == "propagated", 60)
    assert editor.read(f"{beside}.y") == pytest.approx(sample.shown().xy[1, WRIST, 1], abs=0.01)
    assert [sum(part in url for url in asked) for part in ("/edits", "filled=true", "/poses?first=0")] == [1, 1, 0]
