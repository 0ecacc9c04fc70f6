"""For features.py: each feature through the HTTP API and through the pages, against `posemend serve`."""

import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil
from features_direct import Inputs
from judging import Cost
from servers import PATIENCE_SECONDS, Server, eventually


class Meter:
    def __init__(self, server: Server) -> None:
        self.costs: dict[str, Cost] = {}
        self._server = psutil.Process(server.process.pid)

    def _megabytes(self) -> float:
        """Libraries that the processes share count once."""
        total = 0
        for process in self._server, *self._server.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        return total / 2**20

    @contextmanager
    def timed(self, feature: str) -> Iterator[None]:
        done, sizes = threading.Event(), []

        def watch() -> None:
            while not done.wait(0.5):
                sizes.append(self._megabytes())

        threading.Thread(target=watch, daemon=True).start()
        start = time.perf_counter()
        yield
        seconds = time.perf_counter() - start
        done.set()
        self.costs[feature] = Cost(seconds, max([self._megabytes(), *sizes]))


def _finish(server: Server, job: dict[str, Any]) -> dict[str, Any]:
    job = server.job(job, "done", "failed")
    assert job["status"] == "done", job["error"]
    return job


def _await_rest(server: Server) -> None:
    def resting() -> bool:
        clip = server.call(f"/clips/1?since={2**31 - 1}")
        return not any(job["kind"] != "export" for job in clip["jobs"]) and not clip["people"][0]["propagating"]

    eventually(resting)


def through_http(inputs: Inputs) -> dict[str, Cost]:
    with Server(inputs.folder / "http-project") as server:
        meter = Meter(server)
        server.call("/models/preference", {"detector": inputs.detector})
        with meter.timed("import"):
            upload = server.upload("clip.mp4", inputs.video.read_bytes())
            _finish(server, server.call(f"/uploads/{upload}/clip", {"name": "clip", "track": False}))
        with meter.timed("track"):
            _finish(server, server.call("/clips/1/track", {}))
        with meter.timed("correct"):
            _await_rest(server)
        with meter.timed("import labels"):
            upload = server.upload("keys.json", inputs.keys.read_bytes())
            server.call(f"/clips/1/imports/{upload}", {"kind": "labels", "people": {"1": 1}})
        with meter.timed("propagate"):
            _await_rest(server)
        with meter.timed("score"):
            server.call("/scores?clip=1")
        with meter.timed("score, holding out"):
            _finish(server, server.call("/scores", {"clip": 1}))
        with meter.timed("export"):
            job = _finish(server, server.call("/exports", {"frames": "all"}))
            server.call(f"/exports/{job['id']}.zip")
        with meter.timed("find everyone on a frame"):
            _finish(server, server.call("/clips/1/find", {"frame": 100}))
    return meter.costs


def through_page(inputs: Inputs) -> dict[str, Cost]:
    from playwright.sync_api import sync_playwright

    with Server(inputs.folder / "page-project") as server, sync_playwright() as playwright:
        meter = Meter(server)
        server.call("/models/preference", {"detector": inputs.detector})
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() > 0
        )
        page = browser.new_page(base_url=server.address)
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        dialog = page.get_by_role("dialog")
        page.goto("/")
        with meter.timed("import"):
            page.set_input_files("#files", inputs.video)
            page.locator(".clip a").wait_for()
        with meter.timed("track"):
            page.locator(".clip a").click()
            page.get_by_text("Followed by").wait_for()
        with meter.timed("correct"):
            _await_rest(server)
            page.get_by_role("list", name="Jobs").wait_for(state="hidden")
        page.get_by_role("button", name="Clip").click()
        page.get_by_role("button", name="Import labels…").click()
        with meter.timed("import labels"):
            dialog.locator("input[type=file]").set_input_files(inputs.keys)
            dialog.get_by_label("Take as").select_option("labels")
            dialog.get_by_text("Adds").wait_for()
            dialog.get_by_role("button", name="Import").click()
            dialog.wait_for(state="detached")
        with meter.timed("propagate"):
            _await_rest(server)
        for name, path, ready in [
            ("project", "/", ".clip img"),
            ("editor", "/clips/1", "#stage[data-frame]"),
            ("scores", "/scores?clip=1", "#scores table"),
        ]:
            with meter.timed(f"open the {name} page"):
                page.goto(path, wait_until="commit")
                page.locator(ready).first.wait_for()
        with meter.timed("score, holding out"):
            page.get_by_role("button", name="Score them").click()
            page.locator("#scores table").get_by_text("propagated").first.wait_for()
        page.goto("/")
        with meter.timed("export"), page.expect_download() as download:
            page.get_by_role("button", name="Export").click()
            dialog.get_by_label("Everything").check()
            dialog.get_by_role("button", name="Export").click()
        download.value.path()
    return meter.costs
