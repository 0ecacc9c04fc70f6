import shutil

from click.testing import CliRunner
from playwright.sync_api import expect

from tests.browser.driving import Editor
from webapp.cli import main


def test_a_missing_video_shows_on_its_card_and_is_relinked(page, project, project_template, tmp_path, excused):
    excused.append("status of 422")
    right, wrong = (project_template.parent / name for name in ("numbered.mp4", "sample.mp4"))
    video = shutil.copy(right, tmp_path / "walk.mp4")
    CliRunner().invoke(main, ["add", str(project.folder), str(video), "--link", "--no-track"])
    video.unlink()
    page.goto("/")
    editor, card = Editor(page), page.locator(".clip", has_text="walk.mp4")
    expect(card).to_contain_text("Its video is missing")
    editor.click("Relink…")
    page.get_by_label("Video", exact=True).set_input_files(wrong)
    editor.click("Relink")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("this is not the video")
    page.get_by_label("Video", exact=True).set_input_files(right)
    editor.click("Relink")
    expect(card.locator("img")).to_have_js_property("naturalWidth", 128)
    expect(page.locator("#work")).to_be_hidden()


def test_the_bin_is_emptied_after_a_warning(page, api, clip):
    clip.edit("set_clip", deleted=True)
    page.goto("/")
    editor = Editor(page)
    editor.click("Bin (1)")
    editor.click("Empty the bin…")
    expect(page.get_by_role("dialog")).to_contain_text("removes 1 clip for good")
    editor.click("Remove for good")
    expect(page.locator(".clip a")).to_have_text(["sample.mp4"])
    assert len(api.get("/project")["clips"]) == 1
