"""Alembic's entry point. The ledger passes in its own connection."""

from alembic import context

from vendorwatch.ledger.schema import PREFIX, VERSION_TABLE, metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    # The database may be shared with Dagster or with another program.
    include_name=lambda name, kind, _: kind != "table" or str(name).startswith(PREFIX),
    render_as_batch=True,
)
with context.begin_transaction():
    context.run_migrations()
