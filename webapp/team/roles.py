"""Who may call a route. Each route says so with `@allow`; one that does not is refused to everyone."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar, get_args

Role = Literal["labeller", "reviewer", "admin"]
Rule = Literal["anyone"] | Role
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that those before it may."""

_View = TypeVar("_View", bound=Callable[..., Any])


def allow(rule: Rule) -> Callable[[_View], _View]:
    """Put this under a route's decorator, with the lowest role that may call it."""

    def mark(view: _View) -> _View:
        view.__dict__["allowed"] = rule
        return view

    return mark


def rule_of(view: Callable[..., Any]) -> Rule | None:
    return getattr(view, "allowed", None)


def reaches(role: str, needed: Role) -> bool:
    return role in ROLES[ROLES.index(needed) :]
