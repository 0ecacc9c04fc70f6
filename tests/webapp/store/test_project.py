import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import select, text

from posecore.errors import InputError
from tests.webapp.fixtures import on_sqlite
from tests.webapp.making import WRIST, Api, ClipApi
from webapp.assets import asset_folder
from webapp.store.project import FORMAT, Project
from webapp.store.sqlite import DATABASE
from webapp.store.tables import Base, ClipRow


def test_the_migrations_make_exactly_the_tables(project):
    with project.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, Base.metadata) == []


@on_sqlite
def test_ids_are_given_once_where_the_tables_say_so(project):
    with project.engine.connect() as connection:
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


@pytest.mark.parametrize("crashed", [False, True])
def test_a_newer_project_is_refused_untouched(project, crashed, tmp_path):
    with project.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    if not crashed:
        project.close()
    folder = shutil.copytree(project.folder, tmp_path / "newer")

    def contents():  # every reader rebuilds the log's index
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*") if "-shm" not in path.name}

    before = contents()
    with pytest.raises(InputError, match="newer version"):
        Project(folder, create=True)
    assert contents() == before


def test_writers_in_several_processes_take_turns(project):
    def count_up(_):
        with Project(project.folder) as own:  # it shares no lock with the others, as if it were another process
            for _ in range(10):
                with own.write() as session:
                    session.get_one(ClipRow, 1).last_frame += 1

    with project.read() as earlier, ThreadPoolExecutor(4) as pool:
        last_frame = select(ClipRow.last_frame).filter_by(id=1)
        assert earlier.scalar(last_frame) == 0
        list(pool.map(count_up, range(4)))
        assert earlier.scalar(last_frame) == 0
    with project.read() as later:
        assert later.scalar(last_frame) == 40


@on_sqlite
@pytest.mark.parametrize("name", ["..", "../media", "/tmp", ""])
def test_no_name_in_the_database_leads_out_of_its_folder(project, name):
    for place in project.media, project.upload:
        with pytest.raises(InputError, match="lies outside"):
            place(name)
