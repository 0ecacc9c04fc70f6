"""Project-wide settings, what lets a job outlive its worker, and edits that are made in parts."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "settings",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_settings")),
    )
    op.add_column("jobs", sa.Column("turn", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("crashes", sa.Integer(), nullable=False, server_default="0"))
    op.drop_index("ix_jobs_status", "jobs")
    op.create_index("ix_jobs_status", "jobs", ["status", "kind"])
    op.add_column("edits", sa.Column("part_of", sa.String(), nullable=True))
    op.create_index("ix_edits_part_of", "edits", ["part_of"])
    op.create_index("ix_clips_edited_at", "clips", ["edited_at"])
