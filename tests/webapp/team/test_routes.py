"""Every route of the URL map, as a stranger and in each role."""

import hashlib
import re
import shutil
from dataclasses import dataclass, field

import pytest
from sqlalchemy import select

from tests.webapp.making import Api
from tests.webapp.team.busy import CLIP, JPEG, PASS, make_busy
from tests.webapp.team.making import IDS, PASSWORD, Browser
from webapp.api.openapi.routes import ANSWERS, Files
from webapp.store.project import Project
from webapp.store.tables import Base
from webapp.team.roles import rule_of

CALLERS = ("anyone", "second", "first", "reviewer", "admin")
"""`first` has the clip, the job and the token that the paths name. `second` is another labeller."""


@dataclass
class Call:
    lowest: str
    """The first of CALLERS who is let in."""
    body: dict | bytes | None = None
    query: dict = field(default_factory=dict)
    names: dict = field(default_factory=dict)


OWN = {"clip": CLIP}
# Written out here, and not read from the routes, so that widening a rule takes two changes.
CALLS = {
    "static": Call("anyone"),
    "openapi.spec": Call("second"),
    "pages.login": Call("anyone"),
    "pages.project": Call("second"),
    "pages.account": Call("second"),
    "pages.editor": Call("first"),
    "pages.team": Call("reviewer"),
    "score_page.report_page": Call("first", query=OWN),
    "accounts.who": Call("anyone"),
    "accounts.log_in": Call("anyone", {"name": "first", "password": PASSWORD}),
    "accounts.log_out": Call("second"),
    "accounts.change_password": Call("second", {"old": PASSWORD, "new": PASSWORD}),
    "accounts.users": Call("reviewer"),
    "accounts.add_user": Call("admin", {"name": "third", "role": "admin", "password": PASSWORD}),
    "accounts.change_user": Call("admin", {"disabled": True}),
    "accounts.tokens": Call("second"),
    "accounts.add_token": Call("second", {"name": "another"}),
    "accounts.revoke_token": Call("first"),
    "clips.project": Call("second"),
    "clips.define_skeleton": Call("admin", {"name": "dot", "joints": [{"name": "middle"}]}),
    "clips.clip_state": Call("first"),
    "clips.clip_neighbours": Call("first"),
    "edits.make_edit": Call("first", {"operation": {"type": "add_person"}}),
    "edits.prepare": Call("first", {"person": 2, "frame": 0}),
    "edits.history": Call("first"),
    "exports.choices": Call("reviewer", query=OWN),
    "exports.new_export": Call("reviewer", {"clips": [CLIP]}),
    "exports.download": Call("reviewer", names={"job_id": "{export_id}"}),
    "jobs.track": Call("first", {}),
    "jobs.find": Call("first", {"frame": 0}),
    "jobs.correct": Call("first", {}),
    "jobs.job_state": Call("first"),
    "jobs.cancel": Call("first"),
    "jobs.hurry": Call("first"),
    "jobs.retry": Call("first"),
    "labels.preview": Call("reviewer", {"kind": "labels"}),
    "labels.apply": Call("reviewer", {"kind": "labels"}),
    "live.start": Call("reviewer", {}),
    "live.pose": Call("reviewer", JPEG),
    "live.stop": Call("reviewer"),
    "models.overview": Call("second"),
    "models.prefer": Call("admin", {"detector": "yang"}),
    "models.download": Call("admin"),
    "models.learn": Call("admin", {"skeleton": "body14"}),
    "models.use": Call("admin", {"skeleton": "body14", "learnt": False}),
    "poses.picture": Call("first"),
    "poses.times": Call("first"),
    "poses.poses": Call("first", query={"layers": True}),
    "review.queue": Call("first", query=OWN),
    "scores.report": Call("first", query=OWN),
    "scores.report_as_job": Call("reviewer"),
    "scores.hold_out": Call("first", OWN),
    "scores.download": Call("first", query=OWN),
    "team.progress": Call("second"),
    "team.assign": Call("reviewer", {"clips": [CLIP], "user": IDS["reviewer"]}),
    "team.unassign": Call("reviewer"),
    "team.submit": Call("first"),
    "team.approve": Call("reviewer"),
    "team.send_back": Call("reviewer", {}),
    "team.comment": Call("first", {"frame": 3, "text": "Why?"}),
    "team.resolve": Call("first", {"resolved": True}),
    "team.agreement": Call("reviewer", names={"clip_id": str(PASS)}),
    "upkeep.video_state": Call("admin"),
    "upkeep.relink": Call("admin"),
    "upkeep.empty_bin": Call("admin"),
    "uploads.new_upload": Call("reviewer"),
    "uploads.put_file": Call("reviewer", b"contents", {"name": "walk.mp4"}),
    "uploads.drop_upload": Call("reviewer"),
    "uploads.finish_upload": Call("reviewer", {"name": "walk"}),
    "uploads.add_sample": Call("reviewer"),
}


@pytest.fixture(scope="module")
def prepared(project_template, tmp_path_factory):
    """The busy project's folder, what paths can name in it, and each caller's cookie."""
    folder = shutil.copytree(project_template, tmp_path_factory.mktemp("busy") / "project")
    with Project(folder) as project:
        names = make_busy(api := Api(project))
        return folder, names, {name: Browser(api, name).cookie for name in IDS}


@pytest.fixture
def api(prepared, tmp_path):
    with Project(shutil.copytree(prepared[0], tmp_path / "project")) as project:
        yield Api(project)


@pytest.fixture
def browser_of(api, prepared):
    def browser(name):
        made = Browser(api)
        if cookie := prepared[2].get(name):
            made.client.set_cookie(cookie.key, cookie.value)
        made.take_csrf()
        return made

    return browser


def contents(project):
    """A digest of the tables, and the names of the files."""
    with project.read() as session:
        rows = [session.execute(select(table)).all() for table in Base.metadata.sorted_tables]
    return hashlib.sha256(repr([[*map(tuple, table)] for table in rows]).encode()).digest(), {
        *project.folder.rglob("*")
    }


def test_every_route_states_a_rule_and_is_walked_and_described(api):
    routes = list(api.app.url_map.iter_rules())
    assert [route.rule for route in routes if rule_of(api.app.view_functions[route.endpoint]) is None] == []
    assert sorted(route.endpoint for route in routes) == sorted(CALLS)
    assert {route.endpoint for route in routes if route.rule.startswith("/api/")} == {*ANSWERS, "openapi.spec"}


def test_a_route_without_a_rule_is_refused_to_everyone(api, browser_of):
    api.app.get("/api/forgotten")(lambda: {})
    assert {browser_of(name).status("GET", "/forgotten") for name in CALLERS} == {403}


@pytest.mark.parametrize("endpoint", CALLS)
def test_who_is_let_in(endpoint, api, prepared, browser_of, still_previews):
    call, (route,) = CALLS[endpoint], api.app.url_map.iter_rules(endpoint)
    (method,) = route.methods - {"HEAD", "OPTIONS"}
    names = prepared[1] | {name: value.format(**prepared[1]) for name, value in call.names.items()}
    if "live" in route.arguments:
        names["live"] = browser_of("reviewer").post("/live")["live"]
    path = re.sub(r"<(?:\w+:)?(\w+)>", lambda found: str(names[found[1]]), route.rule)
    body = {"data" if isinstance(call.body, bytes) else "json": call.body}

    def ask(name, method=method, **headers):
        return browser_of(name).client.open(
            path, method=method, query_string=call.query, environ_overrides=headers, **body
        )

    before, lowest = contents(api.project), CALLERS.index(call.lowest)
    for name in CALLERS[:lowest]:
        refusal = (401 if path.startswith("/api/") else 302) if name == "anyone" else 403
        if (endpoint, name) == ("accounts.revoke_token", "second"):
            refusal = 404
        for verb in (method, "HEAD") if method == "GET" else (method,):
            assert ask(name, verb).status_code == refusal, name
    if method != "GET":
        assert ask("admin", HTTP_X_CSRF_TOKEN="").status_code == 401
    assert ask("admin", HTTP_ORIGIN="http://other.example").status_code == 403
    assert contents(api.project) == before

    answer = ask(call.lowest)
    status, model = ANSWERS.get(endpoint, (200, Files([answer.mimetype])))
    assert answer.status_code == status, answer.text
    if isinstance(model, Files):
        assert answer.mimetype in model
    else:
        model.model_validate_json(answer.data, strict=True, extra="forbid")
    for name in CALLERS[lowest + 1 :]:  # the call may not work twice, but they are let in
        assert ask(name).status_code in (status, 404, 422), name


@pytest.mark.parametrize("path", ["/scores", "/api/scores", "/api/scores/summary.csv", "/api/jobs/{export_id}"])
def test_a_labeller_gets_nothing_of_the_whole_project(browser_of, prepared, path):
    assert browser_of("first").client.get(path.format(**prepared[1])).status_code == 403


def test_a_labellers_lists_hold_only_their_own(browser_of):
    second = browser_of("second")
    project, queue = second.get("/project"), second.get("/review")
    assert [clip["id"] for clip in project["clips"]] == [PASS]
    assert {job["clip"] for job in project["jobs"]} == {PASS}
    assert {finding["clip"] for finding in queue["suggestions"] + queue["slips"]} == {PASS}
    assert queue["expected_wrong"] == project["clips"][0]["doubt"]
    assert [person["name"] for person in second.get("/team")["people"]] == ["second"]
    assert second.get("/tokens")["tokens"] == []
    assert [job["kind"] for job in browser_of("first").get(f"/clips/{CLIP}")["jobs"]] == ["track"]
