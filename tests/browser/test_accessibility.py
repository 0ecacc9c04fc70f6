import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.driving import Editor

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"


def faults(page):
    """What axe-core calls serious or critical, and anything that makes the page scroll sideways."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text(encoding="utf-8"))
    violations = page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })")["violations"]
    found = [(v["id"], n["html"]) for v in violations if v["impact"] in ("serious", "critical") for n in v["nodes"]]
    return found + ["too wide"] * page.evaluate("document.documentElement.scrollWidth > innerWidth")


@pytest.mark.skipif(not AXE.exists(), reason="needs axe-core: run npm install")
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_serious(page, api, sample, tracked, truth, theme):
    sample.put_layer("corrected", tracked)
    sample.label_from(truth, [10])
    api.post(f"{sample.path}/track")
    editor = Editor(page)
    page.goto("/")
    expect(page.locator(".clip")).to_have_count(2)
    if theme == "dark":
        editor.click("Light or dark theme")
    assert faults(page) == []
    editor.click("Skeletons")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert faults(page) == []

    editor.open(sample)
    expect(page.locator("html")).to_have_attribute("data-theme", theme)
    for tab, words in {"Joints": "neck", "Correction": "Reject", "Review": "may mend", "History": "Set 14"}.items():
        editor.click(tab)
        expect(page.locator("#panel")).to_contain_text(words)
        assert faults(page) == [], tab
    editor.press("?")
    assert faults(page) == []


def test_a_clip_is_opened_labelled_split_and_exported_without_a_pointer(page, sample, tracked):
    def press_on(name):
        focused = "(({ ariaLabel, textContent }) => ariaLabel ?? textContent.trim())(document.activeElement)"
        for _ in range(100):
            editor.press("Tab")
            if page.evaluate(focused) == name:
                return editor.press("Enter")
        pytest.fail(f"Tab does not reach {name}")

    editor = Editor(page)
    page.goto("/")
    expect(page.locator(".clip")).to_have_count(2)
    press_on("sample.mp4")
    editor.expect_frame(0)
    editor.press("s", "Shift+I", "Enter")
    editor.expect_frame(10)
    press_on("Actions for person 1")
    editor.press("ArrowDown", "ArrowDown", "Enter")
    expect(page.locator("#toasts")).to_contain_text("From frame 10 on, person 1 is a new person")
    press_on("Export")
    expect(page.get_by_role("dialog")).to_be_visible()
    with page.expect_download() as download:
        press_on("Export")
    assert "annotations.json" in zipfile.ZipFile(download.value.path()).namelist()
