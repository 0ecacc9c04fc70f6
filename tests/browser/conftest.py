"""Pages in the system's Chromium. Any console error or uncaught exception fails the test."""

import logging
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect, sync_playwright
from sqlalchemy import update
from werkzeug.serving import make_server

from tests.browser.driving import Editor
from tests.webapp.fixtures import *  # noqa: F403
from tests.webapp.making import WRIST
from webapp.jobs import LANES
from webapp.store.tables import Person

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def launch():
    """Starts a Chromium with some flags."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(
            executable_path=program, chromium_sandbox=not is_root, args=flags
        )


@pytest.fixture(scope="package")
def browser(launch):
    return launch()


@pytest.fixture
def excused():
    """Add to this list the words of console errors that a test provokes, such as `status of 422`."""
    return []


@pytest.fixture
def new_page(browser, excused):
    """Opens a page of the server at an address, with the options of a Playwright context."""
    errors, contexts = [], []

    def open_page(address, **options):
        context = browser.new_context(base_url=address, viewport={"width": 1280, "height": 720}, **options)
        context.on("console", lambda message: message.type == "error" and errors.append(message.text))
        context.on("weberror", lambda failure: errors.append(failure.error.stack))
        contexts.append(context)
        return context.new_page()

    yield open_page
    unexpected = [error for error in errors if not any(words in error for words in excused)]
    for context in contexts:
        context.close()
    assert not unexpected


@pytest.fixture
def site(api, project):
    """The address of `api`'s project. Imports and exports run by themselves; other jobs wait for `api.work`.

    Nothing is propagated, so that each value on screen is one that the test put there.
    """

    def wake(lane, *note):
        if lane in ("files", "labels"):
            files.submit(api.work, *LANES[lane])
        elif lane == "live":
            with project.write() as session:
                session.execute(update(Person).values(edited=[], stale=[], stale_since=None))

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    api.app.extensions["posemend"].wake = wake
    server = make_server("127.0.0.1", 0, api.app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    with ThreadPoolExecutor(1) as files:
        yield f"http://127.0.0.1:{server.port}"
        server.shutdown()


@pytest.fixture
def page(site, new_page):
    return new_page(site)


@pytest.fixture
def tracked(sample, truth):
    """Gives the sample a tracked layer that is true and sure, but for a doubtful right wrist 20 pixels too low."""
    track = truth.copy()
    track.xy[:, WRIST, 1] += 20
    track.score[:], track.score[:, WRIST], track.part_size[:] = 0.995, 0.4, 24
    sample.put_layer("tracked", track)
    return track


@pytest.fixture
def editor(page, sample, tracked):
    """The tracked sample, open on its first frame."""
    return Editor(page).open(sample)
