"""The HTTP server. Waitress stores a whole body before the app sees the request, so large ones are vetted first."""

import copy
import socket
from typing import Any

import orjson
from apiflask import APIFlask, HTTPError
from flask import request
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer, create_server
from waitress.utilities import Error
from werkzeug.http import HTTP_STATUS_CODES

from webapp.context import services
from webapp.serving.room import check_room
from webapp.team.exposure import Exposure
from webapp.team.roles import MAX_JSON_BYTES

_MAX_HEADER_BYTES = 64 * 2**10
_CONNECTIONS = 400
"""A browser keeps six open. Windows can wait on no more than 512 sockets."""


def http_server(app: APIFlask, listener: socket.socket, exposure: Exposure, **options: Any) -> BaseWSGIServer:
    """`options` are waitress's."""

    class Parser(HTTPRequestParser):
        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if self.chunked or self.content_length > MAX_JSON_BYTES:
                _vet(app, self)

    class Channel(HTTPChannel):
        parser_class = Parser

        def handle_write(self) -> None:
            # While a view's thread is sending, waitress's loop would spin on this lock, and keep the GIL from it.
            with self.outbuf_lock:
                super().handle_write()

    settings: dict[str, Any] = {
        "connection_limit": _CONNECTIONS,
        "asyncore_use_poll": True,
        "max_request_header_size": _MAX_HEADER_BYTES,
        "max_request_body_size": MAX_JSON_BYTES + 1,
        "url_scheme": "https" if exposure.is_encrypted else "http",
        "clear_untrusted_proxy_headers": False,  # the app must see them, to notice a proxy that nobody declared
    }
    if exposure.proxy:
        settings |= {"trusted_proxy": exposure.proxy, "trusted_proxy_headers": {"x-forwarded-for"}}
    server = create_server(app, sockets=[listener], **settings | options)
    assert isinstance(server, BaseWSGIServer)
    server.channel_class = Channel
    return server


def _vet(app: APIFlask, parser: Any) -> None:
    """Put the headers alone through the app's checks, and either refuse the body or allow the route's limit."""
    environ = {
        "REQUEST_METHOD": parser.command,
        "PATH_INFO": parser.path,
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "80",
        "SERVER_PROTOCOL": f"HTTP/{parser.version}",
        "CONTENT_LENGTH": str(parser.content_length),
        "wsgi.url_scheme": parser.adj.url_scheme,
    } | {f"HTTP_{name}": value for name, value in parser.headers.items()}
    with app.request_context(environ):
        try:
            app.preprocess_request()
            check_room(services().project.folder, parser.content_length)
        except HTTPError as error:
            parser.error, parser.completed = _Refusal(error), True
            parser.content_length = 0  # or waitress would put its own error in place of this one
        else:
            parser.adj = copy.copy(parser.adj)
            parser.adj.max_request_body_size = (request.max_content_length or 0) + 1


class _Refusal(Error):
    def __init__(self, error: HTTPError) -> None:
        super().__init__(str(error.message))
        self.code = error.status_code

    def to_response(self, ident: str | None = None) -> Any:
        status = f"{self.code} {HTTP_STATUS_CODES[self.code]}"
        return status, [("Content-Type", "application/json")], orjson.dumps({"message": self.body})
