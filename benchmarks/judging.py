"""What the benchmarks share: the research data, its independent judge, and the command line as users run it."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SHARED = Path(__file__).resolve().parents[2] / "shared"
CLIPS = SHARED / "clips"
BLAZEPOSE = SHARED / "models" / "blazepose"
SETS_OF_ONE_PERSON = ("jhmdb", "parkour", "penn", "upper")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(*command: object, **environment: str) -> Cost:
    """Run a program to its end, and measure its time and its peak memory."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), env=os.environ | environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def posemend(*arguments: object, **environment: str) -> Cost:
    return run(Path(sys.executable).with_name("posemend"), *arguments, **environment)


def judge(*arguments: object) -> None:
    sys.stdout.flush()
    subprocess.run([sys.executable, SHARED / "bench" / "judge.py", *map(str, arguments)], check=True)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def run_parts(description: str | None, *parts: Callable[[Path], None]) -> None:
    """Run the parts that the command line names, or all. Each is given a folder for its files."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="|".join(by_name))
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the results")
    chosen = parser.parse_args()
    if unknown := set(chosen.parts) - set(by_name):
        parser.error(f"there is no part called {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = chosen.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in chosen.parts or by_name:
            print(f"\n== {name}")
            by_name[name](folder)
