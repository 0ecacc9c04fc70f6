"""The pages. Each is a shell that its script fills from the API."""

from apiflask import APIBlueprint
from flask import render_template

from webapp.context import load_clip, services
from webapp.team.roles import allow

blueprint = APIBlueprint("pages", __name__, enable_openapi=False)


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
def login() -> str:
    return render_template("login.html")


@blueprint.get("/team")
@allow("reviewer")
def team() -> str:
    return render_template("team.html")


@blueprint.get("/account")
@allow("labeller")
def account() -> str:
    return render_template("account.html")
