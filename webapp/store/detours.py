"""Leaving out of a stretch of the log what was done and then taken back.

Going back to a revision is an edit too. Without this, each would replay all the earlier ones, and be twice as long.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from webapp.store import ranges
from webapp.store.changes import Change


@dataclass
class _Stage:
    """An exchange, and the changes from there to the next."""

    exchange: Change | None
    changes: list[Change] = field(default_factory=list)
    _values: set[str] = field(default_factory=set)
    """Values that were taken or left an odd number of times."""
    _frames: dict[tuple[int, str], ranges.Ranges] = field(default_factory=dict)
    """Frames that were hidden or shown an odd number of times."""

    def add(self, change: Change) -> None:
        self.changes.append(change)
        if change["what"] == "hidden":
            key, turned = (change["person"], change["key"]), change["ranges"]
            so_far = self._frames.get(key, [])
            self._frames[key] = ranges.union(ranges.without(so_far, turned), ranges.without(turned, so_far))
            return
        place = [change.get(name) for name in ("what", "person", "frame", "key", "field")]
        for side in (change["before"], change["after"]):
            self._values ^= {repr([place, value]) for value in (side.items() if change["what"] == "points" else [side])}

    @property
    def comes_to_nothing(self) -> bool:
        return not self._values and not any(self._frames.values())


def without_detours(made: Sequence[Change]) -> list[Change]:
    """Changes with the same outcome, less each exchange that is made twice with nothing lasting between."""
    if all(change["what"] != "exchange" for change in made):
        return list(made)
    stages = [_Stage(None)]
    for change in made:
        last = stages[-1]
        if change["what"] == "clip":  # no exchange moves a clip's settings
            stages[0].changes.append(change)
        elif change["what"] != "exchange":
            last.add(change)
        elif last.exchange and _parties(last.exchange) == _parties(change) and last.comes_to_nothing:
            stages.pop()
        else:
            stages.append(_Stage(change))
    return [change for stage in stages for change in (stage.exchange, *stage.changes) if change]


def _parties(exchange: Change) -> tuple[set[int], ranges.Ranges]:
    return {exchange["person"], exchange["other"]}, exchange["ranges"]
