from playwright.sync_api import expect

from webapp.store import models
from webapp.store.tables import ClipRow


def test_learning_is_started_reported_and_taken_up(page, api, project, clip, sample, truth):
    sample.label_from(truth, [0])
    page.goto("/")
    page.get_by_role("button", name="Trackers").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("button", name="Learn", exact=True)).to_be_disabled()
    clip.label(0, {joint: (5 * joint, joint) for joint in range(14)})
    dialog.get_by_label("Track people with").select_option("modec")
    dialog.get_by_role("button", name="Learn", exact=True).click()
    expect(dialog.get_by_text("Learning body14 from the reviewed frames")).to_be_visible()
    with project.write() as session:
        outcome = models.Learnt("a.npz", [], [1], [2], poses=40, points=1400, old_pck=41.5, new_pck=83.0)
        models.set_learnt(session, session.get_one(ClipRow, 1).skeleton, "latest", outcome)
    expect(dialog).to_contain_text("On 1 held-out clip, the new model put 83.0% of 1,400 joints right, against 41.5%")
    dialog.get_by_role("button", name="Use it for the next clips").click()
    expect(dialog.get_by_role("button", name="Stop using it")).to_be_visible()
    state = api.get("/models")
    assert state["detector"] == "modec" and state["skeletons"][0]["in_use"]["file"] == "a.npz"


def test_the_editor_tracks_with_another_detector_and_says_which(editor, api, sample):
    sample.edit("set_clip", trim=[0, 5])
    page = editor.page
    page.get_by_role("button", name="Actions for person 1").click()
    page.get_by_role("button", name="Track with…").click()
    page.get_by_role("dialog").get_by_label("Tracker").select_option("modec")
    page.get_by_role("dialog").get_by_role("button", name="Track", exact=True).click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    api.work("track")
    expect(page.get_by_text("Followed by the upper-body tracker.")).to_be_visible()
