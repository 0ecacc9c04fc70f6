"""Who may call a route. Each route says so with `@allow`; one that does not is refused to everyone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_args

Role = Literal["labeller", "reviewer", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that those before it may."""
MAX_JSON_BYTES = 2**20

_View = TypeVar("_View", bound=Callable[..., Any])


@dataclass(frozen=True)
class Rule:
    role: Literal["anyone"] | Role
    body_bytes: int


def allow(role: Literal["anyone"] | Role, body_bytes: int = MAX_JSON_BYTES) -> Callable[[_View], _View]:
    """Put this under a route's decorator, with the lowest role that may call it and the largest body that it takes."""

    def mark(view: _View) -> _View:
        view.__dict__["rule"] = Rule(role, body_bytes)
        return view

    return mark


def rule_of(view: Callable[..., Any]) -> Rule | None:
    return getattr(view, "rule", None)


def reaches(role: str, needed: Role) -> bool:
    return role in ROLES[ROLES.index(needed) :]
