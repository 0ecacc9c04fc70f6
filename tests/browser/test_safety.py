"""No click is lost."""

import json

import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from tests.browser.driving import Editor
from tests.webapp.making import WRIST
from tests.webapp.serving import eventually


def nudge(editor, *keys):
    editor.choose_joint("right wrist")
    editor.press(*keys, "Escape")


@pytest.fixture
def shift(sample, tracked):
    """Reads how far the server has the right wrist of a frame from where it was tracked."""
    return lambda frame=0: (sample.shown().xy[frame, WRIST] - tracked.xy[frame, WRIST]).round().tolist()


def test_undo_and_redo_outlive_a_reload_and_history_goes_back(editor, shift):
    nudge(editor, "l", "k", "Shift+L")
    editor.press("Control+z")
    editor.settle()
    editor.page.reload()
    editor.expect_frame(0)
    for key, expected in ("Control+z", [1, 0]), ("Control+Shift+Z", [1, 1]), ("Control+Shift+Z", [11, 1]):
        editor.press(key)
        editor.settle()
        assert shift() == expected
    editor.click("History")
    editor.page.get_by_role("button", name="Go back to just after").last.click()
    expect(editor.page.locator("#panel")).to_contain_text("Go back to revision 1")
    assert shift() == [1, 0]


def test_saved_is_said_only_after_the_commit_and_a_lost_answer_makes_no_second_edit(editor, sample, shift, excused):
    excused.append("ERR_FAILED")
    held = []
    editor.page.route("**/edits", lambda route: held.append(route), times=1)
    nudge(editor, "l")
    expect(editor.page.locator("#saved")).to_have_text("Saving…")
    assert shift() == [0, 0]
    held[0].fetch()
    held[0].abort()
    editor.settle()
    assert shift() == [1, 0] and len(sample.history()) == 1


@pytest.mark.parametrize("closed", [False, True], ids=["tab kept open", "tab closed"])
def test_edits_made_while_the_server_is_away_are_sent_when_it_is_back(editor, tracked, shift, excused, closed):
    excused.append("ERR_INTERNET_DISCONNECTED")
    context = editor.page.context
    context.set_offline(True)
    nudge(editor, "l", "k")
    expect(editor.page.locator("#saved")).to_have_text("2 edits not saved yet")
    expect(editor.page.get_by_role("alert")).to_contain_text("Your edits are kept in this browser")
    assert_allclose(editor.pose()[WRIST], tracked.xy[0, WRIST] + 1, atol=0.02)
    if closed:
        editor.page.close()
    assert shift() == [0, 0]
    context.set_offline(False)
    if closed:
        context.new_page().goto("/")
    else:
        expect(editor.page.locator("#saved")).to_have_text("Saved")
    eventually(lambda: shift() == [1, 1], 20)


def test_two_tabs_get_a_conflict_that_loses_neither_edit(editor, sample, tracked, truth, shift):
    second = Editor(editor.page.context.new_page()).open(sample)
    wrist = tracked.xy[0, WRIST]
    second.drag(wrist, wrist - (20, 0), release=False)
    editor.read("0")
    nudge(editor, "Shift+K")
    editor.settle()
    second.settle()
    second.page.mouse.up()
    expect(second.page.get_by_role("alert")).to_contain_text("person changed the same joints")
    second.settle()
    assert shift() == [0, 10]
    assert_allclose(second.pose()[WRIST], wrist + (0, 10), atol=0.02)  # noqa: RUF005
    second.click("Use mine")
    second.settle()
    assert shift() == [-20, 0]
    assert [edit["kind"] for edit in sample.history()] == ["edit", "conflict", "edit"]


@pytest.mark.parametrize("by", ["key", "pointer"])
def test_a_frame_that_arrives_during_a_move_takes_none_of_it(editor, tracked, shift, by):
    page, wrist = editor.page, tracked.xy[0, WRIST]
    arrive = "(await import('/static/js/editor/actions/navigation.js')).goTo(40)"  # as the queue or an undo does
    if by == "key":
        editor.choose_joint("right wrist")
        page.keyboard.down("l")
        page.keyboard.down("l")
    else:
        editor.drag(wrist, wrist + (20, 0), release=False)  # noqa: RUF005
    editor.read(arrive)
    editor.expect_frame(40)
    if by == "key":
        page.keyboard.down("l")
        page.keyboard.up("l")
    else:
        page.mouse.move(*editor.screen(wrist + 50))
        page.mouse.up()
    editor.settle()
    assert [shift(0), shift(40)] == ([[2, 0], [1, 0]] if by == "key" else [[20, 0], [0, 0]])


def test_an_undo_that_could_not_be_shown_does_not_strike_later(editor, shift, excused):
    excused.append("ERR_INTERNET_DISCONNECTED")
    editor.page.context.set_offline(True)
    nudge(editor, "l")
    expect(editor.page.locator("#saved")).to_have_text("1 edit not saved yet")
    editor.press("Control+z")
    expect(editor.page.locator("#toasts")).to_contain_text("Undo has to wait")
    editor.page.context.set_offline(False)
    editor.settle()
    assert shift() == [1, 0]


def test_edits_left_behind_in_one_clip_are_sent_from_the_next(editor, clip, shift, excused):
    excused.append("ERR_FAILED")
    editor.page.route("**/edits", lambda route: route.abort())
    nudge(editor, "l")
    expect(editor.page.locator("#saved")).to_have_text("1 edit not saved yet")
    context = editor.page.context
    editor.page.close()
    Editor(context.new_page()).open(clip)
    eventually(lambda: shift() == [1, 0], 20)


def test_news_that_breaks_off_is_asked_for_again(editor, sample):
    editor.page.route("**/api/clips/*?since=*", lambda route: route.fulfill(body='{"id": '), times=1)
    expect(editor.page.locator("#saved")).to_have_text("Saved, offline")
    sample.label(0, {WRIST: (7, 8)})
    expect(editor.page.locator(".joints")).to_contain_text("right wristplaced")


def test_a_frame_that_cannot_be_read_says_why(page, project, sample, excused):
    excused.append("status of 422")
    (project.media(sample.state()["media"]) / "source").unlink()
    page.goto(sample.path)
    expect(page.get_by_role("alert")).to_contain_text("Frame 0 cannot be shown. sample.mp4: it is no longer at")


@pytest.mark.parametrize("status", [500, 403])
def test_an_edit_that_the_server_keeps_failing_on_is_set_aside_and_sent_later(editor, sample, shift, excused, status):
    excused.append(f"status of {status}")
    page, keys = editor.page, []

    def fail_the_first(route):
        keys.append(route.request.post_data_json["key"])
        route.fulfill(status=status, json={"message": "It broke"}) if keys[-1] == keys[0] else route.continue_()

    page.route("**/edits", fail_the_first)
    nudge(editor, "l", "k")
    expect(page.get_by_role("alert")).to_contain_text("“label” on frame 0: It broke")
    expect(page.get_by_role("alert")).to_contain_text("It holds up 1 later edit")
    editor.click("Set it aside")
    expect(page.locator("#saved")).to_have_text("1 edit not saved yet")
    editor.read("await (await import('/static/js/editor/state/saving.js')).saved()")
    assert shift() == [1, 1]
    page.unroute("**/edits")
    page.reload()
    editor.click("Set aside…")
    with page.expect_download() as copy:
        editor.click("Save a copy")
    (body,) = json.loads(copy.value.path().read_text())
    editor.click("Set aside…")
    editor.click("Send again")
    expect(page.get_by_role("alert")).to_contain_text("changed the same joints")
    assert shift() == [1, 1] and sample.api.post(f"{sample.path}/edits", **body)["edit"] == sample.history()[0]
    editor.click("Use mine")
    editor.settle()
    assert shift() == [1, 0] and not editor.read("Object.keys(localStorage).some((name) => name.includes('aside'))")


def test_an_undo_behind_an_edit_that_is_set_aside_takes_back_no_other(editor, shift, excused):
    excused.append("status of 500")
    page, held = editor.page, []
    nudge(editor, "l")
    editor.settle()
    page.route("**/edits", lambda route: held.append(route))
    nudge(editor, "k")
    editor.press("Control+z")
    page.route("**/edits", lambda route: route.fulfill(status=500, json={"message": "It broke"}))
    held[0].fulfill(status=500, json={"message": "It broke"})
    editor.click("Set it aside")
    page.unroute("**/edits")
    editor.click("Set aside…")
    editor.click("Discard…")
    page.get_by_role("dialog").get_by_role("button", name="Discard").click()
    editor.settle()
    assert shift() == [1, 0]


def test_a_tab_on_the_old_skeleton_loses_no_click_and_follows_the_switch(editor, sample, tracked):
    held, neck = [], tracked.skeleton.index("neck")
    editor.page.route("**/edits", lambda route: held.append(route), times=1)
    editor.choose_joint("neck")
    editor.press("l", "Escape")
    nudge(editor, "k")
    sample.edit("set_clip", skeleton="coco17")
    expect(editor.page.locator(".joints")).to_contain_text("left eye")
    expect(editor.page.locator(".joints")).to_contain_text("right wristplaced")
    editor.settle()
    sample.edit("set_clip", skeleton="body14")
    assert (sample.shown().xy - tracked.xy)[0, [neck, WRIST]].round().tolist() == [[1, 0], [0, 1]]
