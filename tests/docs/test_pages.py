"""Links lead somewhere, and the manual's lists are complete."""

import re
from urllib.parse import urlsplit

import pytest

from tests.docs.manual import PAGES, ROOT, anchors, blocks, code_spans, links
from tests.webapp.making import Api
from webapp.store.project import Project


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in map(urlsplit, links(page)):
        if not link.scheme:
            target = page.parent / link.path if link.path else page
            assert target.exists() and (not link.fragment or link.fragment in anchors(target)), link.geturl()


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links(PAGES[0]))


def test_every_weights_file_has_its_row_and_its_command():
    page, shipped = ROOT / "docs/models.md", sorted(file.name for file in ROOT.glob("posecore/models/*.npz"))
    assert sorted(re.findall(r"^\| `(\w+\.npz)` \|", page.read_text("utf-8"), re.MULTILINE)) == shipped
    (rebuilding,) = [block.code for block in blocks("sh") if block.page == page]
    assert sorted(re.findall(r"-o \$M/(\S+)", rebuilding)) == shipped


def test_the_paths_in_the_architecture_exist():
    spans = code_spans(ROOT / "docs/architecture.md")
    assert all((ROOT / span).exists() for span in spans if re.match("(posecore|webapp|static|tests)/", span))


def test_the_routes_are_the_servers_with_their_roles(tmp_path):
    with Project(tmp_path / "project", create=True) as project:
        described = Api(project).get("/openapi.json")["paths"]
    served = {
        (method.upper(), re.sub(r"\{\w+}", "*", path.removeprefix("/api")), operation["x-role"])
        for path, operations in described.items()
        for method, operation in operations.items()
    }
    rows = re.findall(r"^\| (`[A-Z]+ /.*?) \| (\w+) \|", (ROOT / "docs/http-api.md").read_text("utf-8"), re.MULTILINE)
    listed = {
        (method, re.sub("[A-Z]+", "*", path), role)
        for routes, role in rows
        for method, path in re.findall("`([A-Z]+) ([^`?]+)", routes)
    }
    assert listed == served
