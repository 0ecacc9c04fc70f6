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

    @property
    def comes_to_nothing(self) -> bool:
        """Whether each value was taken as often as it was left, and each frame hidden as often as it was shown."""
        values, frames = set[str](), dict[tuple[int, str], ranges.Ranges]()
        for change in self.changes:
            if change["what"] == "hidden":
                key, turned = (change["person"], change["key"]), change["ranges"]
                so_far = frames.get(key, [])
                frames[key] = ranges.union(ranges.without(so_far, turned), ranges.without(turned, so_far))
                continue
            place = [change.get(name) for name in ("what", "person", "frame", "key", "field")]
            for side in (change["before"], change["after"]):
                values ^= {repr([place, value]) for value in (side.items() if change["what"] == "points" else [side])}
        return not values and not any(frames.values())


def without_detours(made: Sequence[Change]) -> list[Change]:
    """Changes with the same outcome, less each exchange that is made twice with nothing lasting between."""
    stages = [_Stage(None)]
    for change in made:
        last = stages[-1]
        if change["what"] == "clip":  # no exchange moves a clip's settings
            stages[0].changes.append(change)
        elif change["what"] != "exchange":
            last.changes.append(change)
        elif last.exchange and _parties(last.exchange) == _parties(change) and last.comes_to_nothing:
            stages.pop()
        else:
            stages.append(_Stage(change))
    return [change for stage in stages for change in (stage.exchange, *stage.changes) if change]


def _parties(exchange: Change) -> tuple[set[int], ranges.Ranges]:
    return {exchange["person"], exchange["other"]}, exchange["ranges"]
