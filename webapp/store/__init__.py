"""A project's database, and the only code that writes to it."""

from webapp.store import team_tables  # noqa: F401  (so that `Base.metadata` always holds every table)
