import dagster as dg
from dagster._core.test_utils import create_run_for_test
from sqlalchemy import Engine, event

import dagster_project.build  # noqa: F401
from testbed.programs import wait_for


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


def test_an_open_run_page_hears_of_each_new_event(tmp_path):
    heard = []
    with dg.DagsterInstance.local_temp(str(tmp_path)) as instance:
        run = create_run_for_test(instance)
        cursor = instance.get_records_for_run(run.run_id).cursor
        instance.watch_event_logs(run.run_id, cursor, lambda event, _: heard.append(event.message))
        for message in ("first", "second", "third"):
            instance.report_engine_event(message, run)
            wait_for(lambda message=message: message in heard, f"the {message} event", 10)
