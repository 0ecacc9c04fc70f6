"""`posemend serve` in a process of its own. The benchmarks start it in the same way."""

from servers import PATIENCE_SECONDS, Server, eventually

__all__ = ["PATIENCE_SECONDS", "Server", "eventually"]
