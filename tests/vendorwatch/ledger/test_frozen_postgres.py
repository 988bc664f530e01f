from contextlib import ExitStack

import pytest
import sqlalchemy as sa

from testbed.failing_postgres import failing_postgres
from vendorwatch.ledger import postgres
from vendorwatch.ledger.database import Ledger

pytestmark = [pytest.mark.slow, pytest.mark.timeout(120)]


@pytest.fixture(scope="module")
def server():
    with failing_postgres() as server:
        yield server


@pytest.fixture
def ledger(server, monkeypatch):
    ledger = Ledger(server.url)
    monkeypatch.setattr(postgres, "_ANSWER_SECONDS", 2)
    monkeypatch.setattr(postgres, "_ASK_EVERY_SECONDS", 0.2)
    yield ledger
    ledger.close()


def test_a_query_gives_up_and_works_again_after_the_thaw(server, ledger):
    with server.frozen(), pytest.raises(sa.exc.OperationalError, match="has not answered"):
        ledger.value(sa.select(1))
    assert ledger.value(sa.select(1)) == 1


def test_a_commit_under_a_lock_gives_up(server, ledger):
    def commit_frozen(freeze):
        with ledger.lock("work"), ledger.transaction() as connection:
            connection.execute(sa.select(1))
            freeze.enter_context(server.frozen())

    with ExitStack() as freeze, pytest.raises(sa.exc.OperationalError, match="has not answered"):
        commit_frozen(freeze)
    with ledger.lock_within("work", 20) as held:
        assert held


def test_a_long_query_on_a_live_server_is_left_to_finish(ledger):
    assert ledger.value(sa.text("SELECT 7 FROM pg_sleep(3)")) == 7


@pytest.mark.usefixtures("ledger")
def test_a_command_says_so_in_one_line(server, project):
    project.config["storage"] = {"database": server.url}
    with server.frozen():
        result = project.call("claims", "list")
    assert result.code
    assert (result.err.count("\n"), "PostgreSQL has not answered" in result.err) == (1, True)
