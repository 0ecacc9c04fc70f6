"""Emptying the bin."""

from sqlalchemy import func, select

from tests.webapp.making import WRIST, flat_track
from webapp.jobs import purging
from webapp.store import team_accounts, team_work
from webapp.store.purging import remove_clip
from webapp.store.tables import Base, ClipRow


def empty_bin(api):
    return api.client.delete("/api/bin", json={}).json


def test_the_clips_in_the_bin_go_for_good_and_no_other(api, project, clip, sample):
    for each in clip, sample:
        each.put_layer("tracked", flat_track(1, 70))
        each.on_frames("accept", 0, 0)
    api.finish(api.post("/exports", clips=[clip.id], images=False))
    assert empty_bin(api) == {"message": "The bin is empty"}
    for each in clip, sample:
        each.edit("set_clip", deleted=True)
    job = empty_bin(api)
    sample.edit("set_clip", deleted=False)
    assert api.finish(job)["result"] == {"removed": 1}
    assert [each["id"] for each in api.get("/project")["clips"]] == [sample.id]
    assert [folder.name for folder in project.folder.glob("*/*")] == [sample.state()["media"]]
    assert sample.shown().source[[0, 1], WRIST].tolist() == ["accepted", "tracked"]


def test_a_crash_between_the_rows_and_the_files_is_made_good(api, project, clip, monkeypatch):
    clip.edit("set_clip", deleted=True)
    job = empty_bin(api)
    with monkeypatch.context() as broken:
        broken.setattr(purging.shutil, "rmtree", lambda *_, **__: 1 / 0)
        assert api.finish(job)["status"] == "failed"
    assert api.finish(api.post(f"/jobs/{job['id']}/retry"))["status"] == "done"
    assert len([*project.folder.glob("media/*")]) == 1


def test_no_row_of_a_removed_clip_or_its_blind_pass_is_left(project, clip):
    clip.put_layer("tracked", flat_track(1))
    clip.label(0, {WRIST: (1, 2)})
    with project.write() as session:
        team_accounts.add_user(session, "admin", "admin", "hash")
        row, labeller = session.get_one(ClipRow, clip.id), team_accounts.add_user(session, "one", "labeller", "hash")
        team_work.add_comment(session, team_work.assign_blind_pass(session, row, labeller, "admin"), 0, "Hm", "admin")
    with project.write() as session:
        for clip_id in 1, 2:
            remove_clip(session, clip_id)
        left = {
            name
            for name, table in Base.metadata.tables.items()
            if session.scalar(select(func.count()).select_from(table))
        }
    assert left - {"settings"} == {"skeletons", "users"}
