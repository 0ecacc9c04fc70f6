"""Saying why some work failed."""

import logging

from posecore.errors import InputError

_log = logging.getLogger(__name__)


def explain(error: BaseException) -> str:
    """One line for the user. A fault of ours also goes to the log in full."""
    from sqlalchemy.exc import OperationalError

    from webapp.store.database import cause

    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OperationalError):
        return f"The database failed: {cause(error)}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "There was not enough memory"
    _log.error("Work failed unexpectedly", exc_info=error)
    return f"{type(error).__name__}: {error}".splitlines()[0]


class Complaint:
    """Logs a lasting trouble once, however often it is met."""

    def __init__(self, about: str) -> None:
        self._about, self._said = about, ""

    def make(self, error: BaseException) -> None:
        if (kind := type(error).__name__) != self._said:
            self._said = kind
            _log.warning("%s. %s", self._about, explain(error))

    def withdraw(self) -> None:
        self._said = ""
