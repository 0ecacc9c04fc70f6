"""The whole job, against `posemend serve` with its real workers."""

import zipfile

import cv2
import numpy as np
from playwright.sync_api import expect
from pycocotools.coco import COCO

from posecore.poses import torso_sizes
from posecore.sample import sample_track
from tests.browser.driving import Editor
from tests.webapp.making import WRIST
from tests.webapp.serving import PATIENCE_SECONDS, Server, eventually

LAST = 20


def final_pose(server, editor, frame):
    """The pose on screen once propagation is done and has arrived; until then it can move from under the pointer."""
    eventually(lambda: not server.call("/clips/1")["people"][0]["propagating"])
    editor.settle()
    (values,) = server.call(f"/clips/1/poses?first={frame}&count=1")["people"].values()
    eventually(lambda: np.allclose(editor.pose(), values["xy"][0], rtol=0, atol=0.011), seconds=60)
    return editor.pose()


def test_from_an_empty_project_to_an_export(new_page, tmp_path):
    truth = sample_track()
    with Server(tmp_path / "new") as server:
        page = new_page(server.address)
        editor = Editor(page)
        page.goto("/")
        editor.click("Try the sample clip")
        page.get_by_role("button", name="Actions for Sample").click(timeout=1000 * PATIENCE_SECONDS)
        editor.click("Trim…")
        page.get_by_label("Last frame", exact=True).fill(str(LAST))
        editor.click("Trim")
        page.get_by_role("link", name="Sample").click()
        editor.expect_frame(0)
        eventually(lambda: all(job["error"] for job in server.call("/clips/1")["jobs"]))
        expect(page.locator("#people")).to_contain_text("corrected")

        for frame in range(0, LAST + 1, 10):
            editor.expect_frame(frame)
            editor.settle()
            editor.drag(final_pose(server, editor, frame)[WRIST], truth.xy[frame, WRIST] + (0, 4))
            editor.press("Enter")
        expect(page.locator("#done")).to_have_text("3 of 3 keyframes")
        editor.go(15)
        expect(page.locator("#people")).to_contain_text("propagated", timeout=1000 * PATIENCE_SECONDS)
        on_screen = final_pose(server, editor, 15)

        editor.click("Export")
        page.get_by_role("dialog").get_by_label("Everything").check()
        with page.expect_download(timeout=1000 * PATIENCE_SECONDS) as download:
            page.get_by_role("dialog").get_by_role("button", name="Export").click()
        zipfile.ZipFile(download.value.path()).extractall(out := tmp_path / "export")
        page.close()

    coco = COCO(str(out / "annotations.json"))
    by_frame = {coco.imgs[pose["image_id"]]["frame_id"]: pose for pose in coco.anns.values()}
    xy = np.array([by_frame[frame]["keypoints"] for frame in range(LAST + 1)]).reshape(LAST + 1, -1, 3)[..., :2]
    assert len(by_frame) == LAST + 1
    np.testing.assert_allclose(xy[15], on_screen, atol=0.011)
    np.testing.assert_allclose(xy[::10, WRIST], truth.xy[: LAST + 1 : 10, WRIST] + (0, 4), atol=1)
    assert np.median(np.linalg.norm(xy - truth.xy[: LAST + 1], axis=-1)) < 0.2 * torso_sizes(
        truth.skeleton, truth.xy[0]
    )
    assert all(cv2.imread(str(out / image["file_name"])).shape == (360, 480, 3) for image in coco.imgs.values())
