"""A clip's own joint ids, and the counts of poses that an export would take."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def _marked(digit: int) -> str:
    return f"(length(marks) - length(replace(marks, '{digit}', '')))"


def upgrade() -> None:
    op.add_column("clips", sa.Column("joint_book", sa.JSON(), nullable=True))
    for table in "clips", "summaries":
        for name in "poses", "fixed":
            op.add_column(table, sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    # The marks do not tell which labelled frames have every joint out of frame. A block's next change recounts it.
    fixed = f"CASE WHEN reviewed > {_marked(3)} THEN reviewed - {_marked(3)} ELSE 0 END"
    op.execute(f"UPDATE summaries SET poses = {_marked(1)} + {_marked(2)} + reviewed, fixed = {fixed}")
    own = "FROM summaries JOIN people ON people.id = person_id WHERE clip_id = clips.id AND NOT people.deleted"
    totals = (f"{name} = (SELECT coalesce(sum(summaries.{name}), 0) {own})" for name in ("poses", "fixed"))
    op.execute(f"UPDATE clips SET {', '.join(totals)}")
