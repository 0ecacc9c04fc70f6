"""A clip's own joint ids, and the counts of poses that an export would take."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_BLOCK = 64


def _marked(digit: int) -> str:
    return f"(length(marks) - length(replace(marks, '{digit}', '')))"


def upgrade() -> None:
    op.add_column("clips", sa.Column("joint_book", sa.JSON(), nullable=True))
    for table in "clips", "summaries":
        for name in "poses", "fixed":
            op.add_column(table, sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    op.execute(f"UPDATE summaries SET poses = {_marked(1)} + {_marked(2)} + reviewed, fixed = {_marked(4)}")
    _discount_frames_without_a_pose()
    own = "FROM summaries JOIN people ON people.id = person_id WHERE clip_id = clips.id AND NOT people.deleted"
    totals = (f"{name} = (SELECT coalesce(sum(summaries.{name}), 0) {own})" for name in ("poses", "fixed"))
    op.execute(f"UPDATE clips SET {', '.join(totals)}")


def _discount_frames_without_a_pose() -> None:
    """A frame's mark does not tell that its labels are all "out of frame", so the blocks that may hold one are read."""
    connection = op.get_bind()
    blocks = sa.text(
        f"""SELECT person_id, block, marks, doubts, joints FROM summaries JOIN people ON people.id = person_id
        JOIN clips ON clips.id = clip_id JOIN skeletons ON skeletons.id = skeleton_id
        WHERE {_marked(2)} > 0 OR {_marked(3)} + {_marked(4)} > summaries.reviewed"""
    ).columns(doubts=sa.JSON, joints=sa.JSON)
    labels = sa.text(
        "SELECT frame, points FROM labels WHERE person_id = :person AND label_set = 'main' "
        "AND frame BETWEEN :first AND :last"
    ).columns(points=sa.JSON)
    lower = sa.text(
        "UPDATE summaries SET poses = poses - :poses, fixed = fixed - :fixed "
        "WHERE person_id = :person AND block = :block"
    )
    for person, block, marks, doubts, joints in connection.execute(blocks).all():
        first, ids = block * _BLOCK, {str(joint_id) for joint_id, _ in joints}
        span = {"person": person, "first": first, "last": first + len(marks) - 1}
        # Doubt is what shows that a machine has placed the other joints of a frame that is partly labelled.
        empty = [
            marks[frame - first]
            for frame, points in connection.execute(labels, span)
            if not doubts[frame - first] and not any(point[2] for joint, point in points.items() if joint in ids)
        ]
        if empty:
            counts = {"poses": empty.count("2"), "fixed": empty.count("4")}
            connection.execute(lower, {"person": person, "block": block} | counts)
