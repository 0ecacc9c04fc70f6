"""Taking a project back to a backup's rows, while pages and workers are still at work on it."""

from pathlib import Path

from sqlalchemy import delete, func, insert, select, update
from sqlalchemy.orm import InstrumentedAttribute, Session

from webapp.store import summaries
from webapp.store.copying import replace_rows
from webapp.store.postgres import Postgres
from webapp.store.project import Project
from webapp.store.runs import frames_of
from webapp.store.tables import ClipRow, Job, Person, Summary
from webapp.store.team_tables import Assignment, Credential, User


def rewind(project: Project, source: Project, kept: str) -> Path:
    """Put the rows of `source`, which is changed on the way, in place of the project's, in one transaction.

    The rows that go are first kept in `backups/`, under the name `kept`. Returns that file.
    """
    with project.write() as present, source.write() as past:
        copy = project.keep_copy(kept)  # no edit can fall between the two, as this is the only writer
        _keep_accounts(present, past)
        _outdate(present, past)
        replace_rows(past.connection(), present.connection())
        if isinstance(project.store, Postgres):
            project.store.sign(present.connection())
    return copy


def _keep_accounts(present: Session, past: Session) -> None:
    """A restore must not let back in someone who was shut out, or take the login away."""
    if not present.scalar(select(User.id).limit(1)):
        return
    ids = {user.name: user.id for user in present.scalars(select(User))}
    names = {user.id: user.name for user in past.scalars(select(User))}
    assigned = past.execute(select(Assignment.__table__)).mappings().all()
    for kind in Assignment, Credential, User:
        past.execute(delete(kind))
    for kind in User, Credential:
        for row in present.execute(select(kind.__table__)).mappings():
            past.execute(insert(kind).values(**row))
    for row in assigned:
        if user_id := ids.get(names[row["user_id"]]):
            past.execute(insert(Assignment).values({**row, "user_id": user_id}))


def _outdate(present: Session, past: Session) -> None:
    """Pages and workers tell what is new by counters that only rise, so these must pass their present values."""

    def beyond(counter: InstrumentedAttribute[int]) -> int:
        return (present.scalar(select(func.max(counter))) or 0) + 1

    blocks = select(Summary.person_id, Summary.block)
    for person_id, block in set(present.execute(blocks)) - set(past.execute(blocks)):  # they must see these emptied
        if (person := past.get(Person, person_id)) and (
            frames := frames_of(range(block, block + 1), person.clip.frames)
        ):
            summaries.refresh(past, person, frames)
    version = max(beyond(ClipRow.version), past.scalar(select(func.max(ClipRow.version))) or 0)
    past.execute(update(ClipRow).values(version=version))
    past.execute(update(Summary).values(version=version))
    past.execute(update(Person).values(inputs=Person.inputs + beyond(Person.inputs)))
    past.execute(update(Job).values(turn=Job.turn + beyond(Job.turn)))
