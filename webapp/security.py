"""What every request must pass before its view runs, and the headers of every answer."""

from urllib.parse import urlsplit

from apiflask import APIFlask, abort
from flask import Response, current_app, g, request
from flask_wtf.csrf import generate_csrf, validate_csrf
from wtforms import ValidationError

from webapp.context import services
from webapp.team.callers import identify, keep_sessions, require, visitor
from webapp.team.exposure import Exposure, is_loopback
from webapp.team.roles import MAX_JSON_BYTES, Rule, allow, rule_of

CSRF_HEADER = "X-CSRF-Token"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_PROXY_HEADERS = ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP")
_BEHIND_A_PROXY = "Behind a proxy, the server needs accounts and --public-url"


def protect(app: APIFlask) -> None:
    shared = app.extensions["posemend"]
    keep_sessions(app, shared.project, shared.exposure)
    app.config["MAX_CONTENT_LENGTH"] = MAX_JSON_BYTES
    app.view_functions["static"] = allow("anyone")(app.view_functions["static"])
    app.view_functions["openapi.spec"] = allow("labeller")(app.view_functions["openapi.spec"])
    app.before_request(_admit)
    app.after_request(_add_headers)
    app.jinja_env.globals.update(visitor=visitor, can=lambda role: (who := visitor()) and who.can(role), csrf=csrf)


def csrf() -> str:
    """The token that a page must send with each write. Without accounts there is no cookie to misuse, and none."""
    who = visitor()
    return "" if who and who.by != "session" else str(generate_csrf())


def _admit() -> None:
    exposure = services().exposure
    _refuse_other_sites(exposure)
    if request.endpoint != "static":
        g.caller = identify(services().project, exposure)
        if g.caller and g.caller.by == "loopback":
            _refuse_proxies()
    rule = _rule()
    if rule.role != "anyone":
        require(rule.role)
    if request.method not in ("GET", "HEAD", "OPTIONS") and request.url_rule:
        _check_csrf()
    request.max_content_length = rule.body_bytes
    if (request.content_length or 0) > rule.body_bytes:
        limit = f"{rule.body_bytes // 2**30} GiB" if rule.body_bytes >= 2**30 else f"{rule.body_bytes // 2**20} MiB"
        abort(413, f"The body is over the limit of {limit}")


def _rule() -> Rule:
    if request.endpoint is None:  # the answer is 404 or 405
        return Rule("labeller", MAX_JSON_BYTES)
    return rule_of(current_app.view_functions[request.endpoint]) or abort(403, "This route allows nobody")


def _refuse_other_sites(exposure: Exposure) -> None:
    # A foreign Host is how a site that has pointed its own name at 127.0.0.1 would read a project.
    if exposure.is_local and not is_loopback(_host_in(f"//{request.host}")):
        abort(403, f"This server answers only to localhost. {_BEHIND_A_PROXY}")
    if request.origin not in (None, exposure.origin or f"{request.scheme}://{request.host}"):
        advice = f"Open {exposure.origin}" if exposure.origin else _BEHIND_A_PROXY
        abort(403, f"Requests from other sites are refused. {advice}")
    if request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin") and _is_api():
        abort(403, "Requests from other sites are refused")


def _refuse_proxies() -> None:
    """A proxy would hand a server without accounts to whoever reaches the proxy."""
    declared = any(name in request.headers for name in _PROXY_HEADERS)
    # A bare `proxy_pass` of nginx adds no header and rewrites Host, but it speaks in this way of its own.
    like_nginx = request.environ["SERVER_PROTOCOL"] == "HTTP/1.0" and request.headers.get("Connection") == "close"
    page_elsewhere = request.referrer and _is_api() and not is_loopback(_host_in(request.referrer))
    if declared or like_nginx or page_elsewhere:
        abort(403, f"This request came through a proxy. {_BEHIND_A_PROXY}")


def _check_csrf() -> None:
    who = visitor()
    if who is None or who.by == "session":
        try:
            validate_csrf(request.headers.get(CSRF_HEADER))
        except ValidationError:
            message = f"The {CSRF_HEADER} header is missing, or belongs to another session"
            abort(401, message, headers={"WWW-Authenticate": "Bearer"})


def _is_api() -> bool:
    return request.path.startswith("/api/")


def _host_in(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    if request.is_secure:
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    if request.is_secure or is_loopback(_host_in(f"//{request.host}")):  # elsewhere browsers only complain of it
        response.headers["Cross-Origin-Opener-Policy"] = "same-origin"
    return response
