"""Limits on wrong passwords."""

import math
import time

from apiflask import abort
from limits import RateLimitItem, parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

# The tightest is for a name from one address, so that a stranger elsewhere does not lock its owner out at once.
_NAME_AND_ADDRESS, _ADDRESS, _NAME = parse("5 per 5 minutes"), parse("30 per 5 minutes"), parse("100 per hour")


class Throttle:
    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def check(self, name: str, address: str) -> None:
        """Answers 429 if that name or address has had too many wrong passwords lately."""
        for limit, key in _counters(name, address):
            free_at, left = self._limiter.get_window_stats(limit, key)
            if not left:
                wait = max(1, math.ceil(free_at - time.time()))
                message = f"Too many wrong passwords; try again in {math.ceil(wait / 60)} min"
                abort(429, message, headers={"Retry-After": str(wait)})

    def count_failure(self, name: str, address: str) -> None:
        for limit, key in _counters(name, address):
            self._limiter.hit(limit, key)


def _counters(name: str, address: str) -> list[tuple[RateLimitItem, str]]:
    return [(_NAME_AND_ADDRESS, f"{address} {name}"), (_ADDRESS, address), (_NAME, name)]
