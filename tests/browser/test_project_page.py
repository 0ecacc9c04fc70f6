import re

from playwright.sync_api import expect

from posecore.video import encode_jpeg
from tests.browser.driving import Editor
from tests.posecore.video.making import numbered
from tests.webapp.making import WRIST
from webapp.store import jobs
from webapp.store.clips import all_clips, people_of

MARKUP = "<img src=x onerror=alert(1)> & co.mp4"


def test_several_uploads_at_once_with_a_bad_one_among_them(page, api, project_template, tmp_path):
    video = (project_template.parent / "numbered.mp4").read_bytes()
    files = {MARKUP: video, "cut.mp4": video[:9000], "second.mov": video}
    (frames := tmp_path / "stills").mkdir()
    for number in 1, 2, 10:
        (frames / f"{number}.jpg").write_bytes(encode_jpeg(numbered(number)))
    page.goto("/")
    page.get_by_label("Label every").fill("5")
    page.get_by_label("Skeleton").select_option("coco17")
    page.get_by_label("Track at once").uncheck()
    page.set_input_files("#files", [{"name": n, "mimeType": "video/mp4", "buffer": data} for n, data in files.items()])
    page.set_input_files("#folder", frames)
    expect(page.get_by_role("heading", name="5 clips")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_text(re.compile(r"^cut\.mp4: "))
    added = {clip["name"]: (clip["frames"], clip["stride"]) for clip in api.get("/project")["clips"][2:]}
    assert added == {MARKUP: (140, 5), "second.mov": (140, 5), "stills": (3, 5)}
    assert {clip["skeleton"] for clip in api.get("/project")["clips"][2:]} == {"coco17"}
    page.get_by_label("Search clips").fill("CO.mp4 img")
    expect(page.locator(".clip a")).to_have_text([MARKUP])
    expect(page.locator(".clip img")).to_have_js_property("naturalWidth", 128)


def test_a_dropped_file_shows_its_upload_which_can_be_cancelled(page, api, project):
    page.goto("/")
    page.route("**/uploads/*?name=*", lambda route: None)
    files = page.evaluate_handle("{ const t = new DataTransfer(); t.items.add(new File(['x'], 'big.mp4')); t }")
    page.dispatch_event("body", "drop", {"dataTransfer": files})
    expect(page.get_by_role("progressbar", name="Uploading big.mp4")).to_be_visible()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.get_by_role("button", name="Cancel: Uploading big.mp4").click()
    expect(page.locator("#work")).to_be_hidden()
    assert not any(project.folder.glob("uploads/*"))


def test_a_file_dropped_on_a_dialog_is_not_taken_for_a_video(page):
    page.goto("/")
    Editor(page).click("Actions for sample.mp4")
    Editor(page).click("Import labels…")
    files = page.evaluate_handle("{ const t = new DataTransfer(); t.items.add(new File(['x'], 'keys.json')); t }")
    drop = "(on, dataTransfer) => on.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: 1, cancelable: 1 }))"
    assert page.locator("dialog input[type=file]").evaluate(drop, files)  # left to the file input


def test_progress_jobs_the_bin_and_continuing(page, api, sample, truth):
    sample.label_from(truth, [0, 13, 30])
    api.post(f"{sample.path}/track")
    editor, card = Editor(page), page.locator(".clip", has_text="sample.mp4")
    page.goto("/")
    expect(card).to_contain_text("2 of 8 keyframes + 1 between")
    expect(card).to_contain_text("Tracking: waiting")
    editor.click("Actions for sample.mp4")
    editor.click("Delete…")
    expect(page.get_by_role("dialog")).to_contain_text("its 3 reviewed poses go to the bin")
    editor.click("Delete")
    expect(card).to_have_count(0)
    page.reload()
    editor.click("Bin (1)")
    editor.click("Bring back")
    page.get_by_role("link", name="Continue where I stopped").click()
    editor.expect_frame(30)
    page.get_by_role("link", name="Scores").click()
    expect(page).to_have_title(re.compile("Scores"))


def test_the_open_clip_is_tracked_first_and_keys_lead_to_the_other_clips(page, api, clip, sample, excused):
    excused.append("status of 404")
    for each in clip, sample:
        each.edit("set_clip", trim=[0, 5])
    second = sample.add_person()
    with api.project.write() as session:
        for row in all_clips(session):
            jobs.enqueue_tracking(session, row, people_of(session, row))
    with page.expect_response("**/hurry"):
        editor = Editor(page).open(sample)
    with api.project.write() as session:
        assert jobs.claim(session, ["track"]).clip_id == sample.id
    editor.press("2", "PageUp")
    expect(page.locator("#toasts")).to_contain_text("This is the first clip")
    expect(page).to_have_url(re.compile(f"person={second}"))
    page.goto(sample.path)
    editor.expect_frame(0)
    assert editor.read("views.view.person") == second
    editor.press("PageDown")
    expect(page).to_have_title(re.compile("numbered"))
    page.goto("/clips/99")
    expect(page.get_by_role("main")).to_contain_text("There is no clip 99")


def test_a_job_that_has_not_reported_yet_comes_first_and_does_not_look_stuck(page, api, sample, tracked):
    api.finish(api.post("/exports", format="csv", frames="all", images=False))
    api.post(f"{sample.path}/track")
    with api.project.write() as session:
        jobs.claim(session, ["track"])
    page.goto("/")
    expect(page.locator("#work li")).to_contain_text(["Tracking", "Export"])
    expect(page.locator("#work progress:indeterminate")).to_be_visible()
    expect(page.locator("#work")).to_contain_text("The first run after installing compiles")


def test_joints_that_are_named_left_and_right_show_as_a_pair(page):
    editor = Editor(page)
    page.goto("/")
    editor.click("Skeletons")
    editor.click("New")
    for name in "right_paw", "tail", "left_ear", "left_paw":
        editor.click("Add a joint")
        page.keyboard.type(name)
        editor.press("Tab")
    expect(page.get_by_role("button", name="Unpair")).to_have_count(1)
    expect(page.get_by_role("dialog")).to_contain_text("left_paw, right_paw")


def test_a_skeleton_is_typed_limb_by_limb(page, api):
    editor = Editor(page)
    page.goto("/")
    page.get_by_label("Skeleton").select_option("New, as for an animal…")
    page.get_by_label("Name", exact=True).fill("crab")
    page.get_by_label("type a limb").focus()
    page.keyboard.type("shell, left claw\nleft claw, shell, right claw")
    editor.click("Save")
    expect(page.locator("#add-settings select")).to_have_value("crab")
    (crab,) = (one for one in api.get("/project")["skeletons"] if one["name"] == "crab")
    assert [joint["name"] for joint in crab["joints"]] == ["shell", "left_claw", "right_claw"]
    assert (crab["bones"], crab["mirror_pairs"]) == ([[0, 1], [0, 2]], [[1, 2]])


def test_a_new_skeleton_is_offered_to_the_clip_and_its_tracks_are_then_no_people(editor, sample):
    page = editor.page
    sample.label(0, {WRIST: (7, 8)})
    for name in "Clip", "Edit the skeleton…", "New", "Add a joint":
        editor.click(name)
    page.keyboard.type("paw\t")
    page.get_by_label("Name", exact=True).fill("dog")
    editor.click("Save")
    expect(page.get_by_role("dialog").get_by_role("status")).to_contain_text("0 of 14 keep their labels")
    editor.click("Switch")
    expect(page.locator("#people")).to_contain_text("Subject 1")
    expect(editor.advice).to_contain_text("Click the paw")
    editor.press("Control+z")
    expect(page.locator(".joints")).to_contain_text("right wristplaced")
    expect(page.locator("#people")).to_contain_text("Person 1")


def test_the_skeleton_editor_keeps_labels(editor, sample, tracked, excused):
    excused.append("status of 422")
    page = editor.page
    sample.label(0, {WRIST: (7, 8)})
    editor.click("Clip")
    editor.click("Edit the skeleton…")
    page.get_by_label("Joint 7", exact=True).fill("right_hand")
    editor.press("Tab")
    editor.click("Move right_hand up")
    for name in "paw", "neck":
        editor.click("Add a joint")
        page.keyboard.type(f"{name}\t")
    editor.click("Add a bone")
    editor.click("Save")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_have_text("body14: it has two joints called neck")
    editor.click("Pair two joints")
    editor.click("Pair")
    editor.click("Save")
    expect(page.locator(".joints")).to_contain_text("right handplaced")
    body = sample.state()["body"]
    assert [joint["name"] for joint in body["joints"][14:]] == ["left_paw", "right_paw"]
    assert [14, 15] in body["bones"] and [14, 15] in body["mirror_pairs"]
    assert body["joints"][WRIST - 1]["name"] == "right_hand" and sample.shown().xy[0, WRIST - 1].tolist() == [7, 8]
