"""A project in which every route has something to act on."""

import io
import json

from PIL import Image

from posecore.sample import sample_track
from posecore.skeleton import BODY14
from tests.webapp.making import SAMPLE_FRAMES, ClipApi
from tests.webapp.team.making import IDS, Browser, add_accounts

CLIP, BINNED, PASS = 2, 1, 3


def _jpeg():
    Image.new("RGB", (64, 48)).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


JPEG = _jpeg()
LABELS = json.dumps(
    {
        "images": [{"id": 1, "frame_id": 5, "file_name": "5.jpg"}],
        "categories": [{"id": 1, "name": "person", "keypoints": BODY14.joints}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "keypoints": [30, 40, 2] * len(BODY14)}],
    }
)


def make_busy(api):
    """`first` has submitted the clip CLIP, and `second` has a blind pass of it. Returns what a path can name."""
    add_accounts(api.project)
    admin, first, second = (Browser(api, name) for name in ("admin", "first", "second"))
    admin.assign(CLIP, "first")
    assert admin.assign(CLIP, "second", blind=True) == PASS
    truth = sample_track(SAMPLE_FRAMES)
    for clip in (ClipApi(first, CLIP), ClipApi(second, PASS)):
        machine = truth.copy()
        machine.xy[:] += 3
        machine.score[:], machine.part_size[:] = 0.7, 20
        clip.put_layer("tracked", machine)
        clip.label_from(truth, [0, 10, 20])
    first.post(f"/clips/{CLIP}/submit")
    ClipApi(admin, BINNED).edit("set_clip", deleted=True)
    upload = admin.post("/uploads")["upload"]
    admin.client.put(f"/api/uploads/{upload}?name=labels.json", data=LABELS)
    export = admin.finish(admin.post("/exports", images=False))
    assert export["status"] == "done", export
    return {
        "clip_id": CLIP,
        "frame": 0,
        "user_id": IDS["second"],
        "comment_id": admin.post(f"/clips/{CLIP}/comments", frame=10, text="Look here")["id"],
        "token_id": first.post("/tokens", name="script")["id"],
        "job_id": first.post(f"/clips/{CLIP}/track")["id"],
        "export_id": export["id"],
        "upload": upload,
        "name": "summary.csv",
        "filename": "logo.svg",
    }
