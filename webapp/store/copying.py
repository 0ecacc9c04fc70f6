"""Copying all rows between two databases of one format, of either kind."""

from sqlalchemy import JSON, Connection, MetaData, Table, Text, cast, column, delete, insert, select, table, text

_ROWS_AT_ONCE = 500


def replace_rows(source: Connection, target: Connection) -> None:
    """Make the target's tables hold what the source's do. No id that either has given out is given again."""
    found = MetaData()
    found.reflect(source, only=lambda name, _: name != "alembic_version")
    for each in reversed(found.sorted_tables):
        target.execute(delete(table(each.name)))
    for each in found.sorted_tables:
        _copy(each, source, target)
    used = _last_ids(target)
    for name, last in _last_ids(source).items():
        if last > used.get(name, 0):
            _set_last_id(target, name, last)


def _copy(rows: Table, source: Connection, target: Connection) -> None:
    # JSON goes across as text, which spares parsing it. In key order, a row comes after any of its table that it names.
    columns = [cast(each, Text).label(each.name) if isinstance(each.type, JSON) else each for each in rows.columns]
    untyped = table(rows.name, *(column(each.name) for each in rows.columns))
    reading = select(*columns).order_by(*rows.primary_key).execution_options(yield_per=_ROWS_AT_ONCE)
    for some in source.execute(reading).mappings().partitions():
        target.execute(insert(untyped), [*map(dict, some)])


def _last_ids(connection: Connection) -> dict[str, int]:
    """By table, the highest id that it has given out."""
    if connection.dialect.name == "sqlite":
        return dict(connection.execute(text("SELECT name, seq FROM sqlite_sequence")).all())
    owned = """SELECT owner.relname, coalesce(pg_sequence_last_value(counter.seqrelid), 0)
        FROM pg_sequence counter
        JOIN pg_depend ON objid = counter.seqrelid AND classid = 'pg_class'::regclass AND deptype = 'a'
        JOIN pg_class owner ON owner.oid = refobjid AND owner.relnamespace = to_regnamespace(current_schema())"""
    return dict(connection.execute(text(owned)).all())


def _set_last_id(connection: Connection, name: str, last: int) -> None:
    values = {"name": name, "last": last}
    if connection.dialect.name == "sqlite":
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), values)
    else:
        counter = "SELECT objid FROM pg_depend JOIN pg_sequence ON seqrelid = objid WHERE refobjid = to_regclass(:name)"
        connection.execute(text(f"SELECT setval(objid, :last) FROM ({counter}) counter"), values)
