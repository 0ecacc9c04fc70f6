"""The keyframe walk, and the joints' states."""

import numpy as np
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from posecore.poses import ABSENT, OCCLUDED, VISIBLE
from posecore.skeleton import BODY14
from tests.browser.driving import Editor
from tests.webapp.making import ELBOW, LEFT_WRIST, WRIST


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
