"""Python's own pauses, in the processes that a labeller waits for."""

import gc
import sys


def keep_pauses_short() -> None:
    """Call once the modules are loaded."""
    # A full collection would walk every object of every library, which takes longer than three saves.
    gc.freeze()
    gc.set_threshold(20_000)
    # A save gives up the GIL at each of its queries, and would wait 5 ms each time for a thread that is computing.
    sys.setswitchinterval(0.001)
