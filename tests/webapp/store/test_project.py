import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from posecore.errors import InputError
from tests.webapp.making import WRIST, Api, ClipApi
from webapp.assets import asset_folder
from webapp.store.project import FORMAT, Project
from webapp.store.sqlite import DATABASE
from webapp.store.tables import Base


def test_the_migrations_make_exactly_the_tables(project):
    with project.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, Base.metadata) == []
        made = dict(connection.exec_driver_sql("SELECT name, sql FROM sqlite_master WHERE type = 'table'").all())
    for name, table in Base.metadata.tables.items():  # which Alembic does not compare
        assert ("AUTOINCREMENT" in made[name]) == table.dialect_options["sqlite"]["autoincrement"], name


def test_the_format_is_the_newest_migration():
    assert ScriptDirectory(str(asset_folder("migrations"))).get_current_head() == FORMAT


def test_a_moved_project_keeps_its_labels_and_pictures(project, clip, tmp_path):
    clip.label(3, {WRIST: (5.25, 6.5)})
    project.close()
    with Project(shutil.move(project.folder, tmp_path / "é 100% #1?")) as moved:
        again = ClipApi(Api(moved), clip.id)
        assert again.shown().xy[3, WRIST].tolist() == [5.25, 6.5]
        assert again.api.client.get(f"/api{again.path}/frames/3.jpg").status_code == 200


def test_a_folder_that_is_no_project_is_left_alone(tmp_path):
    with pytest.raises(InputError, match="not a Posemend project"):
        Project(tmp_path)
    assert not any(tmp_path.iterdir())


def test_a_damaged_database_is_named_and_left_alone(tmp_path):
    (tmp_path / DATABASE).write_text("not a database" * 100)
    with pytest.raises(InputError, match=f"{DATABASE}: it cannot be opened"):
        Project(tmp_path, create=True)
    assert (tmp_path / DATABASE).read_text() == "not a database" * 100


def test_a_newer_project_is_refused(project):
    with closing(sqlite3.connect(project.database)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer version"):
        Project(project.folder)
