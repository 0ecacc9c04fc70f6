import json
import zipfile

import numpy as np
from playwright.sync_api import expect

from posecore.formats.reading import read_labels
from tests.webapp.making import WRIST, flat_track


def test_an_export_shows_its_counts_first_and_downloads_what_was_chosen(page, clip, sample, tracked, truth):
    clip.put_layer("tracked", flat_track(5))
    clip.on_frames("accept", 0, 2)
    sample.label_from(truth, [10])
    page.goto("/")
    page.get_by_role("button", name="Export").click()
    dialog = page.get_by_role("dialog")
    counts = dialog.get_by_role("radiogroup").locator(".muted")
    expect(counts).to_have_text(["1 pose", "4 poses", "210 poses"])
    dialog.get_by_label("sample.mp4").uncheck()
    expect(counts).to_have_text(["0 poses", "3 poses", "140 poses"])
    dialog.get_by_role("button", name="None").click()
    dialog.get_by_label("Search clips").fill("sample")
    expect(dialog.get_by_role("listitem")).to_have_count(1)
    dialog.get_by_label("sample.mp4").check()
    expect(counts).to_have_text(["1 pose", "1 pose", "70 poses"])
    dialog.get_by_role("button", name="All").click()
    dialog.get_by_label("Format").select_option("yolo")
    dialog.get_by_label("Joints").select_option("coco17")
    dialog.get_by_label("Split by clip").select_option("80,20")
    with page.expect_download() as download:
        dialog.get_by_role("button", name="Export").click()
    manifest = json.loads(zipfile.ZipFile(download.value.path()).read("manifest.json"))
    assert (manifest["format"], {entry["split"] for entry in manifest["clips"]}) == ("yolo", {"train", "val"})
    data = read_labels(download.value.path())
    assert (len(data.poses), len(data.skeleton)) == (4, 17)
    expect(page.locator(".toast")).to_contain_text("coco17 has no such joint")


def test_a_large_import_shows_its_progress(editor, page, api, sample):
    api.app.extensions["posemend"].wake = lambda *_: api.work("preview")
    rows = "".join(f"{frame},neck,{frame}.{'0' * 8000},5\n" for frame in range(70))
    file = {"name": "long.csv", "mimeType": "text/csv", "buffer": f"frame,joint,x,y\n{rows}".encode()}
    editor.click("Clip")
    editor.click("Import labels…")
    dialog = page.get_by_role("dialog")
    dialog.locator("input[type=file]").set_input_files(file)
    dialog.get_by_label("Take as").select_option("labels")
    dialog.get_by_label("Track 1").select_option("1")
    expect(dialog).to_contain_text("Adds 70 labelled points")
    dialog.get_by_role("button", name="Import").click()
    expect(dialog.get_by_role("progressbar", name="Importing")).to_be_visible()
    api.work("labels")
    expect(page.locator("#toasts")).to_contain_text("Imported 70 labelled points")
    assert sample.shown().xy[69, -2].tolist() == [69, 5]


def test_an_import_asks_previews_keeps_a_label_and_is_undone_at_once(editor, page, sample, truth, excused):
    excused.append("status of 422")
    sample.label(0, {WRIST: truth.xy[0, WRIST]})
    editor.click("Clip")
    editor.click("Import labels…")
    dialog = page.get_by_role("dialog")

    def choose(text):
        file = {"name": "<b>.csv", "mimeType": "text/csv", "buffer": f"frame,joint,x,y\n{text}".encode()}
        dialog.locator("input[type=file]").set_input_files(file)

    choose("")
    expect(dialog).to_contain_text("no poses")
    (x, y), (neck_x, neck_y) = truth.xy[0, WRIST] + 5, truth.xy[0, -2] + 5
    choose(f"0,<i>hand</i>,{x},{y}\n0,neck,{neck_x},{neck_y}\n")
    expect(dialog).to_contain_text("say whether a person labelled")
    dialog.get_by_role("button", name="Import").click()
    expect(dialog.get_by_role("alert")).to_have_text("Answer the question first.")
    dialog.get_by_label("Take as").select_option("labels")
    dialog.get_by_label("<i>hand</i>").select_option("right_wrist")
    expect(dialog.get_by_label("Replace 1 existing label")).not_to_be_checked()
    expect(dialog).to_contain_text("Adds 1 labelled point")
    dialog.get_by_role("button", name="Import").click()
    expect(dialog).to_have_count(0)
    editor.settle()
    np.testing.assert_allclose(editor.pose()[[WRIST, -2]], [truth.xy[0, WRIST], (neck_x, neck_y)], atol=0.01)
    editor.press("Control+z")
    editor.settle()
    np.testing.assert_allclose(editor.pose()[[WRIST, -2]], truth.xy[0, [WRIST, -2]], atol=0.01)
