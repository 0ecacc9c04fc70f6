import numpy as np
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from posecore.propagate import DOUBTFUL
from posecore.skeleton import BODY14
from tests.browser.driving import Editor, count_of
from tests.webapp.making import ELBOW, LEFT_WRIST, WRIST

LEFT, RIGHT, DOUBT = "#f0a818", "#56b4e9", "#ff4fa8"


def test_zoom_holds_the_place_under_the_pointer_and_a_drag_pans(editor, sample, tracked):
    wrist, neck, wall = tracked.xy[0, WRIST], tracked.xy[0, 12], tracked.xy[0, WRIST] - (30, 0)
    at = np.round(editor.screen(wrist))
    span = np.subtract(editor.screen(neck), at)
    editor.page.mouse.move(*at)
    editor.page.mouse.wheel(0, -400)
    editor.read("0")
    assert_allclose(editor.screen(wrist), at, atol=2)
    assert np.linalg.norm(editor.screen(neck) - at) > 2 * np.linalg.norm(span)
    goal = editor.screen(wall - (20, 20))
    editor.drag(wall, wall - (20, 20))
    assert_allclose(editor.screen(wall), goal, atol=1.5)
    editor.press("0")
    assert_allclose(editor.screen(wrist), at, atol=1)
    assert sample.history() == []


def test_following_keeps_the_person_in_the_middle(editor, tracked):
    editor.press("f", "End")
    editor.expect_frame(69)
    box, pose = editor.stage.bounding_box(), tracked.xy[69]
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    assert_allclose(editor.screen((pose.min(axis=0) + pose.max(axis=0)) / 2), middle, atol=1)


def test_confirming_brings_a_person_back_into_sight_and_comparing_keeps_the_zoom(editor):
    in_sight = "camera.isInSight(poses.currentPose())"
    editor.press(*"+" * 4, *["Control+ArrowRight"] * 15, "d")
    editor.expect_frame(1)
    assert not editor.read(in_sight)
    editor.press("Enter")
    editor.expect_frame(10)
    assert editor.read(in_sight)
    before = editor.read("camera.scale()")
    editor.press("c", "c")
    assert editor.read("camera.scale()") == pytest.approx(before)


def test_a_limb_a_pose_and_a_cancelled_drag(editor, sample, tracked):
    def moved_by(start, key=None):
        editor.drag(start, start + np.array([12, 0]), key)
        editor.settle()
        shift = sample.shown().xy[0] - tracked.xy[0]
        editor.press("Control+z")
        editor.settle()
        return np.flatnonzero(np.abs(shift - (12, 0)).max(axis=1) < 1).tolist()

    pose = tracked.xy[0]
    assert moved_by(pose[ELBOW], "Shift") == [WRIST, ELBOW]
    assert moved_by(pose[[WRIST, ELBOW]].mean(axis=0)) == [WRIST, ELBOW]
    assert moved_by(pose[ELBOW], "Alt") == list(range(14))

    plain = editor.ink()
    editor.drag(pose[WRIST], pose[WRIST] + 9, release=False)
    assert editor.ink() > plain + 12_000  # the magnifier
    editor.press("Escape")
    editor.page.mouse.up()
    editor.settle()
    assert_allclose(editor.pose(), pose, atol=0.01)
    assert (sample.shown().source == "tracked").all()


def test_sides_doubt_and_whose_point_it_is_can_be_seen(editor, sample, tracked):
    def seen(joint, colour, reach):
        return count_of(editor.pixels("overlay", tracked.xy[0, joint], reach), colour) > 0

    assert seen(LEFT_WRIST, LEFT, 7) and seen(WRIST, RIGHT, 7) and not seen(WRIST, LEFT, 7)
    expect(editor.page.locator(".joints .doubtful")).to_have_text("40%")
    assert seen(WRIST, DOUBT, 14) and not seen(ELBOW, DOUBT, 14)
    assert editor.read("queue.DOUBTFUL") == DOUBTFUL
    assert not seen(WRIST, RIGHT, 1)  # hollow
    editor.press("Enter", "Home")
    editor.settle()
    assert seen(WRIST, RIGHT, 1) and not seen(WRIST, DOUBT, 14)


def test_names_ghosts_the_trail_and_hiding(editor, sample, truth):
    sample.label_from(truth, [10])
    editor.settle()
    editor.choose_joint("left wrist")
    plain = editor.ink()
    for key in "myv":
        editor.press(key)
        assert editor.ink() > plain + 50, key
        editor.press(key)
        assert editor.ink() == plain
    editor.press("h")
    assert editor.ink() == 0


def test_brightness_and_contrast(editor):
    editor.click("Brightness and contrast")
    editor.page.get_by_label("Brightness", exact=True).fill("2")
    editor.page.get_by_label("Contrast", exact=True).fill("1.5")
    expect(editor.page.locator("#picture")).to_have_css("filter", "brightness(2) contrast(1.5)")
    editor.click("Reset")
    expect(editor.page.locator("#picture")).to_have_css("filter", "none")


@pytest.fixture
def tablet(site, new_page, sample, tracked):
    return Editor(new_page(site, has_touch=True, device_scale_factor=2)).open(sample)


def test_touch_and_pen_on_a_dense_screen(tablet, sample, tracked):
    def touch(*steps):
        for kind, fingers in zip(("touchStart", "touchMove", "touchEnd"), (*steps, []), strict=True):
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(fingers)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    session, pose = tablet.page.context.new_cdp_session(tablet.page), tracked.xy[0]
    assert tablet.read("overlay.width / overlay.clientWidth") == 2
    ankle = BODY14.index("left_ankle")
    touch([tablet.screen(pose[ankle] + (10, 0))], [tablet.screen(pose[ankle] + (30, 0))])  # a finger is not exact
    for kind, shift in ("mousePressed", 0), ("mouseMoved", 15), ("mouseReleased", 15):
        x, y = tablet.screen(pose[WRIST] - (shift, 0))
        session.send("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, "button": "left", "pointerType": "pen"})
    tablet.settle()
    assert_allclose(sample.shown().xy[0, [ankle, WRIST]] - pose[[ankle, WRIST]], [[20, 0], [-15, 0]], atol=0.7)

    before = tablet.read("camera.scale()")
    touch([(700, 300), (760, 300)], [(670, 300), (790, 300)])
    assert tablet.read("camera.scale()") == pytest.approx(2 * before, rel=0.02)
    assert len(sample.history()) == 2
