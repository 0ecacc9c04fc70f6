"""Judging the correction, and the review queue."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from tests.browser.driving import Editor, count_of
from tests.webapp.making import ELBOW, WRIST, flat_track

CORRECTED = "#35e0a1"


@pytest.fixture
def corrected(sample, tracked, truth):
    sample.put_layer("corrected", truth)


def test_tracked_and_corrected_are_overlaid_or_side_by_side_with_part_boxes(corrected, editor, sample, tracked, truth):
    def ink_at(place):
        return len(editor.pixels("overlay", place, 7))

    editor.click("Correction")
    expect(editor.page.locator("#panel")).to_contain_text("On this frame it moves 1 joint.")
    old, new = tracked.xy[0, WRIST], truth.xy[0, WRIST]
    assert ink_at(old) == 0
    editor.click("Overlaid")
    assert ink_at(old) > 0 and count_of(editor.pixels("overlay", new, 9), CORRECTED) > 0
    plain = editor.ink()
    editor.click("Part boxes")
    assert editor.ink() > plain + 1000
    editor.click("Part boxes")

    editor.click("Side by side")
    to_the_right = np.array([editor.read("camera.paneWidth() / camera.scale()"), 0])
    assert ink_at(old) > 0 and ink_at(old + to_the_right) == 0 and ink_at(new + to_the_right) > 0
    assert_allclose(editor.pixels("picture", new), editor.pixels("picture", new + to_the_right), atol=8)
    editor.press("Enter")
    editor.settle()
    assert (sample.shown().source[0] == "accepted").all()
    editor.page.get_by_label("Method").select_option("Single pass, each part alone")
    editor.click("Correct again, with my keyframes")
    expect(editor.page.locator("#people")).to_contain_text("Correcting sample.mp4")
    sample.edit("set_clip", trim=[0, 3])
    sample.api.work("correct")
    assert sample.state()["people"][0]["layers"]["corrected"]["settings"] == {"mode": "single", "together": False}


@pytest.mark.parametrize(("verdict", "source"), [("Accept", "accepted"), ("Reject", "tracked")])
def test_a_correction_is_judged_for_a_joint_a_frame_or_a_range(corrected, editor, sample, truth, verdict, source):
    def judge(frame, reach):
        editor.go(frame)
        editor.page.get_by_role("group", name="Reach").get_by_role("button", name=reach).click()
        editor.click(verdict)
        editor.settle()

    editor.click("Correction")
    judge(1, "Frame")
    judge(25, "Range")
    editor.click_at(truth.xy[25, ELBOW])
    judge(2, "Joint")
    expected = np.zeros((70, 14), bool)
    expected[1], expected[20:31], expected[2, ELBOW] = True, True, True
    assert ((sample.shown().source == source) == expected).all()


def test_the_queue_leads_through_the_doubtful_frames_of_the_project(page, sample, clip, truth):
    track, other = truth.copy(), flat_track(5, score=1)
    track.score[33, [WRIST, ELBOW]], track.score[66, WRIST], other.score[99, WRIST] = 0.1, 0.1, 0.5
    sample.put_layer("tracked", track)
    clip.put_layer("tracked", other)
    editor = Editor(page)
    page.goto("/")
    editor.click("Review queue")
    expect(page.get_by_role("dialog")).to_contain_text("About 3 joints may be wrong in this project")
    editor.click("Start reviewing")
    editor.expect_frame(33)
    editor.press("Enter")
    editor.expect_frame(66)
    expect(page.locator("#estimate")).to_have_text("About 1 joint may be wrong.")
    editor.press("Shift+Enter", "n")
    editor.expect_frame(99)
    editor.press("Enter")
    expect(page.locator("#toasts")).to_contain_text("Nothing is left in doubt")
    assert np.flatnonzero((sample.shown().source == "accepted").all(axis=1)).tolist() == [33, *range(60, 70)]


def test_a_slow_queue_says_that_it_is_being_read(editor):
    editor.page.route("**/api/review*", lambda route: None)
    editor.press("n")
    expect(editor.page.locator("#notices")).to_contain_text("Finding the next frame in doubt")


def test_a_slip_is_pointed_out_and_mended_with_one_click(page, sample, truth):
    sample.label_from(truth, range(0, 50, 10))
    sample.on_frames("swap", 20, 20)
    editor = Editor(page).open(sample)
    editor.press("n")
    editor.expect_frame(20)
    expect(editor.advice).to_contain_text("These may be swapped")
    editor.click("Swap the pose")
    expect(editor.advice).not_to_contain_text("swapped")
    assert_allclose(sample.shown().xy[20], truth.xy[20], atol=0.01)
