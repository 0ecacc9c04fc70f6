"""The projects that the server's benchmarks use: one clip in mid-work, and as many copies of it as are wanted."""

import os
import shutil
from pathlib import Path

import numpy as np
from page_projects import STRIDE, Film, imported
from sqlalchemy import ColumnElement, String, Table, cast, insert, literal, select
from sqlalchemy.orm import Session

from posecore.formats.coco import write_coco
from posecore.poses import PoseSet
from webapp.store import jobs, log, team_accounts, team_work
from webapp.store.layers import save_layer
from webapp.store.project import Project
from webapp.store.tables import Base, ClipRow, Person

_TABLES = Base.metadata.tables
_ROOM = {"clips": 1, "people": 1, "runs": 4, "jobs": 4, "edits": 1000}
"""How many ids of each table a copy takes."""
_NO_PASSWORD = "none"


def make_project(folder: Path, film: Film, clips: int) -> Path:
    """Every clip has one person with all three layers, and a keyframe, each its own edit, up to its middle."""
    made = shutil.copytree(imported(folder, film), folder / f"{film.name}-{clips}")
    with Project(made) as project:
        _work_on(project, film)
        with project.read() as session:
            media = session.get_one(ClipRow, 1).media
        for copy in range(1, clips):
            shutil.copytree(project.media(media), project.media(f"{media}-{copy}"), copy_function=os.link)
            with project.write() as session:
                _copy_clip(session, copy)
    return made


def _work_on(project: Project, film: Film) -> None:
    random, truth = np.random.default_rng(0), film.truth(0)
    for layer, spread in ("tracked", 4), ("corrected", 3), ("propagated", 1):
        track = truth.copy()
        track.xy[:] += random.normal(0, spread, track.xy.shape)
        track.score[:], track.part_size[:] = random.beta(20, 1, track.score.shape), 30
        save_layer(project, 1, layer, track, settings={"mode": "double", "together": True}, made_from={})
    with project.write() as session:
        person = session.get_one(Person, 1)
        for frame in range(0, film.frames // 2, STRIDE):
            after = {str(joint): [*xy, 2, "placed", "model"] for joint, xy in enumerate(truth.xy[frame].tolist(), 1)}
            draft = log.Draft("Keyframe", frame, [{"what": "points", "person": 1, "frame": frame, "after": after}])
            log.commit(session, person.clip, log.Sender("model", "benchmark", f"keyframe-{frame}"), draft)
        person.edited, person.stale, person.stale_since = [], [], None
        for kind in "import", "track", "correct":
            jobs.enqueue(session, kind, kind, {}, person.clip).status = "done"


def _copy_clip(session: Session, copy: int) -> None:
    for name in "clips", "people", "runs", "run_blocks", "labels", "summaries", "edits", "jobs":
        table = _TABLES[name]
        first = next(iter(table.primary_key))
        owner = next((key.column.table.name for key in first.foreign_keys), name)
        rows = select(*(_in_copy(table, column.name, copy) for column in table.columns)).where(first <= _ROOM[owner])
        session.execute(insert(table).from_select(table.columns.keys(), rows))


def _in_copy(table: Table, name: str, copy: int) -> ColumnElement[object]:
    column = table.columns[name]
    owner = next((key.column.table.name for key in column.foreign_keys), table.name)
    if owner in _ROOM and (column.foreign_keys or name in ("id", "revision", "below")):
        return column + copy * _ROOM[owner]
    if name in ("media", "key", "name"):
        return cast(column + literal(f"-{copy}"), String)
    if name in ("doubt", "edited_at"):  # so that no two clips tie
        return column * (1 + copy * 1e-9)
    return column


def add_team(folder: Path, labellers: int) -> tuple[str, list[str]]:
    """An admin, and labellers who are assigned the clips in turn. Returns the admin's token, and theirs."""
    with Project(folder) as project, project.write() as session:
        admin = team_accounts.add_user(session, "admin", "admin", _NO_PASSWORD)
        team = [team_accounts.add_user(session, f"labeller{n}", "labeller", _NO_PASSWORD) for n in range(labellers)]
        for place, clip in enumerate(session.scalars(select(ClipRow).order_by(ClipRow.id)).all()):
            team_work.assign(session, clip, team[place % labellers], admin.name)
        tokens = [team_accounts.new_token(session, user, "benchmark")[1] for user in (admin, *team)]
    return tokens[0], tokens[1:]


def label_file(folder: Path, film: Film, poses: int) -> Path:
    """A COCO file with so many poses on the film, of as many people as that takes."""
    track = film.truth(1)
    track.xy[:] = track.xy.round(2)
    tracks = {number: track[: poses - start] for number, start in enumerate(range(0, poses, film.frames), 1)}
    write_coco(PoseSet.from_tracks(track.skeleton, tracks, film.frames, film.width, film.height), folder / "poses.json")
    return folder / "poses.json"
