"""The pages. Each is a shell that its script fills from the API."""

from apiflask import APIBlueprint
from flask import Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from webapp.context import load_clip, services
from webapp.team.callers import has_accounts, need_accounts
from webapp.team.roles import allow

blueprint = APIBlueprint("pages", __name__, enable_openapi=False)


@blueprint.after_app_request
def _keep_the_icon(response: Response) -> Response:
    """Chromium asks for it again whenever the editor notes its frame in the address."""
    if request.path == url_for("static", filename="logo.svg"):
        response.headers["Cache-Control"] = "max-age=86400"
    return response


@blueprint.get("/")
@allow("labeller")
def project() -> str:
    return render_template("project.html", project=services().project.folder.name)


@blueprint.get("/clips/<int:clip_id>")
@allow("labeller")
def editor(clip_id: int) -> str:
    with services().project.read() as session:
        clip = load_clip(session, clip_id)
    services().wake("live")  # so that it has started by the first edit
    return render_template("editor.html", clip=clip)


@blueprint.get("/login")
@allow("anyone")
def login() -> ResponseReturnValue:
    return render_template("login.html") if has_accounts() else redirect(url_for(".project"))


@blueprint.get("/team")
@allow("reviewer")
def team() -> str:
    return _with_accounts("team.html")


@blueprint.get("/account")
@allow("labeller")
def account() -> str:
    return _with_accounts("account.html")


def _with_accounts(template: str) -> str:
    need_accounts()
    return render_template(template)
