import time

import numpy as np
import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from tests.browser.driving import Editor, count_of
from tests.browser.test_accessibility import AXE, faults
from tests.webapp.making import WRIST, ClipApi
from tests.webapp.team.fixtures import *  # noqa: F403
from tests.webapp.team.making import PASSWORD, Browser, script
from webapp.store.team_tables import Credential

COMMENT_PIN = "#c76a00"


def log_in(page, name, path="/", password=PASSWORD):
    page.goto(path)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name=f"Account: {name}")).to_be_visible()
    return Editor(page)


def fill_in(page, action, **fields):
    dialog = page.get_by_role("dialog")
    for label, value in fields.items():
        dialog.get_by_label(label.replace("_", " ")).first.fill(value)
    dialog.get_by_role("button", name=action, exact=True).click()


@pytest.fixture
def own(tracked, reviewer, first):
    """The tracked sample, as `first`, who has it."""
    return ClipApi(first, reviewer.assign(2, "first"))


def test_an_admin_adds_a_labeller_who_sees_only_their_clip(site, new_page, accounts, excused):
    admin = log_in(new_page(site), "admin", "/team")
    admin.click("Add a person")
    fill_in(admin.page, "Add", Name="third", Password=PASSWORD)
    admin.click("Actions for third")
    admin.click("Assign clips…")
    admin.page.get_by_label("Search clips").fill("sample")
    admin.click("All unassigned")
    expect(admin.page.get_by_label("sample.mp4")).to_be_checked()
    fill_in(admin.page, "Assign")
    expect(admin.page.get_by_role("row", name="sample.mp4")).to_contain_text("thirdIn progress")

    excused.append("status of 403")
    page = new_page(site)
    page.goto("/login?next=//other.example/")
    page.get_by_label("Name").fill("third")
    page.get_by_label("Password").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("The name or the password is wrong")
    page.keyboard.type(f"{PASSWORD}\n")
    expect(page.locator(".clip")).to_have_count(1)
    assert page.url == f"{site}/"
    for name in ("Choose files", "Export", "Skeletons", "Actions for sample.mp4"):
        expect(page.get_by_role("button", name=name)).to_have_count(0)
    Editor(page).click("Account: third")
    Editor(page).click("Log out third")
    expect(page.locator("#login")).to_be_visible()
    page.goto("/clips/2")
    expect(page.locator("#login")).to_be_visible()


def test_a_clip_goes_back_with_a_pinned_comment_and_is_then_approved(site, new_page, own):
    labeller = log_in(new_page(site), "first", "/clips/2")
    labeller.click("Submit")
    fill_in(labeller.page, "Submit")
    reviewer = log_in(new_page(site), "reviewer", "/clips/2?frame=30")
    reviewer.expect_frame(30)
    assert count_of(reviewer.pixels("rows"), COMMENT_PIN) == 0
    reviewer.click("Send back")
    fill_in(reviewer.page, "Send back", What_to_change="The <b>wrist</b> is too low")
    expect(labeller.page.locator(".pill")).to_have_text("Sent back")

    labeller.page.goto("/clips/2")
    labeller.expect_frame(30)
    expect(labeller.page.locator("#comments")).to_contain_text("The <b>wrist</b> is too low")
    assert count_of(labeller.pixels("rows"), COMMENT_PIN) > 50
    labeller.click("Mark as done: the comment on frame 30")
    labeller.press("Shift+N")
    fill_in(labeller.page, "Pin it", Comment="It is hidden here")
    expect(reviewer.page.locator("#comments")).to_contain_text("It is hidden here")
    labeller.click("Submit")
    fill_in(labeller.page, "Submit")
    reviewer.click("Approve")
    expect(labeller.page.locator(".pill")).to_have_text("Approved")

    reviewer.page.goto("/")
    reviewer.click("Export")
    reviewer.page.get_by_label("Only approved clips (1)").check()
    expect(reviewer.page.get_by_role("list", name="Clips").get_by_role("listitem")).to_contain_text(["sample.mp4"])
    reviewer.page.get_by_label("Everything").check()
    with reviewer.page.expect_request("**/api/exports") as export:
        fill_in(reviewer.page, "Export")
    assert export.value.post_data_json["approved"]


def test_a_session_that_ends_while_labelling_loses_no_click(page, project, own, api, tracked, excused):
    excused.append("status of 401")
    editor = log_in(page, "first", "/clips/2?frame=0")
    editor.expect_frame(0)
    editor.drag(tracked.xy[0, WRIST], (40, 50), release=False)
    with project.write() as session:
        session.execute(update(Credential).values(expires_at=time.time() - 1))
    expect(page.locator("#logged-out")).to_be_visible()
    page.mouse.up()
    editor.press("Shift+L")
    expect(page.locator("#saved")).to_have_text("2 edits not saved yet")
    editor.click("Log in")
    fill_in(page, "Log in", Password=PASSWORD)
    editor.settle()
    expect(page.locator("#logged-out")).to_have_count(0)
    np.testing.assert_allclose(ClipApi(Browser(api, "first"), 2).shown().xy[0, WRIST], (50, 50), atol=1)


def test_edits_wait_for_their_author_while_someone_else_uses_the_browser(page, own, tracked, excused):
    excused.append("status of 401")
    editor = log_in(page, "first", "/clips/2?frame=0")
    editor.expect_frame(0)
    page.context.clear_cookies()
    other = log_in(page.context.new_page(), "reviewer")
    editor.drag(tracked.xy[0, WRIST], (40, 50))
    expect(page.locator("#logged-out")).to_be_visible()
    page.close()
    other.open(own).settle()
    assert own.history() == []

    other.page.context.clear_cookies()
    log_in(other.page, "first", "/clips/2?frame=0").settle()
    assert [edit["author"] for edit in own.history()] == ["first"]


def test_a_password_is_changed_and_a_token_made_and_revoked(page, api, first):
    account = log_in(page, "first", "/account")
    account.click("Change the password")
    new = "a newer password"
    fill_in(page, "Change", Current=PASSWORD, New_password=new, again=new)
    expect(page.locator("#toasts")).to_contain_text("is changed")
    assert not first.is_in
    account.click("New token")
    fill_in(page, "Make the token", What_it_is_for="nightly export")
    token = script(api, page.get_by_label("Copy it now").input_value())
    assert token.is_in
    account.click("Close")
    account.click("Revoke nightly export")
    fill_in(page, "Revoke")
    expect(page.get_by_role("table")).to_have_count(0)
    assert not token.is_in


@pytest.mark.skipif(not AXE.exists(), reason="needs axe-core: run npm install")
def test_agreement_leads_to_a_pass_that_only_its_labeller_edits(site, new_page, own, reviewer, second, truth):
    blind = ClipApi(second, reviewer.assign(2, "second", blind=True))
    for clip in (own, blind):
        clip.label_from(truth, [0, 10])
    blind.label(10, {WRIST: (0, 0)})
    second.post(f"{blind.path}/comments", frame=10, text="Hard to see")
    second.post(f"{blind.path}/submit")
    page = new_page(site, color_scheme="dark")
    page.goto("/team")
    assert faults(page) == []
    editor = log_in(page, "admin", "/team")
    editor.click(f"OKS {reviewer.get(f'{blind.path}/agreement')['oks']:.2f}")
    assert faults(page) == []
    page.goto(page.get_by_role("link", name="second's pass").first.get_attribute("href"))
    editor.expect_frame(10)
    expect(editor.advice).to_contain_text("blind pass of second")
    assert faults(page) == []
    editor.drag(truth.xy[10, 0], (40, 50))
    editor.settle()
    assert len(blind.history()) == 3
