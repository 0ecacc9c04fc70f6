"""Changes: the steps that an edit is made of. Each holds its `before` and `after`, so each can be reversed.

    {"what": "points", "person", "frame", "before", "after"}     points by joint id; None where there is no label
    {"what": "hidden", "person", "key", "ranges", "before", "after"}     whether those frames are in `Person.hidden`
    {"what": "exchange", "person", "other", "ranges", "before", "after"}     0 and 1; it is its own reverse
    {"what": "person", "person", "field", "before", "after"}
    {"what": "run", "person", "key", "field", "before", "after"}     whether the run with the id `key` is `complete`
    {"what": "clip", "field", "before", "after"}

The log stores them as they are, so these shapes are part of the project format.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from webapp.store import jobs, ranges, summaries
from webapp.store.exchange import exchange
from webapp.store.joint_book import put_on_skeleton
from webapp.store.layers import mark_edited
from webapp.store.models import detectable
from webapp.store.runs import blocks_of, frames_of
from webapp.store.tables import ClipRow, Person, Run, SkeletonRow
from webapp.store.values import AWAY, store_points, stored_points

Change = dict[str, Any]


def reverse(changes: Sequence[Change]) -> list[Change]:
    return [change | {"before": change["after"], "after": change["before"]} for change in reversed(changes)]


def targets(changes: Iterable[Change]) -> dict[tuple[int, int, str], Any]:
    """The points that the changes leave behind, by (person, frame, joint id)."""
    return {
        (change["person"], change["frame"], joint): point
        for change in changes
        if change["what"] == "points"
        for joint, point in change["after"].items()
    }


def overlap(points: Collection[tuple[int, int, str]], changes: Sequence[Change]) -> bool:
    """Whether the changes touch any of those points, or change whose they would be."""
    poses = {point[:2] for point in points}
    return not targets(changes).keys().isdisjoint(points) or any(
        _displaces(change, *pose) for change in changes if change["what"] in ("exchange", "person") for pose in poses
    )


def _displaces(change: Change, person: int, frame: int) -> bool:
    if change["what"] == "person":
        return bool(change["person"] == person and change["field"] == "deleted" and change["after"])
    return person in (change["person"], change["other"]) and bool(ranges.common([[frame, frame]], change["ranges"]))


def perform(session: Session, clip: ClipRow, changes: Sequence[Change]) -> list[Change]:
    """Make the changes, bring up to date all that follows from them, and return them as they were made."""
    made = []
    for stage in stages(changes):
        if stage := rebase(session, clip, stage):
            _apply(session, clip, stage)
            made += stage
    return made


def stages(changes: Iterable[Change]) -> Iterator[list[Change]]:
    """Lists that can each be made at once. An exchange moves what the changes around it refer to, so it is alone."""
    for exchanges, group in groupby(changes, key=lambda change: change["what"] == "exchange"):
        stage = list(group)
        yield from ([change] for change in stage) if exchanges else [_net_effect(stage)]


def _net_effect(changes: Iterable[Change]) -> list[Change]:
    """The same outcome with one change to each point, field and frame, as `rebase` needs."""
    net: dict[tuple[object, ...], Change] = {}
    for change in changes:
        place = tuple(change.get(name) for name in ("what", "person", "frame", "key", "field"))
        if change["what"] == "hidden":
            for side, combine in ((change["after"], ranges.union), (not change["after"], ranges.without)):
                so_far = net.get((*place, side), {}).get("ranges", [])
                net[*place, side] = change | {"after": side, "ranges": combine(so_far, change["ranges"])}
        elif change["what"] == "points" and place in net:
            net[place] = change | {"after": net[place]["after"] | change["after"]}
        else:
            net[place] = change
    return list(net.values())


def rebase(session: Session, clip: ClipRow, changes: Sequence[Change]) -> list[Change]:
    """The changes with `before` set to what is there now, less those that would change nothing."""
    stored = _points_under(session, changes)
    kept = []
    for change in changes:
        if change["what"] == "points":
            now = stored[change["person"]].get(change["frame"], {})
            after = {joint: point for joint, point in change["after"].items() if point != now.get(joint)}
            change = change | {"before": {joint: now.get(joint) for joint in after}, "after": after}
        elif change["what"] == "hidden":
            now_hidden = session.get_one(Person, change["person"]).hidden.get(change["key"], [])
            differing = (ranges.without if change["after"] else ranges.common)(change["ranges"], now_hidden)
            change = change | {"ranges": differing, "before": change["after"] ^ bool(differing)}
        elif change["what"] != "exchange":
            change = change | {"before": getattr(_row(session, clip, change), change["field"])}
        if change["before"] != change["after"]:
            kept.append(change)
    return kept


def _apply(session: Session, clip: ClipRow, changes: Sequence[Change]) -> None:
    touched: dict[int, ranges.Ranges] = defaultdict(list)
    _write_points(session, [change for change in changes if change["what"] == "points"])
    for change in changes:
        if change["what"] == "points":
            touched[change["person"]].append([change["frame"], change["frame"]])
        elif change["what"] == "hidden":
            person = session.get_one(Person, change["person"])
            combine = ranges.union if change["after"] else ranges.without
            hidden = person.hidden | {change["key"]: combine(person.hidden.get(change["key"], []), change["ranges"])}
            person.hidden = {key: frames for key, frames in hidden.items() if frames}
            touched[person.id] += change["ranges"]
        elif change["what"] == "exchange":
            both = [session.get_one(Person, change[name]) for name in ("person", "other")]
            exchange(session, both[0], both[1], change["ranges"])
            for person in both:
                touched[person.id] += change["ranges"]
        elif change["field"] == "skeleton_id":
            put_on_skeleton(session, clip, session.get_one(SkeletonRow, change["after"]))
            (jobs.restart if detectable(session, clip) else jobs.cancel_all)(session, clip, ["track", "correct"])
            for person_id in session.scalars(select(Person.id).filter_by(clip_id=clip.id)):
                touched[person_id].append([0, clip.frames - 1])
        else:
            setattr(_row(session, clip, change), change["field"], change["after"])
            if change["what"] == "run":
                touched[change["person"]].append([0, clip.frames - 1])
            if change["field"] == "trim":
                jobs.restart(session, clip, ["track", "correct"])
                old, new = [change["before"]], [change["after"]]
                for person_id in session.scalars(select(Person.id).filter_by(clip_id=clip.id)):
                    touched[person_id] += ranges.without(old, new) + ranges.without(new, old)
    for person_id, frames in touched.items():
        person = session.get_one(Person, person_id)
        blocks = (blocks_of(range(first, last + 1)) for first, last in frames)
        for first, last in ranges.union([[block[0], block[-1]] for block in blocks], []):
            summaries.refresh(session, person, frames_of(range(first, last + 1), clip.frames))
        mark_edited(person, ranges.union(frames, []))
    if any(change["what"] != "points" and change.get("key", AWAY) == AWAY for change in changes):
        summaries.recount(session, clip)


def _row(session: Session, clip: ClipRow, change: Change) -> ClipRow | Person | Run:
    if change["what"] == "run":
        return session.get_one(Run, change["key"])
    return clip if change["what"] == "clip" else session.get_one(Person, change["person"])


def _points_under(session: Session, changes: Sequence[Change]) -> dict[int, dict[int, dict[str, Any]]]:
    """By person and frame, the labels stored from the first to the last frame that the changes name."""
    frames = defaultdict(list)
    for change in changes:
        if change["what"] == "points":
            frames[change["person"]].append(change["frame"])
    return {
        person_id: stored_points(session, session.get_one(Person, person_id), range(min(named), max(named) + 1))
        for person_id, named in frames.items()
    }


def _write_points(session: Session, changes: Sequence[Change]) -> None:
    for person_id, stored in _points_under(session, changes).items():
        own = [change for change in changes if change["person"] == person_id]
        for change in own:
            merged = stored.get(change["frame"], {}) | change["after"]
            stored[change["frame"]] = {joint: point for joint, point in merged.items() if point is not None}
        store_points(session, session.get_one(Person, person_id), range(min(stored), max(stored) + 1), stored)
