import pytest

from vendorwatch.archive.sealing import seal
from vendorwatch.claims.filing import work_due
from vendorwatch.evidence.archive_stores import store_of

pytestmark = pytest.mark.slow

FILED, DRAFT = "acme-uptime-2026-05", "acme-uptime-2026-06"


def seal_now(project):
    deployment = project.open()
    return seal(deployment.ledger, store_of(deployment), deployment.now())


def everything(project):
    return [
        project.statement("2026-05"),
        project.statement("2026-06"),
        project.json("observations", "acme", "api"),
        project.json("claims", "show", FILED),
        [alert["title"] for alert in project.alerts()],
    ]


@pytest.fixture
def history(project):
    """Probes, a quarantined row, a withdrawn import, a correction, a filed claim and a draft."""
    project.set_clock("2026-07-02T00:00:00Z")
    project.config["storage"] = {"archive": "sealed"}
    project.observe("2026-05-10T23:30Z", "." + "x" * 70 + ".", request_id="req-1")
    project.observe("2026-05-11T09:00Z", "x", seconds=-1.0)
    project.import_text("time,status\n2026-06-01T00:00Z,down\n2026-06-01T00:01Z,down\n")
    seal_now(project)
    project.json("imports", "withdraw", 1, "--reason", "the wrong file")
    project.import_text("time,status\n2026-06-01T00:00Z,up\n2026-06-01T00:01Z,up\n")
    project.import_outages(("2026-06-10T08:00Z", "2026-06-10T10:00Z"))
    span = "--from", "2026-06-10T08:00Z", "--to", "2026-06-10T08:10Z"
    project.json("annotate", "acme", "api", *span, "--as", "unknown", "--reason", "our deploy")
    project.json("claims", "prepare")
    project.json("claims", "file", FILED, "--reference", "T-1")
    seal_now(project)
    return everything(project)


@pytest.fixture(params=["sqlite", "postgresql"])
def new_database(request):
    if request.param == "sqlite":
        return "sqlite:///new.db"
    return request.getfixturevalue("postgres").new_database()


def test_a_ledger_is_rebuilt_from_its_archive_and_goes_on(project, history, new_database):
    project.config["storage"]["database"] = new_database
    assert project.json("restore")["observations"] == 77
    assert everything(project) == history
    states = {claim["id"]: claim["state"] for claim in project.json("claims", "prepare")}
    assert states == {FILED: "filed", DRAFT: "held"}
    assert everything(project) == history
    seal_now(project)
    project.observe("2026-05-10T01:00Z", "..")
    project.import_outages(("2026-06-11T08:00Z", "2026-06-11T08:01Z"))
    assert seal_now(project) == 3
    assert project.json("archive", "verify")["problems"] == []
    assert "not empty" in project.refusal("restore")


@pytest.mark.parametrize("damaged", ["observations/*/*/*", "manifests/*1.json"])
def test_a_damaged_archive_restores_nothing(project, history, damaged):
    path = max((project.folder / "sealed").glob(damaged))
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(content + b" ")
    project.config["storage"]["database"] = "sqlite:///new.db"
    assert "the archive's" in project.refusal("restore")
    assert project.json("observations", "acme", "api") == project.json("claims", "list") == []


def test_a_ledger_moves_whole(project, history, new_database):
    assert project.json("move", "--to", new_database)["observations"] == 77
    assert "not empty" in project.refusal("move", "--to", new_database)
    project.config["storage"]["database"] = new_database
    assert everything(project) == history
    assert project.json("claims", "hold", DRAFT)["state"] == "held"


def test_a_notice_is_held_like_a_claim(project, mail):
    project.contract["deadline"]["notice"] = {"business_days_after_incident": 5}
    project.set_clock("2026-06-06T00:00Z")
    project.config["storage"] = {"archive": "sealed"}
    project.import_outages(("2026-06-05T00:00Z", "2026-06-05T00:30Z"))
    project.json("claims", "prepare")
    project.json("claims", "approve", f"{DRAFT}-notice-1")
    seal_now(project)
    project.config["storage"]["database"] = "sqlite:///new.db"
    said = project.call("restore").err
    assert "last sealed at 2026-06-06T00:00:00" in said
    assert f"{DRAFT}-notice-1 is held" in said
    assert work_due(project.open()) == []


def test_an_archive_with_a_gap_of_several_manifests_restores_nothing(project):
    project.config["storage"] = {"archive": "sealed"}
    for day in range(1, 5):
        project.import_outages((f"2026-06-0{day}T00:00Z", f"2026-06-0{day}T00:30Z"))
        seal_now(project)
    for path in (project.folder / "sealed").glob("manifests/*[23].json"):
        path.unlink()
    project.config["storage"]["database"] = "sqlite:///new.db"
    assert "00000002.json is missing" in project.refusal("restore")


def test_a_move_reads_its_address_as_the_config_will(project, history, monkeypatch):
    (project.folder / "elsewhere").mkdir()
    monkeypatch.chdir(project.folder / "elsewhere")
    assert "expected postgresql://" in project.refusal("move", "--to", "postgress://host/name")
    project.json("move", "--to", "sqlite:///new.db")
    project.config["storage"]["database"] = "sqlite:///new.db"
    assert everything(project) == history
