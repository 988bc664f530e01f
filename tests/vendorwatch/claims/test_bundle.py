import shutil

import pytest

from vendorwatch.claims.bundle import SUMS, Bundle, sums_of
from vendorwatch.claims.filing import bundle_of
from vendorwatch.claims.store import claims_and_notices
from vendorwatch.claims.verification import read_bundle, verify
from vendorwatch.sla.spans import Spans
from vendorwatch.util.instants import MINUTE, from_iso, iso

ID = "acme-uptime-2026-06"


@pytest.fixture
def exported(project):
    project.set_clock("2026-07-02T00:00:00Z")
    project.contract |= {"timezone": "Asia/Tokyo", "min_outage": "2m", "evidence": ["api", "log"]}
    project.contract["exclusions"] = [{"start": "2026-06-10T23:40Z", "end": "2026-06-10T23:45Z"}]
    pattern = "..." + "x" * 40 + "?" + "x" * 30 + "..."
    project.observe("2026-06-10T23:30Z", pattern, request_id="req-7", corroborated=False)
    project.observe("2026-05-31T14:58Z", ".xx.", measurements='{"dns_ms":1.5}')
    project.import_outages(("2026-06-20T00:00Z", "2026-06-20T00:10Z"), series="log")
    span = "--from", "2026-06-20T00:00Z", "--to", "2026-06-20T00:05Z"
    project.json("annotate", "acme", "log", *span, "--as", "unknown", "--reason", "our deploy")
    project.json("claims", "prepare")
    project.json("claims", "export", ID, "bundle")
    return project.folder / "bundle"


def test_a_bundle_verifies_with_no_ledger_and_no_config(either_database, project, exported):
    letter = " ".join((exported / "letter.txt").read_text().split())
    for said in ("4,260 s (71.0 minutes)", "req-7", "uncorroborated", "our deploy", "4711-0815"):
        assert said in letter
    project.config = None
    project.path.unlink()
    shutil.rmtree(project.folder / ".vendorwatch")
    assert project.json("claims", "verify", exported) == {"verified": True, "problems": []}


def test_one_changed_byte_in_any_file_fails(project, exported):
    paths = [path for path in exported.rglob("*") if path.is_file()]
    assert len(paths) >= 9
    for path in paths:
        content = path.read_bytes()
        for at in (0, len(content) // 2, len(content) - 1):
            path.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
            assert project.json("claims", "verify", exported, code=1)["problems"]
        path.unlink()
        assert project.json("claims", "verify", exported, code=1)["problems"]
        path.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("evidence/api/observations.jsonl", b'"outcome":"ok"', b'"outcome":"failed"'),
        ("evidence/api/observations.jsonl", b"req-7", b"req-8"),
        ("statement.json", b"1200.00", b"3000.00"),
        ("terms.json", b"12,000.00", b"92,000.00"),
        ("letter.txt", b"1,200.00", b"3,000.00"),
        ("outages.csv", b"300.0", b"900.0"),
        ("bundle.json", b"{", b"["),
        pytest.param("bundle.json", b"{", b"[" * 100_000, id="nested deeply"),
    ],
)
def test_a_forgery_with_fresh_hashes_fails_too(exported, name, old, new):
    files = dict(read_bundle(exported).files)
    del files[SUMS]
    assert old in files[name]
    files[name] = files[name].replace(old, new)
    assert verify(Bundle(files | {SUMS: sums_of(files)}))


def test_export_overwrites_nothing(project, exported):
    assert "not empty" in project.refusal("claims", "export", ID, exported)


@pytest.mark.slow
def test_the_work_on_a_notice_grows_no_faster_than_its_outages(project, monkeypatch):
    """It counts the intervals that sets of time are built from, which no load can change."""
    project.contract["deadline"] = {"notice": {"days_after_incident": 40}, "days_after_window": 60}
    project.set_clock("2026-07-01T01:00Z")
    starts = [from_iso("2026-06-01T00:00Z") + n * 5 * MINUTE for n in range(1000)]
    project.import_outages(*((iso(each), iso(each + MINUTE)) for each in starts), series="many")
    project.contract["evidence"] = ["many"]
    project.json("claims", "prepare")
    deployment = project.open()
    [notice] = claims_and_notices(deployment.ledger, kind="notice")
    sizes, build = [], Spans.__init__

    def counted(spans, intervals=()):
        build(spans, intervals)
        sizes.append(len(spans))

    monkeypatch.setattr(Spans, "__init__", counted)
    assert "940 " in bundle_of(deployment, notice).letter
    assert sum(sizes) < 100 * len(starts)
