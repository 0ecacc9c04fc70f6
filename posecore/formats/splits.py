"""Train, validation and test sets of whole clips, so that neighbouring frames never straddle them."""

import hashlib
from collections.abc import Mapping, Sequence

from posecore.errors import InputError

SPLITS = ("train", "val", "test")


def split_clips(poses: Mapping[str, int], shares: Sequence[float], seed: int) -> dict[str, str]:
    """Each clip's split, from how many poses it has. A split with a share gets at least one clip."""
    if len(shares) > len(SPLITS) or not all(0 <= share < 1e9 for share in shares) or not (shares and shares[0]):
        raise InputError("a split is two or three shares, for train, val and test, and that of train is over 0")
    wanted = {
        name: sum(poses.values()) * share / sum(shares) for name, share in zip(SPLITS, shares, strict=False) if share
    }
    if len(poses) < len(wanted):
        raise InputError(
            f"clips are never cut, so {len(wanted)} splits need as many clips with poses, not {len(poses)}"
        )
    # A hash gives the same order on every machine and with every version of every library.
    order = sorted(poses, key=lambda clip: hashlib.sha256(f"{seed} {clip!r}".encode(errors="replace")).digest())
    found: dict[str, str] = {}
    for clip in order:
        empty = [name for name in wanted if name not in found.values()]
        choice = max(empty if len(empty) == len(order) - len(found) else wanted, key=wanted.__getitem__)
        found[clip] = choice
        wanted[choice] -= poses[clip]
    return found
