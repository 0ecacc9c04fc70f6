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
