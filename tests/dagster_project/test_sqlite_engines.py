import dagster as dg
from sqlalchemy import Engine, event

import dagster_project.build  # noqa: F401


def test_dagsters_storages_use_one_connection_each(tmp_path):
    used = set()

    def note(connection):
        used.add(connection.connection.dbapi_connection)

    with dg.DagsterInstance.local_temp(str(tmp_path)) as instance:
        event.listen(Engine, "engine_connect", note)
        try:
            for _ in range(3):
                instance.get_runs()
                instance.get_asset_keys()
                instance.all_instigator_state()
        finally:
            event.remove(Engine, "engine_connect", note)
    assert len(used) == 3
