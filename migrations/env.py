"""Runs migrations on the connection that `webapp.store.project` hands over, inside its transaction."""

from alembic import context

from webapp.store.tables import Base

context.configure(connection=context.config.attributes["connection"], target_metadata=Base.metadata)
context.run_migrations()
