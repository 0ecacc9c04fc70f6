"""Small projects, and the API as a script would use it."""

from dataclasses import dataclass

import numpy as np

from posecore.poses import VISIBLE, Track
from posecore.progress import no_progress
from posecore.skeleton import BODY14
from webapp.app import create_app
from webapp.jobs import LANES
from webapp.jobs.importing import add_clip
from webapp.jobs.running import run_waiting
from webapp.store.layers import save_layer

NUMBERED_FRAMES, SAMPLE_FRAMES = 140, 70
"""The lengths of the two test clips. Each reaches over more than one block of the store."""
WRIST, ELBOW, LEFT_WRIST = (BODY14.index(name) for name in ("right_wrist", "right_elbow", "left_wrist"))


def add_video(project, path, name=None, skeleton="body14"):
    options = {"skeleton": skeleton, "stride": 10, "track": False, "keep": "copy", "progress": no_progress}
    return add_clip(project, path, name=name or path.name, **options)


def flat_track(x, frames=NUMBERED_FRAMES, score=0.9, skeleton=BODY14):
    """Joint N stands at (x, N) on every frame, so that a value tells where it came from."""
    track = Track.empty(skeleton, frames)
    track.xy[..., 0], track.xy[..., 1] = x, np.arange(len(skeleton))
    track.state[:], track.score[:], track.part_size[:] = VISIBLE, score, 20
    return track


class Api:
    """Calls that must succeed. For those that may not, use `client` or `refusal`."""

    def __init__(self, project):
        self.project, self.woken = project, []
        self.app = create_app(project, lambda lane, *note: self.woken.append((lane, *note) if note else lane))
        self.client = self.app.test_client()

    def get(self, path, **query):
        return _json(self.client.get(f"/api{path}", query_string=query))

    def post(self, path, **body):
        return _json(self.client.post(f"/api{path}", json=body))

    def refusal(self, path, **body):
        response = self.client.post(f"/api{path}", json=body)
        assert 400 <= response.status_code < 500, response.text
        return response.json["message"]

    def work(self, *kinds):
        """Run the waiting jobs of those kinds, or all, here and now."""
        run_waiting(self.project, kinds or [kind for lane in LANES.values() for kind in lane])

    def finish(self, job):
        self.work(job["kind"])
        return self.get(f"/jobs/{job['id']}")


def _json(response):
    assert response.status_code < 300, response.text
    return response.json


@dataclass
class Shown:
    """One person's current values, by frame and joint."""

    xy: np.ndarray
    state: np.ndarray
    score: np.ndarray
    source: np.ndarray

    @property
    def x(self):
        return self.xy[..., 0]


class ClipApi:
    """One clip. Joints are places in its skeleton, and `person` is its first unless told."""

    def __init__(self, api, clip_id):
        self.api, self.id, self.path = api, clip_id, f"/clips/{clip_id}"
        self.person = self.people()[0]

    def state(self, **query):
        return self.api.get(self.path, **query)

    def people(self):
        return [person["id"] for person in self.state()["people"]]

    def send(self, operation, **envelope):
        return self.api.post(f"{self.path}/edits", operation=operation, **envelope)["edit"]

    def edit(self, type, **fields):
        return self.send({"type": type, **fields})

    def on_frames(self, type, first, last, **fields):
        return self.edit(type, **{"person": self.person, "first": first, "last": last} | fields)

    def labelling(self, frame, places, person=None, **point):
        """The operation that puts joints at `places`, a mapping from joint to (x, y)."""
        ids = [joint["id"] for joint in self.state()["body"]["joints"]]
        points = [{"joint": ids[joint], "x": float(x), "y": float(y), **point} for joint, (x, y) in places.items()]
        return {"type": "label", "person": person or self.person, "frame": frame, "points": points}

    def label(self, frame, places, person=None, **point):
        return self.send(self.labelling(frame, places, person, **point))

    def label_from(self, track, frames, person=None):
        for frame in frames:
            self.label(frame, dict(enumerate(track.xy[frame])), person)

    def add_person(self):
        self.edit("add_person")
        return self.people()[-1]

    def put_layer(self, layer, track, person=None):
        settings = {"mode": "double", "together": True} if layer == "corrected" else {}
        save_layer(self.api.project, person or self.person, layer, track, settings=settings, made_from={})

    def shown(self, person=None):
        answer = self.api.get(f"{self.path}/poses", count=1024)
        values = answer["people"][str(person or self.person)]
        arrays = (np.array(values[name], float) for name in ("xy", "state", "score"))
        return Shown(*arrays, np.array(answer["sources"])[values["source"]])

    def history(self):
        return self.api.get(f"{self.path}/edits")["edits"]
