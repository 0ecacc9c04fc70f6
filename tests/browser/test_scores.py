import json

from playwright.sync_api import expect

from tests.browser.driving import Editor
from tests.webapp.making import WRIST


def test_without_labels_the_page_says_so_and_shows_no_figure(page, tracked):
    page.goto("/scores")
    expect(page.get_by_role("heading", name="no labels")).to_be_visible()
    expect(page.locator("table, .chart")).to_have_count(0)


def test_a_large_project_shows_progress_while_it_is_scored(page, api, sample, tracked, truth):
    sample.label_from(truth, [0, 10])
    api.app.extensions["posemend"].wake = lambda *_: None
    page.route("**/api/project?*", lambda route: route.fulfill(json={"counts": {"kept": 1000}}))
    page.goto("/scores")
    expect(page.get_by_role("progressbar", name="Scoring the project")).to_be_visible()
    api.work("report")
    expect(page.get_by_role("region", name="Summary").locator("tbody th")).to_have_text(["tracked"])
    assert "?job=" in page.get_by_title("Download summary.csv").get_attribute("href")


def test_layers_share_a_plot_and_a_bad_frame_opens(page, api, sample, tracked, truth):
    sample.edit("set_clip", name="<i>walk</i>", stride=3)
    truth.xy[6, WRIST - 3 : WRIST] += 40
    sample.label_from(truth, [0, 3, 6, 9])
    page.goto(f"/scores?clip={sample.id}")
    summary = page.get_by_role("region", name="Summary")
    expect(summary.locator("tbody th")).to_have_text(["tracked"])

    page.get_by_role("button", name="Score them").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    api.work("score")
    expect(summary.locator("tbody th")).to_have_text(["tracked", "propagated (held out)"])
    expect(page.get_by_role("button", name="Score them")).to_have_count(0)
    expect(page.get_by_role("region", name="AP against overlap").locator("polyline")).to_have_count(2)
    expect(page.get_by_role("region", name="IoU by body region").locator("rect")).to_have_count(14)
    expect(page.get_by_role("region", name="AP at 0.5 by clip").get_by_role("link", name="<i>walk</i>")).to_be_visible()

    with page.expect_download() as download:
        summary.get_by_role("link", name="JSON").click()
    pck = json.loads(download.value.path().read_bytes())["layers"]["tracked"]["pck"]
    expect(summary.locator("tbody td").first).to_have_text(f"{pck:.1f}")

    page.get_by_role("region", name="Worst frames").locator("[data-layer=tracked]").first.click()
    Editor(page).expect_frame(6)
    page.go_back()
    page.get_by_role("region", name="IoU against frame").locator(".layer-tracked circle").nth(1).dispatch_event("click")
    Editor(page).expect_frame(3)
