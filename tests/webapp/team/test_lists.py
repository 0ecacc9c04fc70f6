"""The Team page's and the export dialog's lists, a page at a time."""

import pytest

from posecore.formats.reading import read_labels
from tests.webapp.making import ClipApi, flat_track


@pytest.fixture
def handed_in(reviewer, first):
    """Clip 1 has two reviewed poses, and is being worked on. Clip 2 has one, and is submitted."""
    for clip, frames in (1, (0, 10)), (2, (0,)):
        assert reviewer.get("/project", limit=9, unassigned=True)["counts"]["found"] == 3 - clip
        reviewer.assign(clip, "first")
        ClipApi(first, clip).label_from(flat_track(20), frames)
    first.post("/clips/2/submit")


def test_the_team_has_the_most_urgent_clips_first_and_totals_of_all(handed_in, reviewer, second):
    blind = reviewer.assign(1, "second", blind=True)
    whole, page = reviewer.get("/team"), reviewer.get("/team", limit=1)
    assert ([clip["id"] for clip in page["clips"]], page["found"]) == ([2], 3)
    assert [person | {"clips": []} for person in whole["people"]] == page["people"]
    (person,) = (person for person in whole["people"] if person["name"] == "first")
    assert (person["reviewed"], person["edited_at"]) == (3, person["clips"][1]["edited_at"])
    assert person["statuses"] == {"working": 1, "submitted": 1, "sent_back": 0, "approved": 0}
    clip, its_pass = reviewer.get("/team", limit=9, status="working")["clips"]
    assert (its_pass["id"], its_pass["first_edited_at"]) == (blind, clip["edited_at"])
    assert [(clip["id"], clip["first_edited_at"]) for clip in second.get("/team", limit=9)["clips"]] == [(blind, None)]


def test_an_export_can_be_limited_to_approved_clips(handed_in, reviewer, first):
    def exported(**request):
        job = reviewer.finish(reviewer.post("/exports", images=False, **request))
        return len(read_labels(reviewer.project.export(job["id"])).poses)

    assert "No clip is approved" in reviewer.refusal("/exports", approved=True)
    reviewer.post("/clips/2/approve")
    every, approved = (reviewer.get("/exports/choices", limit=9, search="numb", approved=only) for only in (0, 1))
    assert every["totals"] == {"clips": 2, "human": 3, "reviewed": 3, "all": 3} and every["approved_clips"] == 1
    assert ([clip["id"] for clip in every["clips"]], approved["clips"]) == ([1], [])
    assert approved["totals"] == {"clips": 1, "human": 1, "reviewed": 1, "all": 1}
    assert (exported(approved=True), exported(without=[2]), exported()) == (1, 2, 3)
    ClipApi(first, 2).label(5, {0: (1, 1)})
    assert "None of these clips is approved" in reviewer.refusal("/exports", approved=True, clips=[2])


def test_agreement_is_on_the_joints_that_both_skeletons_have(handed_in, reviewer, second):
    ClipApi(second, blind := reviewer.assign(1, "second", blind=True)).label_from(flat_track(20), (0,))
    reviewer.post("/clips/1/edits", operation={"type": "set_clip", "skeleton": "upper7"})
    ClipApi(reviewer, 1).label(0, {0: (3, 3)})
    found = reviewer.get(f"/clips/{blind}/agreement")
    assert (found["oks"], found["poses"], len(found["joints"])) == (1, 1, 6)
