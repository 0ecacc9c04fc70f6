"""Proxies, and bodies that must be refused before they are read, against the real HTTP server."""

import json
import socket
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPResponse

import pytest
from waitress import buffers

from posecore.errors import InputError
from tests.webapp.team.making import PASSWORD, Browser, add_accounts
from webapp.api.uploads import MAX_UPLOAD_BYTES
from webapp.app import create_app
from webapp.serving.listening import http_server
from webapp.team.exposure import Exposure

PUBLIC = "https://poses.example"
MIB = 2**20


@pytest.fixture
def serve(project):
    """Serves the project on loopback, whatever the exposure says, and gives the port."""

    def start(exposure=None):
        exposure, listener = exposure or Exposure(), socket.create_server(("127.0.0.1", 0))
        server = http_server(create_app(project, lambda *_: None, exposure), listener, exposure, threads=1)
        (thread := threading.Thread(target=server.run, daemon=True)).start()
        running.callback(thread.join)
        running.callback(server.trigger.pull_trigger, lambda: server.asyncore.close_all(server._map))
        running.callback(server.task_dispatcher.shutdown)
        return listener.getsockname()[1]

    with ExitStack() as running:
        yield start


def ask(port, method, path, body=None, **headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        response.body = response.read()
        return response


def raw(port, *lines):
    """The status and message that the head of a request gets, with no body sent."""
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall("\r\n".join([*lines, "Host: localhost", "", ""]).encode())
        (response := HTTPResponse(connection)).begin()
        return response.status, json.loads(response.read()).get("message")


@pytest.mark.parametrize(
    "header",
    [
        "X-Forwarded-For: 192.0.2.1",
        "Forwarded: for=192.0.2.1",
        "X-Real-IP: 192.0.2.1",
        "Via: 1.1 a",
        f"Referer: {PUBLIC}",
    ],
)
def test_without_accounts_a_proxy_is_refused(serve, header):
    status, message = raw(serve(), "GET /api/project HTTP/1.1", header)
    assert status == 403 and "--public-url" in message


def test_so_is_one_that_adds_no_header_but_not_an_old_script(serve):
    port = serve()
    assert raw(port, "GET /api/project HTTP/1.0", "Connection: close")[0] == 403
    assert raw(port, "GET /api/project HTTP/1.0")[0] == 200
    assert raw(port, "GET /api/project HTTP/1.1", "Connection: close", "Referer: http://localhost:9/")[0] == 200


@pytest.mark.parametrize("exposure", [Exposure("0.0.0.0"), Exposure.of("127.0.0.1", PUBLIC)], ids=["bound", "proxied"])
def test_an_exposed_app_lets_nobody_in_even_with_no_accounts(serve, exposure):
    assert ask(serve(exposure), "GET", "/api/project").status == 401


def test_behind_a_proxy_cookies_are_secure_and_wrong_passwords_count_by_the_visitors_address(serve, accounts):
    port = serve(Exposure.of("127.0.0.1", f"{PUBLIC}:443/"))
    greeting = ask(port, "GET", "/api/session")
    cookie = greeting.headers["Set-Cookie"]
    assert cookie.startswith("__Host-") and "Secure" in cookie and greeting.headers["Strict-Transport-Security"]
    page = {"Cookie": cookie.partition(";")[0], "X_CSRF_Token": json.loads(greeting.body)["csrf"], "Origin": PUBLIC}

    def log_in(password, forwarded, **more):
        body = json.dumps({"name": "first", "password": password})
        return ask(port, "POST", "/api/session", body, X_Forwarded_For=forwarded, **page | more).status

    # The proxy appends the address that it saw, so what a visitor claims before it does not count.
    assert [log_in("wrong", f"198.51.100.{n}, 192.0.2.1") for n in range(6)] == [403] * 5 + [429]
    assert log_in(PASSWORD, "192.0.2.2", Origin=f"http://127.0.0.1:{port}") == 403
    assert log_in(PASSWORD, "192.0.2.2") == 200


@pytest.mark.parametrize(
    ("url", "proxy"),
    [
        ("poses.example", None),
        (f"{PUBLIC}/lab", None),
        (f"{PUBLIC}:x", None),
        ("https://", None),
        (PUBLIC, "*"),
        (None, "192.0.2.1"),
    ],
)
def test_a_wrong_proxy_setting_is_refused(url, proxy):
    with pytest.raises(InputError, match="--p"):
        Exposure.of("127.0.0.1", url, proxy)


def test_a_large_body_is_refused_before_any_of_it_is_sent(api, project, serve):
    upload = f"PUT /api/uploads/{api.post('/uploads')['upload']}?name=a HTTP/1.1"
    add_accounts(project)
    labeller, reviewer = (
        f"Authorization: Bearer {Browser(api, name).post('/tokens', name='test')['secret']}"
        for name in ("first", "reviewer")
    )
    port, large = serve(), f"Content-Length: {MIB + 1}"
    for framing in (large, "Transfer-Encoding: chunked", f"{large}\r\nExpect: 100-continue"):
        assert raw(port, upload, framing) == (401, "Log in first")
        assert raw(port, "POST /api/session HTTP/1.1", framing)[0] == 401
        assert raw(port, upload, framing, labeller)[0] == 403
    for route in ("GET /login", "GET /static/logo.svg", "POST /api/exports", "POST /nowhere"):
        assert raw(port, f"{route} HTTP/1.1", large, reviewer) == (413, "The body is over the limit of 1 MiB")
    too_large = f"Content-Length: {MAX_UPLOAD_BYTES + 1}"
    assert raw(port, upload, too_large, reviewer) == (413, "The body is over the limit of 64 GiB")


def test_a_strangers_endless_body_is_cut_off_at_a_mebibyte(serve, accounts, monkeypatch):
    stored, append = [], buffers.OverflowableBuffer.append
    monkeypatch.setattr(
        buffers.OverflowableBuffer, "append", lambda *given: [stored.append(len(given[1])), append(*given)]
    )
    with pytest.raises(ConnectionError):
        ask(serve(), "GET", "/login", (bytes(MIB) for _ in range(200)))
    assert MIB // 2 < sum(stored) < 2 * MIB


@pytest.mark.parametrize("body", [bytes(3 * MIB), [bytes(MIB)] * 3], ids=["of stated length", "in chunks"])
def test_an_upload_is_let_through(api, serve, body):
    answer = ask(serve(), "PUT", f"/api/uploads/{api.post('/uploads')['upload']}?name=a", body)
    assert json.loads(answer.body) == {"bytes": 3 * MIB}
