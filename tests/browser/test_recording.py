"""Chromium's fake camera plays the drawn person."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.posecore.scenes import pictures
from tests.posecore.video.making import write_video
from tests.webapp.making import ClipApi
from tests.webapp.serving import eventually

DRAWN = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const xs = [];
  for (let pixel = 0; pixel < data.length / 4; pixel++) if (data[4 * pixel + 3]) xs.push(pixel % canvas.width);
  return xs.length && xs.reduce((sum, x) => sum + x) / xs.length / canvas.width;
}"""
CHUNKS_KEPT = """new Promise((done) => (indexedDB.open("posemend.recordings").onsuccess = ({ target }) => {
  target.result.transaction("chunks").objectStore("chunks").count().onsuccess = (event) => done(event.target.result);
}))"""


@pytest.fixture(scope="module")
def browser(launch, tmp_path_factory):
    path = tmp_path_factory.mktemp("camera") / "walk.y4m"
    write_video(path, pictures() + pictures()[::-1], size=(480, 360), settings={"codec": "rawvideo"})
    browser = launch("--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={path}")
    yield browser
    browser.close()


def start_recording(site, new_page):
    page = new_page(site, permissions=["camera"])
    page.goto("/")
    page.get_by_role("button", name="Record").click()
    page.get_by_role("button", name="Start recording").click()
    expect(page.get_by_role("timer")).to_have_text(re.compile("0:0[1-9]|0:[1-5]"))
    return page


def test_a_recording_shows_the_live_pose_and_becomes_a_tracked_clip(site, new_page, api, truth):
    page = start_recording(site, new_page)
    expect(page.get_by_text("Following with the")).to_be_visible(timeout=200_000)
    walked = truth.xy[:30, :, 0].mean(axis=1)
    drawn = page.wait_for_function(DRAWN, arg=page.locator(".viewfinder canvas").element_handle()).json_value()
    assert walked.min() - 15 < 480 * drawn < walked.max() + 15
    page.get_by_role("button", name="Stop and add the clip").click()
    expect(page.locator(".clip a").first).to_have_text(re.compile(r"^Recording \d{4}-.*\.webm$"))
    clip = ClipApi(api, 3)
    assert (clip.state()["width"], clip.state()["height"]) == (480, 360)
    clip.edit("set_clip", trim=[0, 4])
    api.work("track")
    assert walked.min() - 15 < np.mean(clip.shown().x[:5]) < walked.max() + 15


def test_neither_closing_the_dialog_nor_a_failed_upload_loses_the_recording(site, new_page, excused):
    excused.append("ERR_FAILED")
    page = start_recording(site, new_page)
    page.route("**/api/uploads", lambda route: route.abort(), times=1)
    page.keyboard.press("Escape")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save a copy").click()
    assert saved.value.path().stat().st_size > 1000
    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_role("heading", name="3 clips")).to_be_visible()


def test_a_recording_outlives_its_tab_and_is_offered_until_it_is_a_clip(site, new_page, api):
    page = start_recording(site, new_page)
    expect(page.get_by_role("timer")).to_have_text(re.compile("0:0[3-9]|0:[1-5]"))
    other = page.context.new_page()
    other.goto("/")
    expect(other.get_by_role("heading", name="2 clips")).to_be_visible()
    expect(other.locator("#work")).to_be_hidden()  # it is still being recorded
    page.close()
    expect(other.locator("#work")).to_contain_text("cut off before it became a clip")
    other.reload()
    other.get_by_role("button", name="Add the clip").click()
    expect(other.locator(".clip a").first).to_have_text(re.compile(r"^Recording \d{4}-.*\.webm$"))
    assert ClipApi(api, 3).state()["frames"] > 1
    eventually(lambda: other.evaluate(CHUNKS_KEPT) == 0, 20)


def test_a_refused_camera_is_explained(page):
    page.goto("/")
    page.get_by_role("button", name="Record").click()
    expect(page.get_by_role("dialog").get_by_role("status")).to_contain_text("camera")
    expect(page.get_by_role("dialog").get_by_role("status")).not_to_contain_text("Waiting")
    expect(page.get_by_role("button", name="Start recording")).to_be_disabled()
