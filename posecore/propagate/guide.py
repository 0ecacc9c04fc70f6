"""A tracker's poses as a second opinion."""

from posecore.poses import ABSENT, Poses, Track
from posecore.propagate.plan import Sources

GUIDED_REACH = 30
"""With a guide at hand, a joint is followed for this many frames from its point; the guide has the rest."""


def consult_guide(filled: Poses, sources: Sources, keys: Track, guide: Track) -> None:
    """Give the joints that are still missing the guide's values, in place."""
    rows = guide[sources.frame[:, 0]]
    missing = (filled.state == ABSENT) & ~sources.gone
    filled.xy[missing], filled.state[missing], filled.score[missing] = (
        rows.xy[missing],
        rows.state[missing],
        rows.score[missing],
    )
