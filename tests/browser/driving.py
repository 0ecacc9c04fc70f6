"""The editor, driven as a user would and read as the screen shows it."""

import re

import numpy as np
from playwright.sync_api import expect

_MODULES = {
    "camera": "state/camera",
    "clips": "state/clip",
    "poses": "state/poses",
    "queue": "state/queue",
    "saving": "state/saving",
    "views": "state/view",
}
_LOAD = "".join(f"const {name} = await import('/static/js/editor/{path}.js');" for name, path in _MODULES.items())
_PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"


class Editor:
    """Places are in the picture's pixels."""

    def __init__(self, page):
        self.page = page
        self.stage, self.advice = page.locator("#stage"), page.locator("#advice")

    def open(self, clip, frame=0):
        self.page.goto(f"{clip.path}?frame={frame}")
        self.expect_frame(frame)
        return self

    def read(self, expression, argument=None):
        """An expression over the editor's modules, once what is due has been drawn."""
        return self.page.evaluate(f"async (argument) => {{ {_LOAD} {_PAINTED} return {expression}; }}", argument)

    def expect_frame(self, frame):
        expect(self.stage).to_have_attribute("data-frame", str(frame))

    def go(self, frame):
        self.press("g")
        self.page.keyboard.type(f"{frame}\n")
        self.expect_frame(frame)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def click(self, name, exact=True):
        self.page.get_by_role("button", name=name, exact=exact).click()

    def choose_joint(self, name):
        self.page.locator(".joints").get_by_role("button", name=name).click()

    def settle(self):
        """Wait until every edit is saved, and the page has the server's latest."""
        self.read("saving.saved().then(() => poses.loadPoses(views.view.frame))")
        expect(self.page.locator("#saved")).to_have_text("Saved")

    def pose(self):
        """(joints, 2) the chosen person as shown."""
        return np.array(self.read("poses.currentPose().map(({ x, y, state }) => (state ? [x, y] : [NaN, NaN]))"))

    def screen(self, place):
        on_stage = self.read("camera.toScreen({ x: argument[0], y: argument[1] })", [*map(float, place)])
        corner = self.stage.bounding_box()
        return corner["x"] + on_stage["x"], corner["y"] + on_stage["y"]

    def click_at(self, place, **options):
        self.page.mouse.click(*self.screen(place), **options)

    def drag(self, start, end, key=None, release=True):
        start, end = self.screen(start), self.screen(end)
        if key:
            self.page.keyboard.down(key)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        if release:
            self.page.mouse.up()
        if key:
            self.page.keyboard.up(key)

    def pixels(self, canvas, place=None, reach=0):
        """(n, 4) RGBA of the `picture` or `overlay` canvas in a square around a place, or of all of it, less blanks."""
        found = self.read(
            """((canvas, place, reach) => {
              const { x, y } = place ? camera.toScreen({ x: place[0], y: place[1] }) : {};
              const side = 2 * reach + 1;
              const box = place ? [x - reach, y - reach, side, side] : [0, 0, canvas.width, canvas.height];
              const { data } = canvas.getContext('2d').getImageData(...box.map(Math.floor));
              return [...new Uint32Array(data.buffer).filter(Boolean)].join();
            })(document.getElementById(argument[0]), argument[1], argument[2])""",
            [canvas, None if place is None else [*map(float, place)], reach],
        )
        return np.array(re.findall(r"\d+", found), "<u4").view(np.uint8).reshape(-1, 4).astype(int)

    def ink(self):
        """How many pixels are drawn over the picture."""
        return self.read(
            """(({ width, height }, context) => new Uint32Array(context.getImageData(0, 0, width, height).data.buffer)
              .filter(Boolean).length)(overlay, overlay.getContext('2d'))"""
        )


def count_of(pixels, colour):
    """How many of the pixels have about that colour, given as `#rrggbb`."""
    return int(((np.abs(pixels[:, :3] - list(bytes.fromhex(colour[1:]))) < 24).all(axis=1) & (pixels[:, 3] > 99)).sum())
