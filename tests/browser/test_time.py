import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.driving import Editor, count_of
from tests.posecore.video.making import BITS
from tests.webapp.making import NUMBERED_FRAMES, WRIST, flat_track
from tests.webapp.serving import eventually

# Notes, for each frame that is drawn: its number as the stage, the picture's pixels and the pose tell it, and when.
WATCH = """(window.drawn = [], new MutationObserver(() => {
  const bit = (place) => {
    const { x, y } = camera.toScreen({ x: (place + 0.5) * 128 / argument, y: 16 });
    return (picture.getContext('2d').getImageData(x, y, 1, 1).data[1] > 127) << place;
  };
  const inPicture = Array.from({ length: argument }, (_, place) => bit(place)).reduce((a, b) => a + b);
  drawn.push([+stage.dataset.frame, inPicture, 2 * poses.currentPose()[0].x, performance.now()]);
}).observe(stage, { attributeFilter: ['data-frame'] }))"""


@pytest.fixture
def editor(page, clip):
    """The numbered clip, with a pose whose place tells its frame."""
    track = flat_track(0, score=1)
    track.xy[..., 0] = np.arange(NUMBERED_FRAMES)[:, None] / 2
    track.score[100:120] = 0.3
    clip.put_layer("tracked", track)
    opened = Editor(page).open(clip)
    opened.read(WATCH, BITS)
    return opened


def drawn(editor):
    """The frames that were drawn since the last call, and when. Picture and pose must have agreed on each."""
    rows = np.array(editor.read("drawn.splice(0)"))
    assert (rows[:, :3] == rows[:, :1]).all()
    return rows[:, 0].astype(int), rows[:, 3]


def test_steps_and_jumps_always_show_the_picture_and_the_pose_of_one_frame(editor, clip):
    for frame in 33, 70:
        clip.label(frame, {WRIST: (1, 1)})
    editor.settle()
    moves = [("d", 1), ("ArrowRight", 2), ("a", 1), ("Shift+D", 10), ("r", 33), ("r", 70), ("e", 33), ("End", 139)]
    for key, frame in [*moves, ("d", 139), ("Shift+ArrowLeft", 130), ("Home", 0)]:
        editor.press(key)
        editor.expect_frame(frame)
    editor.go(58)
    editor.press(*"d" * 12)
    editor.expect_frame(70)
    assert {58, 70, 139} <= set(drawn(editor)[0])
    expect(editor.page).to_have_url(f"{clip.path}?frame=70&person={clip.person}")


def test_the_poses_that_come_with_the_news_are_the_servers_after_any_change(editor, clip):
    def agree():
        editor.settle()
        held = editor.read(
            """clips.clip.people.map(({ id }) => [id, argument.map((frame) =>
              poses.poseAt(id, frame).map(({ x, y, state }) => (state ? [x, y] : [null, null])))])""",
            frames,
        )
        stored = clip.api.get(f"{clip.path}/poses", count=NUMBERED_FRAMES)["people"]
        assert {str(person): xy for person, xy in held} == {
            person: [values["xy"][frame] for frame in frames] for person, values in stored.items()
        }

    frames, second = [60, 63, 64, 70], clip.add_person()
    editor.go(64)
    editor.go(63)
    agree()
    fetched = []
    editor.page.on("request", lambda request: "/poses?" in request.url and fetched.append(request.url))
    for change in (
        lambda: clip.label(63, {WRIST: (1, 2)}),
        lambda: clip.on_frames("swap", 60, 70),
        lambda: clip.edit("swap_identity", person=clip.person, other=second, frame=62),
        lambda: clip.edit("presence", person=second, first=64, last=66, present=False),
        lambda: clip.edit("undo"),
        lambda: clip.put_layer("corrected", flat_track(7)),
        lambda: clip.edit("set_clip", trim=[0, 65]),
        lambda: clip.edit("merge", person=clip.person, other=second),
    ):
        change()
        agree()
    assert not fetched
    clip.edit("undo")
    editor.settle()
    eventually(lambda: editor.read("poses.poseAt(argument, 64)[0].state", second), 20)
    agree()


def test_a_slow_frame_leaves_the_last_one_whole_and_cannot_be_confirmed_unseen(editor, clip):
    held = []
    editor.page.route("**/frames/139.jpg*", lambda route: held.append(route))
    editor.open(clip).read(WATCH, BITS)  # a page that is already loaded takes up a route only after a while
    editor.press("End", "Enter")
    editor.settle()
    editor.expect_frame(0)
    expect(editor.page.get_by_text("Loading frame 139")).to_be_visible()
    assert clip.history() == []
    held[0].continue_()
    editor.expect_frame(139)
    assert drawn(editor)[0][-1] == 139


def test_playing_never_runs_ahead_of_the_clock_and_a_loop_stays_in_its_span(editor):
    editor.go(133)
    editor.page.get_by_label("Speed").select_option("0.25")
    editor.stage.focus()
    drawn(editor)
    start = editor.read("performance.now()")
    editor.press("Space")
    editor.expect_frame(139)
    expect(editor.page.locator("use[href='#icon-play']")).to_be_attached()
    frames, times = drawn(editor)
    assert (np.diff(frames) >= 0).all() and (times - start >= (frames - 133) * 1000 / 25 / 0.25 - 20).all()

    editor.page.get_by_label("Speed").select_option("1")
    editor.stage.focus()
    editor.go(62)
    drawn(editor)
    editor.press("p")
    editor.read("new Promise((done) => setInterval(() => drawn.some(([frame]) => frame < 62) && done(), 20))")
    editor.press("Space")
    frames, _ = drawn(editor)
    assert frames.min() >= 60 and frames.max() <= 70


def test_the_timeline_shows_the_work_and_is_clicked_dragged_and_zoomed(editor, clip):
    def x_of(frame):
        return editor.read("(await import('/static/js/editor/state/timeline.js')).xOf(argument + 0.5)", frame)

    def marks(colour):
        return count_of(editor.pixels("rows"), colour)

    page, top = editor.page, editor.page.locator("#timeline").bounding_box()["y"]
    green, blue = marks("#16753f"), marks("#3554d1")
    assert green == 0 and marks("#c96ca3") > 1000  # doubt, over the row's grey
    clip.on_frames("accept", 100, 119)
    clip.label(30, {WRIST: (1, 1)})
    editor.settle()
    assert marks("#16753f") > 0 and marks("#3554d1") > blue and marks("#c96ca3") < 50

    page.mouse.click(x_of(90), top + 30)
    editor.expect_frame(90)
    page.keyboard.down("Shift")
    page.mouse.down()
    page.mouse.move(x_of(80), top + 30)
    page.mouse.up()
    page.keyboard.up("Shift")
    expect(page.get_by_role("button", name="Range 80")).to_contain_text("90")
    width = x_of(81) - x_of(80)
    editor.press(".")
    assert x_of(81) - x_of(80) == pytest.approx(2 * width)
