import numpy as np
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect
from sqlalchemy import select

from posecore.poses import Track
from tests.browser.driving import Editor
from tests.webapp.making import WRIST
from webapp.store.tables import Person


def starts(project, clip):
    with project.read() as session:
        people = session.scalars(select(Person).filter_by(clip_id=clip.id))
        return [person.start and [person.start["frame"], *person.start["box"]] for person in people]


def act(editor, number, entry):
    editor.click(f"Actions for person {number}")
    editor.click(entry)


def present(clip, person):
    frames = np.flatnonzero(clip.shown(person).state.any(axis=1))
    return frames[0], frames[-1]


@pytest.fixture
def other(sample, truth):
    """A second person, to the right of the first."""
    track = truth.copy()
    track.xy[..., 0] += 150
    sample.put_layer("tracked", track, person := sample.add_person())
    return person


def test_a_click_a_box_or_the_keys_pick_whom_to_track_and_a_job_can_be_cancelled(editor, project, sample):
    jobs = editor.page.get_by_role("list", name="Jobs").get_by_role("listitem")
    editor.press("t")
    editor.click_at((160, 140))
    expect(jobs).to_have_text(["Tracking sample.mp4waiting"])
    editor.click("Cancel: Tracking sample.mp4")
    expect(jobs).to_have_count(0)
    editor.go(5)
    editor.click("Add")
    editor.drag((300, 200), (250, 50))
    expect(editor.page.get_by_role("button", name="Person 2 no pose")).to_have_attribute("aria-current", "true")
    editor.press("Shift+T", "Enter")
    expect(jobs).to_have_count(2)
    expected = [[0, 160, 140, 0, 0], [5, 250, 50, 50, 150], [5, 239.5, 179.5, 0, 0]]
    assert_allclose(starts(project, sample), expected, atol=1)


def test_find_all_tells_what_it_found(editor, api):
    editor.click("Find all")
    expect(editor.page.locator("#people")).to_contain_text("Finding people")
    api.work("find")
    expect(editor.page.locator("#toasts")).to_contain_text("No other person was found")


def test_a_clip_is_tracked_on_request_and_an_empty_stretch_is_passed_with_one_key(page, sample, truth):
    editor = Editor(page).open(sample)
    editor.click("Track the clip")
    expect(editor.advice).to_contain_text("Tracking: waiting")
    editor.click("Cancel: Tracking sample.mp4")
    truth[:43] = Track.empty(truth.skeleton, 43)
    sample.put_layer("tracked", truth)
    expect(page.get_by_role("button", name="They are away")).to_be_visible()
    editor.go(10)
    editor.press("Shift+O")
    editor.expect_frame(43)
    expect(page.locator("#done")).to_have_text("0 of 3 keyframes")
    assert sample.state()["people"][0]["away"] == [[0, 42]]


def test_entering_leaving_splitting_and_merging(editor, sample):
    editor.go(15)
    act(editor, 1, "Enters here")
    editor.go(60)
    act(editor, 1, "Leaves here")
    expect(editor.advice).to_have_text("Person 1 is away here.")
    assert present(sample, sample.person) == (15, 59)
    editor.press("Home", "Enter")
    editor.expect_frame(15)
    editor.go(40)
    act(editor, 1, "Split from here on")
    expect(editor.page.get_by_role("button", name="Person 2 tracked")).to_be_visible()
    assert [present(sample, person) for person in sample.people()] == [(15, 39), (40, 59)]
    act(editor, 1, "Merge with another…")
    editor.click("Merge")
    editor.settle()
    assert [present(sample, person) for person in sample.people()] == [(15, 59)]


def test_digits_choose_people_identities_swap_and_the_walk_goes_on_to_the_next_person(other, editor, sample, truth):
    editor.press("2")
    assert editor.pose()[WRIST, 0] == pytest.approx(truth.xy[0, WRIST, 0] + 150, abs=0.01)
    editor.go(30)
    act(editor, 2, "Swap identity from here on…")
    editor.click("Swap")
    editor.settle()
    assert_allclose((sample.shown(other).x - truth.xy[..., 0])[[29, 30], WRIST], [150, 0], atol=0.01)
    editor.stage.focus()
    editor.press("1", "End")
    editor.expect_frame(69)
    editor.press("Enter")
    editor.expect_frame(0)
    assert editor.read("views.view.person") == other


def test_deleting_a_person_shows_its_scope_and_is_undone_after_a_reload(editor, sample, truth):
    sample.label_from(truth, [0, 10])
    editor.settle()
    act(editor, 1, "Delete the person…")
    expect(editor.page.get_by_role("dialog")).to_contain_text("70 poses in the whole clip, 2 of them with your labels")
    editor.click("Delete")
    expect(editor.advice).to_contain_text("There is no person in this clip")
    editor.page.reload()
    editor.expect_frame(0)
    editor.press("Control+z")
    expect(editor.advice).to_contain_text("This frame is reviewed")
    assert_allclose(editor.pose(), truth.xy[0])
