"""The projects that benchmarks/page.py opens: three drawn people side by side, in noisy H.264 with B-frames."""

import shutil
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from video import GOP, write_loop

from posecore.poses import Track
from posecore.progress import no_progress
from posecore.sample import sample_clip, sample_track, write_sample
from posecore.video.encoder import Encoder
from webapp.jobs.importing import add_clip
from webapp.store import log
from webapp.store.clips import add_person, people_of
from webapp.store.layers import save_layer
from webapp.store.project import Project
from webapp.store.tables import ClipRow, Person

PEOPLE, STRIDE, MANY_CLIPS = 3, 10, 1000


@dataclass(frozen=True)
class Film:
    height: int
    frames: int

    @property
    def name(self) -> str:
        return f"{self.height}p-{self.frames}"

    @property
    def width(self) -> int:
        return self.height * 16 // 9

    @property
    def _scale(self) -> float:
        return self.width / (PEOPLE * 480)

    def write_piece(self, path: Path) -> None:
        random = np.random.default_rng(0)
        noise = random.integers(0, 7, (self.height + 120, self.width, 3), np.uint8)
        rate = str(4 * self.width * self.height)  # 8 Mbit/s at 1080p
        options = {"preset": "superfast", "b": rate, "g": str(GOP), "bf": "3", "x264-params": "scenecut=0"}
        with closing(Encoder(path, 30, options)) as encoder:
            for picture in sample_clip(min(self.frames, GOP))[0].frames():
                row = cv2.resize(np.tile(picture, (1, PEOPLE, 1)), None, fx=self._scale, fy=self._scale)
                view = cv2.copyMakeBorder(row, 0, self.height - len(row), 0, 0, cv2.BORDER_WRAP)
                view = cv2.add(view, noise[random.integers(120) :][: self.height])
                encoder.write(av.VideoFrame.from_ndarray(np.asarray(view, np.uint8), "rgb24"))

    def truth(self, person: int) -> Track:
        track = sample_track(GOP)[np.arange(self.frames) % GOP]
        track.xy[:] = (track.xy + np.array([480 * person + 0.5, 0.5])) * self._scale - 0.5
        return track


def imported(folder: Path, film: Film) -> Path:
    """A project with the film alone. Importing a long one takes minutes, so one that is there already is kept."""
    if not (made := folder / film.name).exists():
        film.write_piece(piece := folder / "piece.mp4")
        write_loop(piece, video := folder / f"{film.name}.mp4", film.frames)
        with Project(folder / "draft", create=True) as project:
            _add(project, video)
        project.folder.rename(made)
    return made


def _add(project: Project, video: Path) -> ClipRow:
    return add_clip(
        project,
        video,
        name=video.name,
        skeleton="body14",
        stride=STRIDE,
        track=False,
        keep="link",
        progress=no_progress,
    )


def half_labelled(source: Path, folder: Path, film: Film) -> Path:
    """A copy of an imported project in mid-work: all three layers for everyone, and keyframes up to the middle."""
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("media"))
    (folder / "media").symlink_to(source.resolve() / "media")
    random = np.random.default_rng(0)
    with Project(folder) as project:
        with project.write() as session:
            clip = session.get_one(ClipRow, 1)
            people = [*people_of(session, clip), *(add_person(session, clip) for _ in range(PEOPLE - 1))]
        for place, person in enumerate(people):
            truth = film.truth(place)
            for layer, spread in ("tracked", 4), ("corrected", 3), ("propagated", 1):
                track = truth.copy()
                track.xy[:] += random.normal(0, spread, track.xy.shape)
                track.score[:], track.part_size[:] = random.beta(20, 1, track.score.shape), 30
                save_layer(project, person.id, layer, track, settings={"mode": "double"}, made_from={})
            _label(project, person.id, truth, range(0, film.frames // 2 + 1, STRIDE))
    return folder


def _label(project: Project, person_id: int, truth: Track, frames: range) -> None:
    def points(frame: int) -> dict[str, list[object]]:
        return {str(joint): [x, y, 2, "placed", "model"] for joint, (x, y) in enumerate(truth.xy[frame].tolist(), 1)}

    changes = [{"what": "points", "person": person_id, "frame": frame, "after": points(frame)} for frame in frames]
    with project.write() as session:
        person = session.get_one(Person, person_id)
        sender = log.Sender("model", "benchmark", f"person-{person_id}")
        log.commit(session, person.clip, sender, log.Draft("Keyframes", None, changes))
        person.edited, person.stale, person.stale_since = [], [], None


def crowded(folder: Path) -> Path:
    """A project with a thousand short clips."""
    if not (made := folder / "crowded").exists():
        write_sample(video := folder / "short.mp4", 3)
        with Project(folder / "draft", create=True) as project:
            for _ in range(MANY_CLIPS):
                _add(project, video)
        project.folder.rename(made)
    return made
