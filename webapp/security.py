"""The server has no accounts, so it answers only its own pages and programs on this machine."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from apiflask import APIFlask, abort
from flask import Response, request

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def protect(app: APIFlask) -> None:
    app.before_request(_refuse_strangers)
    app.after_request(_add_headers)


def _refuse_strangers() -> None:
    # A foreign Host is how a site that has pointed its own name at 127.0.0.1 would read a project.
    try:
        host = urlsplit(f"//{request.host}").hostname or ""
    except ValueError:
        host = ""
    if not is_loopback(host):
        abort(403, "This server answers only to localhost")
    foreign_origin = request.origin not in (None, f"{request.scheme}://{request.host}")
    foreign_page = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    if foreign_origin or (foreign_page and request.path.startswith("/api/")):
        abort(403, "Requests from other sites are refused")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
