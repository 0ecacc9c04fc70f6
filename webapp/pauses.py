"""Python's own pauses and memory, in processes that live long."""

import ctypes
import gc
import sys


def keep_pauses_short() -> None:
    """Call once the modules are loaded."""
    # A full collection would walk every object of every library, which takes longer than three saves.
    gc.freeze()
    gc.set_threshold(20_000)
    # A save gives up the GIL at each of its queries, and would wait 5 ms each time for a thread that is computing.
    sys.setswitchinterval(0.001)


def release_memory() -> None:
    """Call when a piece of work is over. Unless it is asked, glibc keeps most of what was freed."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
