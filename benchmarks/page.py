"""How quick the pages are, in the system's Chromium against `posemend serve`.

python benchmarks/page.py [start] [project] [editor] [live] [requests] [--frames 18000 100] [--keep FOLDER]

start     from the command to the first page, for a new project and for one that is there
project   opening the project page with 1,000 clips
editor    opening, stepping, jumping, saving, playing and the tab's memory: 1080p, 3 people, half of it labelled
live      from releasing a joint to fresh frames on both sides of it, at 720p
requests  what the editor asks of the API for one edit, and for one move to the next keyframe

Times run from the input event to the end of the screen refresh that shows its result. The browser draws without a
graphics card, on the cores that the server uses too. Importing the long clips takes minutes: --keep saves them.
Steps come 0.1 s apart, jumps 0.4 s, and a drag lasts 0.3 s. The browser's cache is emptied before each opening.
"""

import argparse
import os
import re
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
from page_projects import STRIDE, Film, crowded, half_labelled, imported
from playwright.sync_api import Browser, Page, sync_playwright
from servers import Server
from video import show

TRIALS, OPENINGS, ACTS = 60, 10, 5
TAP_SECONDS, DRAG_SECONDS, LOOK_SECONDS, PLAY_SECONDS = 0.1, 0.3, 0.4, 10
TARGETS = {"start": 2000, "project": 500, "open": 1000, "step": 33, "jump": 150, "save": 30, "fresh": 200}
WRIST = 6

# `until(test)` gives the time at which the first screen refresh that passes the test is done.
PROBES = """
for (const name of ["keydown", "pointerup"]) addEventListener(name, (event) => (window.began = event.timeStamp), true);
const painted = (done) => scheduler.postTask(() => done(performance.now()));
window.until = (test) => new Promise((done) => {
  const observer = new MutationObserver(() => test() && (observer.disconnect(), painted(done)));
  observer.observe(document, { subtree: true, childList: true, attributes: true });
});
window.opened = until(() => document.querySelector("#stage[data-frame], .clip"));
window.state = (name) => import(`/static/js/editor/state/${name}.js`);
"""


@contextmanager
def tab(browser: Browser, project: Path) -> Iterator[Page]:
    with Server(project) as server, browser.new_context(base_url=server.address) as context:
        context.add_init_script(PROBES)
        page = context.new_page()
        page.set_viewport_size({"width": 1440, "height": 900})
        yield page


def opening(page: Page, path: str) -> float:
    page.goto("about:blank")
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    page.goto(path, wait_until="commit")
    took = page.evaluate("opened")
    time.sleep(1)
    return float(took)


def reaction(page: Page, act: Callable[[], object], done: str, rest: float) -> float:
    """From the last input event of `act` to the time that the promise `done` gives."""
    page.evaluate(f"void (window.finished = {done})")
    act()
    took = page.evaluate("finished.then((at) => at - began)")
    time.sleep(rest)
    return float(took)


def key_to(page: Page, key: str, frame: int, rest: float) -> float:
    return reaction(page, lambda: page.keyboard.press(key), f"until(() => stage.dataset.frame === '{frame}')", rest)


def jump(page: Page, frame: int) -> float:
    page.keyboard.press("g")
    page.keyboard.type(str(frame))
    return key_to(page, "Enter", frame, LOOK_SECONDS)


def drag_wrist(page: Page, done: str) -> float:
    """Then wait as a labeller would before the next drag."""
    x, y = page.evaluate(
        f"""async () => {{
          const at = (await state("camera")).toScreen((await state("poses")).currentPose()[{WRIST}]);
          return [at.x + stage.offsetLeft, at.y + stage.offsetTop];
        }}"""
    )
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 7, y + 5, steps=4)
    time.sleep(DRAG_SECONDS)
    return reaction(page, page.mouse.up, done, 2 * LOOK_SECONDS)


def scattered(choices: range, start: int, count: int) -> list[int]:
    """Random ones, each far from the one before."""
    found = [start]
    for choice in np.random.default_rng(0).choice(choices, 20 * count).tolist():
        if abs(choice - found[-1]) >= STRIDE:
            found.append(choice)
    return found[1 : count + 1]


def play(page: Page, seconds: float) -> float:
    """Frames shown a second, while looping over the whole clip."""
    return float(
        page.evaluate(
            """async (seconds) => {
              const [{ setView }, { run }] = [await state("view"), await state("../actions/commands")];
              const shown = [];
              const observer = new MutationObserver(() => shown.at(-1)?.[0] === stage.dataset.frame
                || shown.push([stage.dataset.frame, performance.now()]));
              setView({ loop: true });
              run("play");
              observer.observe(stage, { attributeFilter: ["data-frame"] });
              await new Promise((done) => setTimeout(done, 1000 * seconds));
              observer.disconnect();
              run("play");
              return (1000 * (shown.length - 1)) / (shown.at(-1)[1] - shown[0][1]);
            }""",
            seconds,
        )
    )


def tab_megabytes(browser: Browser, page: Page) -> float:
    """What the browser's renderers hold in memory, once garbage is collected. Linux only."""
    page.context.new_cdp_session(page).send("HeapProfiler.collectGarbage")
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    pages = [Path(f"/proc/{p['id']}/statm").read_text().split()[1] for p in processes if p["type"] == "renderer"]
    return sum(map(int, pages)) * os.sysconf("SC_PAGE_SIZE") / 1e6


SAVED = """new Promise((done) => new PerformanceObserver((list, observer) => {
  const answer = list.getEntries().find(({ name }) => name.endsWith("/edits"));
  if (answer) done(answer.responseEnd), observer.disconnect();
}).observe({ type: "resource" }))"""

# The stage is drawn anew, and so `until` looks, whenever poses arrive.
FRESH = f"""Promise.all([state("poses"), state("view")]).then(([{{ poseAt }}, {{ view }}]) => {{
  const beside = () => [-1, 1].map((step) => poseAt(view.person, view.frame + step)[{WRIST}].x);
  const before = beside();
  return until(() => beside().every((x, side) => x !== before[side]));
}})"""


def editor(browser: Browser, project: Path, film: Film) -> None:
    start = film.frames // 5
    with tab(browser, project) as page:
        opening(page, "/")
        places = [*scattered(range(film.frames), start, OPENINGS - 1), start]
        show("open the clip", [opening(page, f"/clips/1?frame={frame}") for frame in places], TARGETS["open"])
        time.sleep(5)
        ahead = range(start + 1, start + TRIALS + 1)
        show("next frame", [key_to(page, "d", frame, TAP_SECONDS) for frame in ahead], TARGETS["step"])
        jump(page, start := film.frames * 9 // 10)
        back = range(start - 1, start - TRIALS - 1, -1)
        show("previous frame", [key_to(page, "a", frame, TAP_SECONDS) for frame in back], TARGETS["step"])
        anywhere = scattered(range(film.frames), back[-1], TRIALS)
        show("jump", [jump(page, frame) for frame in anywhere], TARGETS["jump"])
        page.keyboard.press("Home")
        rates, memory = [], []
        for _ in range(4):
            rates.append(play(page, PLAY_SECONDS))
            memory.append(tab_megabytes(browser, page))
        print(f"frames a second in {PLAY_SECONDS} s of playback:", ", ".join(f"{rate:.1f}" for rate in rates))
        print("the tab's MB after each:", ", ".join(f"{size:.0f}" for size in memory))
        show("save an edit (to the server's answer)", edits(page, film, SAVED), TARGETS["save"])


def edits(page: Page, film: Film, done: str) -> list[float]:
    """Drag a wrist on keyframes that lie between others."""
    times = []
    for frame in scattered(range(STRIDE, film.frames // 2, STRIDE), page.evaluate("+stage.dataset.frame"), TRIALS // 2):
        jump(page, frame)
        times.append(drag_wrist(page, done))
    return times


def live(browser: Browser, project: Path, film: Film) -> None:
    with tab(browser, project) as page:
        opening(page, f"/clips/1?frame={film.frames // 2}")
        print(f"the first edit, which waits for the worker to start: {drag_wrist(page, FRESH):.0f} ms")
        show("release to fresh neighbours", edits(page, film, FRESH), TARGETS["fresh"])


def requests(browser: Browser, project: Path, film: Film) -> None:
    """Each act is followed for three seconds, which is long enough for the far frames to be filled."""
    with tab(browser, project) as page:
        opening(page, f"/clips/1?frame={STRIDE}")
        drag_wrist(page, FRESH)
        page.wait_for_timeout(5000)
        asked: list[str] = []
        page.on("request", lambda request: asked.extend(re.findall(r"/api/([^?]*)", re.sub(r"/\d+", "", request.url))))
        acts = {"an edit": lambda: drag_wrist(page, SAVED), "the next stop": lambda: page.keyboard.press("Shift+D")}
        counts: dict[str, Counter[str]] = {name: Counter() for name in acts}
        for _ in range(ACTS):
            for name, act in acts.items():
                asked.clear()
                act()
                page.wait_for_timeout(3000)
                counts[name].update(asked)
        for name, count in counts.items():
            kinds = ", ".join(f"{kind} {number / ACTS:.1f}" for kind, number in count.most_common())
            print(f"requests for {name}: {count.total() / ACTS:.1f} ({kinds})")


def first_page(project: Path) -> float:
    start = time.perf_counter()
    with Server(project) as server, build_opener(ProxyHandler({})).open(server.address) as answer:
        answer.read()
        return 1000 * (time.perf_counter() - start)


def main() -> None:
    topics = ["start", "project", "editor", "live", "requests"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"of {', '.join(topics)}; the default is all")
    parser.add_argument("--frames", type=int, nargs="+", default=[18_000, 100])
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the imported clips here, for the next run")
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(topics):
        parser.error(f"there is no topic {unknown.pop()}")
    topics = arguments.topics or topics
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        scratch, kept = Path(name), arguments.keep or Path(name)
        kept.mkdir(parents=True, exist_ok=True)
        print(f"load before the run: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
        if "start" in topics:
            for kind in "a new", "an existing":
                times = [first_page(scratch / f"new-{n}") for n in range(5)]
                show(f"first page of {kind} project", times, TARGETS["start"])
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() > 0
        )
        if "project" in topics:
            with tab(browser, crowded(kept)) as page:
                show("project page with 1,000 clips", [opening(page, "/") for _ in range(OPENINGS)], TARGETS["project"])
        for measure, height in (editor, 1080), (live, 720), (requests, 720):
            for film in [Film(height, frames) for frames in arguments.frames if measure.__name__ in topics]:
                print(f"\n{film.frames:,} frames of {height}p")
                work = scratch / f"{film.name}-{measure.__name__}"
                measure(browser, half_labelled(imported(kept, film), work, film), film)


if __name__ == "__main__":
    main()
