"""Stores a small project in the present format: `pytest tests/webapp/store/stored/making.py`.

Beside the project, the zip holds what the API showed of it, which every later version must show too.
"""

import json
import shutil
from pathlib import Path

from posecore.progress import no_progress
from posecore.sample import write_sample
from tests.webapp.making import ELBOW, WRIST, Api, ClipApi, add_video, flat_track
from webapp.jobs.live import settle
from webapp.store import jobs, team_accounts, team_work
from webapp.store.project import FORMAT, Project
from webapp.store.tables import ClipRow

FRAMES = 24
AUTHOR = "script"
SHOWN = (
    "/project",
    *(f"/clips/{clip}" for clip in (1, 2)),
    *(f"/clips/{clip}/poses?layers=true" for clip in (1, 2)),
    "/clips/1/edits",
    "/clips/1/times",
    *(f"/jobs/{job}" for job in range(1, 6)),
)


def logged_in(project):
    """The API as the author of the stored edits, whether or not the project has accounts."""
    api = Api(project)
    with project.write() as session:
        if user := team_accounts.user_named(session, AUTHOR):
            api.client.environ_base["HTTP_AUTHORIZATION"] = (
                f"Bearer {team_accounts.new_token(session, user, 'tests')[1]}"
            )
    return api


def fill(project, video):
    """Every layer, labels, a conflict, both undo stacks, a switched clip in the bin, all states of job, a team."""
    with project.write() as session:
        team_accounts.add_user(session, AUTHOR, "admin", "no password")
    truth, api = write_sample(video, FRAMES), logged_in(project)
    api.post("/skeletons", name="tail", joints=[{"name": "root"}, {"name": "tip"}], bones=[[0, 1]])
    clip = ClipApi(api, add_video(project, video, "walk é.mp4").id)
    binned = ClipApi(api, add_video(project, video, "binned.mp4", "tail").id)
    api.post(f"{clip.path}/track", detector="yang")
    api.work()
    clip.label_from(truth, (0, 10))
    clip.on_frames("accept", 20, 20)
    clip.on_frames("reject", 3, 5, layer="corrected")
    other = clip.add_person()
    clip.put_layer("imported", flat_track(7, FRAMES), other)
    clip.on_frames("presence", 0, 4, person=other, present=False)
    clip.send(clip.labelling(10, {WRIST: (1, 2)}), client="late", base=0)
    clip.label(15, {WRIST: (100.5, 200.25)})
    clip.label(16, {ELBOW: (50, 60)})
    clip.edit("undo")
    binned.label(2, {0: (3, 4)})
    binned.edit("set_clip", skeleton="upper7")
    binned.label(2, {0: (5, 6)})
    for each in clip, binned:
        settle(project, each.id, no_progress)
    binned.edit("set_clip", deleted=True)
    api.finish(api.post("/exports", images=False))
    api.post(f"{clip.path}/correct")
    with project.write() as session:
        row, labeller = session.get_one(ClipRow, clip.id), team_accounts.add_user(session, "other", "labeller", "none")
        team_work.add_comment(session, team_work.assign(session, row, labeller, AUTHOR), 10, "The wrist is off", AUTHOR)
        failed = jobs.enqueue(session, "score", "Scoring the project", {"people": [clip.person]})
        failed.status, failed.error = "failed", "Its worker stopped unexpectedly"
    return {path: api.client.get(f"/api{path}").json for path in SHOWN}


def test_store_the_present_format(tmp_path):
    stored = tmp_path / "stored"
    with Project(stored / "project", create=True) as made:
        shown = fill(made, tmp_path / "sample.mp4")
    (made.folder / "session.key").unlink(missing_ok=True)
    (stored / "shown.json").write_text(json.dumps(shown))
    shutil.make_archive(str(Path(__file__).with_name(FORMAT)), "zip", stored)
