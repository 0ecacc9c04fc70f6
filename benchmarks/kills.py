"""SIGKILL for `posemend serve` at random moments, and after each a check that nothing was lost.

python benchmarks/kills.py [--rounds 200] [--seed 0] [--postgres]

The rounds take turns. In all but the last kind, two labellers save as fast as they can meanwhile:

edits       nothing else is going on
imports     a video is uploaded and read, and a label file that takes several transactions is imported
jobs        a clip is tracked and corrected, and another is exported
migration   the server is bringing a project of the first format up to date (on SQLite alone)

Half of the kills also take the workers at the same instant. It times nothing, so the machine need not be idle.
"""

import argparse
import io
import json
import random
import shutil
import sqlite3
import subprocess
import tempfile
import threading
import time
import zipfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import HTTPException
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

from servers import POSEMEND, Caller, Postgres, Server, eventually, kill_with_children
from sqlalchemy import func, select

from posecore.formats.coco import write_coco
from posecore.poses import PoseSet
from posecore.sample import sample_track, write_sample
from webapp.store import summaries
from webapp.store.project import FORMAT, Project
from webapp.store.sqlite import DATABASE
from webapp.store.tables import ClipRow, Edit, Job, Person, Summary

FIRST_FORMAT = Path(__file__).parents[1] / "tests/webapp/store/stored/0001.zip"
FRAMES, SHORT_FRAMES, JOINTS, IMPORTED_PEOPLE = 70, 4, 14, 20
EDITED, IMPORTED_INTO, TRACKED = 1, 2, 3
"""The ids of the clips, and of the one person that each begins with."""
_OLD_JOBS = 100_000
"""So many rows make the migration's transaction long enough to be hit."""


def kill(process: subprocess.Popen[Any], with_workers: bool) -> None:
    if with_workers:
        kill_with_children(process.pid)
    process.kill()
    process.wait()  # and not `communicate`, which would wait for workers that outlive it
    if process.stdout:
        process.stdout.close()


def check_file(file: Path) -> None:
    """Read-only, so that it is the next server that meets the log as the crash left it."""
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []


class Trial:
    """One project, killed again and again. `seen` counts what the kills interrupted, and what was checked."""

    def __init__(self, folder: Path, seed: int, database: str | None = None) -> None:
        self._scratch, self._folder, self._database = folder, folder / "project", database
        self._options = ["--database", database] if database else []
        self._random, self._numbers, self.seen = random.Random(seed), count(1), Counter[str]()
        self._answered: dict[str, tuple[int, int, int]] = {}
        self._unanswered: dict[str, tuple[int, int, int]] = {}
        """Edits by key: the frame, the joint and the x that they set. Each x is larger than all before it."""
        self._jobs: list[dict[str, Any]] = []
        self._lengths = {"edits": 0.5}
        write_sample(folder / "long.mp4", FRAMES)
        write_sample(folder / "short.mp4", SHORT_FRAMES)
        videos = [str(folder / f"{name}.mp4") for name in ("long", "long", "short")]
        add = [*POSEMEND, "add", str(self._folder), *videos, "--no-track", *self._options]
        subprocess.run(add, check=True, stdout=subprocess.DEVNULL)
        self._server = Server(self._folder, *self._options)

    def close(self) -> None:
        self._server.__exit__()

    def round(self, kind: str) -> None:
        if kind == "migration":
            self._kill_migration()
        else:
            work = {"edits": [], "imports": [self._add_video, self._import_labels], "jobs": [self._start_jobs]}
            self._kill_during(work[kind], kind)
        self.seen[f"rounds of {kind}"] += 1

    def _kill_during(self, work: list[Callable[[], None]], kind: str) -> None:
        self._import: dict[str, Any] | None = None
        if kind not in self._lengths:  # a run that is left alone shows over what time the kills must be spread
            began = time.monotonic()
            for each in work:
                each()
            self._check_jobs()
            self._lengths[kind] = time.monotonic() - began
        stop = threading.Event()
        with ThreadPoolExecutor(4) as pool:
            running = [pool.submit(self._label, joints, stop) for joints in (range(7), range(7, JOINTS))]
            running += [pool.submit(each) for each in work]
            # The short steps come first, so early moments are drawn more often.
            time.sleep(self._lengths[kind] * self._random.random() ** 2)
            kill(self._server.process, with_workers=self._random.random() < 0.5)
            stop.set()
            for future in running:
                with suppress(OSError, HTTPException):
                    future.result()
        if not self._database:
            check_file(self._folder / DATABASE)
        self._server = Server(self._folder, *self._options)
        self._check_edits()
        self._check_import()
        self._check_jobs()
        self._check_tables()

    def _label(self, joints: range, stop: threading.Event) -> None:
        with closing(Caller(self._server.port)) as caller:
            while not stop.is_set():
                x = next(self._numbers)
                self._unanswered[key := f"edit-{x:08}"] = x % FRAMES, joints[x // FRAMES % len(joints)], x
                self._send(caller, key)

    def _send(self, caller: Caller | Server, key: str) -> None:
        frame, joint, x = self._unanswered[key]
        point = {"joint": joint + 1, "x": x / 1000, "y": 1}
        operation = {"type": "label", "person": EDITED, "frame": frame, "points": [point]}
        caller.call(f"/clips/{EDITED}/edits", {"operation": operation, "key": key})
        self._answered[key] = self._unanswered.pop(key)

    def _check_edits(self) -> None:
        """All that were answered are logged. The others are sent again, as the page would, and count once."""
        with Project(self._folder, database=self._database) as project, project.read() as session:
            logged = set(session.scalars(select(Edit.key).filter_by(clip_id=EDITED)))
        assert not (lost := self._answered.keys() - logged), f"answered edits were lost: {lost}"
        self.seen["edits that were stored, but not yet answered"] += len(logged & self._unanswered.keys())
        for key in sorted(self._unanswered):
            self._send(self._server, key)
        self.seen["answered edits"] = len(self._answered)
        shown = self._server.call(f"/clips/{EDITED}/poses?count={FRAMES}")["people"][str(EDITED)]["xy"]
        latest = {(frame, joint): x for frame, joint, x in sorted(self._answered.values())}
        assert all(shown[frame][joint] == [x / 1000, 1] for (frame, joint), x in latest.items())

    def _add_video(self) -> None:
        upload = self._server.upload("short.mp4", (self._scratch / "short.mp4").read_bytes())
        self._jobs.append(self._server.call(f"/uploads/{upload}/clip", {"name": upload, "track": False}))

    def _import_labels(self) -> None:
        """Every point of twenty people gets one new x."""
        track, file = sample_track(FRAMES), self._scratch / "labels.json"
        track.xy[..., 0] = x = next(self._numbers) / 10
        write_coco(
            PoseSet.from_tracks(track.skeleton, dict.fromkeys(range(1, IMPORTED_PEOPLE + 1), track), FRAMES, 480, 360),
            file,
        )
        self._import = {"before": self._imported_xs(), "after": {x}, "answered": False}
        people = self._server.call(f"/clips/{IMPORTED_INTO}")["people"]
        goes_to = {str(place): person["number"] for place, person in enumerate(people, 1)}
        upload = self._server.upload(file.name, file.read_bytes())
        self._server.call(
            f"/clips/{IMPORTED_INTO}/imports/{upload}", {"kind": "labels", "overwrite": True, "people": goes_to}
        )
        self._import["answered"] = True

    def _imported_xs(self) -> set[float | None]:
        people = self._server.call(f"/clips/{IMPORTED_INTO}/poses?count={FRAMES}")["people"]
        return {x for person in people.values() for pose in person["xy"] for x, _ in pose}

    def _check_import(self) -> None:
        if sent := self._import:
            shown = self._imported_xs()
            assert shown == sent["after"] or (shown == sent["before"] and not sent["answered"]), "it is half there"
            self.seen["label imports that were cut off"] += not sent["answered"]

    def _start_jobs(self) -> None:
        self._jobs.append(self._server.call(f"/clips/{TRACKED}/track", {"detector": "yang"}))
        if self._answered:
            self._jobs.append(self._server.call("/exports", {"clips": [EDITED], "frames": "all", "images": False}))

    def _check_jobs(self) -> None:
        """Every job ends well, without being asked again, and leaves its result once."""
        call = self._server.call
        eventually(lambda: not any(job["status"] in ("queued", "running") for job in call("/project")["jobs"]))
        project = call("/project")
        assert not [job for job in project["jobs"] if job["status"] == "failed"], project["jobs"]
        while self._jobs:
            job = call(f"/jobs/{self._jobs.pop()['id']}")
            assert job["status"] == "done", job
            if job["kind"] == "import":
                assert [c["id"] for c in project["clips"] if c["name"] in job["caption"]] == [job["result"]["clip"]]
                assert call(f"/clips/{job['result']['clip']}/frames/{SHORT_FRAMES - 1}.jpg").startswith(b"\xff\xd8")
            elif job["kind"] == "export":
                assert zipfile.ZipFile(io.BytesIO(call(f"/exports/{job['id']}.zip"))).testzip() is None
                call(f"/jobs/{job['id']}", {}, "DELETE")
            else:
                (person,) = call(f"/clips/{TRACKED}")["people"]
                assert set(person["layers"]) == {"tracked", "corrected"}
            self.seen["finished jobs"] += 1

    def _check_tables(self) -> None:
        """What follows from other rows is what it would be if it were worked out anew."""
        with Project(self._folder, database=self._database) as project, project.write() as session:
            resumed = select(func.count()).where(Job.crashes > 0)
            self.seen["jobs that were cut off, and resumed"] = session.scalar(resumed) or 0
            stored = select(Summary.person_id, Summary.block, Summary.marks, Summary.doubts).order_by(
                *Summary.__table__.primary_key
            )
            before = session.execute(stored).all()
            for person in session.scalars(select(Person).where(Person.id.in_({row.person_id for row in before}))):
                summaries.refresh(session, person, range(person.clip.frames))
            assert set(map(str, before)) <= set(map(str, session.execute(stored))), "a timeline is out of date"
            for clip in session.scalars(select(ClipRow)):
                totals = clip.poses, clip.reviewed, clip.fixed, clip.keyframes_done
                summaries.recount(session, clip)
                recounted = clip.poses, clip.reviewed, clip.fixed, clip.keyframes_done
                assert totals == recounted, "a clip's totals are out of date"
            session.rollback()

    def _kill_migration(self) -> None:
        old, folder = self._old_project(), self._scratch / "upgraded"
        while True:
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(old, folder)
            command = [*POSEMEND, "serve", str(folder), "--port", "0", "--no-browser"]
            process = subprocess.Popen(command, stdout=subprocess.PIPE)
            while not (folder / "backups").exists() and process.poll() is None:
                time.sleep(0.001)
            began = time.monotonic()
            if "migration" in self._lengths:
                break
            eventually(lambda: _format_of(folder) == FORMAT)
            self._lengths["migration"] = time.monotonic() - began
            kill(process, with_workers=True)
        length = self._lengths["migration"]
        if self._random.random() < 0.5:  # loading Alembic takes most of the time, so half the kills wait for a write
            while not _has_written(folder) and process.poll() is None and time.monotonic() < began + 10 * length:
                time.sleep(0.001)
            length /= 30
        time.sleep(self._random.uniform(0, length))
        kill(process, with_workers=True)
        backup, begun = folder / "backups/format-0001.sqlite", _has_written(folder)
        check_file(folder / DATABASE)
        found = _format_of(folder)
        assert found == "0001" or (found == FORMAT and backup.exists())
        stage = "inside the transaction" if begun else "after the backup" if backup.exists() else "during the backup"
        self.seen[f"migrations killed {'after the commit' if found == FORMAT else stage}"] += 1
        with Server(folder) as server:
            poses = server.call("/clips/1/poses?layers=true")["people"]
        assert poses == json.loads((old.parent / "shown.json").read_text())["/clips/1/poses?layers=true"]["people"]
        for file in folder / DATABASE, backup:
            assert not _rows_missing(file, old / DATABASE)
        assert [*backup.parent.iterdir()] == [backup]

    def _old_project(self) -> Path:
        if not (folder := self._scratch / "old/project").exists():
            shutil.unpack_archive(FIRST_FORMAT, folder.parent)
            with closing(sqlite3.connect(folder / DATABASE)) as connection, connection:
                connection.execute("UPDATE jobs SET status = 'cancelled' WHERE status = 'queued'")
                connection.executemany(
                    "INSERT INTO jobs (kind, caption, settings, status, urgency, progress, dismissed, created_at) "
                    "VALUES ('track', '', '{}', 'done', 0, 1, 0, ?)",
                    [(number,) for number in range(_OLD_JOBS)],
                )
        return folder


def _has_written(folder: Path) -> bool:
    try:
        return (folder / f"{DATABASE}-wal").stat().st_size > 0
    except FileNotFoundError:
        return False


def _format_of(folder: Path) -> str:
    with closing(sqlite3.connect(f"{(folder / DATABASE).as_uri()}?mode=ro", uri=True)) as connection:
        return str(connection.execute("SELECT version_num FROM alembic_version").fetchone()[0])


def _rows_missing(file: Path, original: Path) -> list[str]:
    """The original's tables of which the file lacks a row, or has one changed."""
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("ATTACH ? AS old", [str(original)])
        listed = "SELECT name FROM old.sqlite_master WHERE type = 'table' AND name != 'alembic_version'"
        missing = []
        for (table,) in connection.execute(listed).fetchall():
            columns = ", ".join(f'"{column[1]}"' for column in connection.execute(f"PRAGMA old.table_info({table})"))
            lacking = f"SELECT {columns} FROM old.{table} EXCEPT SELECT {columns} FROM main.{table}"
            missing += [table] * bool(connection.execute(lacking).fetchall())
        return missing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--postgres", action="store_true", help="Start a PostgreSQL server, and put the project on it.")
    arguments = parser.parse_args()
    kinds = ["edits", "imports", "jobs", *([] if arguments.postgres else ["migration"])]
    began = time.monotonic()
    with ExitStack() as stack:
        database = stack.enter_context(closing(Postgres())).new_database() if arguments.postgres else None
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        trial = stack.enter_context(closing(Trial(folder, arguments.seed, database)))
        for number, kind in enumerate(islice(cycle(kinds), arguments.rounds), 1):
            trial.round(kind)
            print(f"round {number}, {kind}: whole", flush=True)
    for what, times in sorted(trial.seen.items()):
        print(f"{times:8,}  {what}")
    print(f"Nothing was lost in {arguments.rounds} rounds ({time.monotonic() - began:.0f} s)")


if __name__ == "__main__":
    main()
