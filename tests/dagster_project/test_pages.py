"""What the UI shows between runs, and what stays red."""

import re
import time
from urllib.parse import parse_qs, urlsplit

import dagster as dg
import pytest

from assets import names
from assets.markup import as_it_reads, link, quoted, section
from assets.pages import shown
from dagster_project.build import build_definitions
from vendorwatch.config.loading import LAST_GOOD_VARIABLE
from vendorwatch.util import instants

ID = "acme-uptime-2026-06"
JUNE = ("2026-06-10T08:00Z", "2026-06-10T09:00Z")
CLAIM = "/assets/vendorwatch/acme/uptime/claim?view=events&partitions%5B%5D=2026-06-01"
BREACH, WAITING = "compliance sla_holds", "claim waiting_claims"
ALL_RED = {BREACH, WAITING, "overview open_breaches", "overview waiting_claims"}


class Ui:
    def __init__(self, project, instance):
        self.project, self.instance = project, instance
        self._cursor = None
        self.reload()

    def reload(self):
        self.definitions = build_definitions(self.project.open())

    def tick(self):
        """Returns the runs that the sensor asks for."""
        self.project.save()
        resources = self.definitions.resources
        with dg.build_sensor_context(
            self.instance, self._cursor, definitions=self.definitions, resources=resources
        ) as context:
            tick = self.definitions.resolve_sensor_def("vendorwatch_pages").evaluate_tick(context)
        self._cursor = tick.cursor
        return tick.run_requests

    def run(self, month):
        self.reload()
        job = self.definitions.resolve_job_def(names.STATEMENTS)
        return job.execute_in_process(instance=self.instance, partition_key=month)

    def page(self, address):
        url = urlsplit(address)
        [partition] = parse_qs(url.query).get("partitions[]", [None])
        return shown(self.instance, dg.AssetKey(url.path.split("/")[2:]), partition)

    @property
    def overview(self):
        """As it reads, without the addresses of its links."""
        page = self.page("/assets/vendorwatch/overview")
        return {name: as_it_reads(value) for name, value in page.items()}

    @property
    def red(self):
        keys = list(self.definitions.resolve_asset_graph().asset_check_keys)
        latest = self.instance.event_log_storage.get_latest_asset_check_execution_by_key(keys)
        return {
            f"{key.asset_key.path[-1]} {key.name}"
            for key, each in latest.items()
            if not each.evaluation.passed
        }

    @property
    def events(self):
        return self.instance.event_log_storage.get_maximum_record_id()


@pytest.fixture
def ui(project, instance):
    project.set_clock("2026-07-02T00:00:00Z")
    return Ui(project, instance)


@pytest.fixture
def drafted(project, mail, ui):
    project.import_outages(JUNE)
    project.json("claims", "prepare")
    ui.tick()


def act(project, ui, verb, *arguments, id=ID):
    assert project.call("claims", verb, id, *arguments).code == 0
    ui.tick()


def test_last_months_breach_is_red_until_its_claim_is_settled(project, drafted, ui):
    assert ui.overview["needs a person"] == (
        f"🔴 {ID} waits for approval: 1,200.00 USD, due 2026-08-31 (in 60 days)"
    )
    assert ui.overview["breaches"].startswith("🔴 acme uptime 2026-06: 99.861% against 99.9%")
    assert ui.red == ALL_RED
    ui.run("2026-07-01")
    assert ui.red == ALL_RED
    assert CLAIM in ui.page("/assets/vendorwatch/acme/uptime/claim")["other_claims"]

    act(project, ui, "file")
    assert ui.red == {BREACH, "overview open_breaches"}
    assert ui.overview["claims under way"] == f"🟡 {ID} is filed: 1,200.00 USD"
    act(project, ui, "settle", "--amount", "1100", "--part")
    assert BREACH in ui.red
    sums = "1,200.00 USD, 1,100.00 USD granted, 0.00 USD received"
    assert ui.overview["claims under way"] == f"🟡 {ID} is filed: {sums}"
    act(project, ui, "settle")
    assert ui.red == set()
    assert "breaches" not in ui.overview


@pytest.mark.parametrize("steps", [[["withdraw"]], [["file"], ["settle", "--amount", "0"]]])
def test_a_claim_that_is_dropped_or_denied_is_settled(project, drafted, ui, steps):
    for step in steps:
        act(project, ui, *step)
    assert ui.red == set()


def test_a_filed_claim_with_no_answer_needs_a_person_again(project, drafted, ui):
    act(project, ui, "file")
    project.set_clock("2026-07-20T00:00:00Z")
    ui.tick()
    assert ui.overview["needs a person"] == f"🔴 {ID} has had no answer: 1,200.00 USD"


@pytest.mark.parametrize(
    ("objective", "last_red_day", "why"),
    [
        (True, "2026-07-30", "it is an objective"),
        (False, "2026-09-30", "its claim has missed the deadline"),
    ],
)
def test_a_breach_with_nothing_to_settle_is_red_for_30_days(
    project, ui, objective, last_red_day, why
):
    for key in ("credits", "fee", "deadline") if objective else ():
        del project.contract[key]
    project.import_outages(JUNE)
    project.set_clock(f"{last_red_day}T23:59:00Z")
    ui.run(f"{last_red_day[:7]}-01")
    ui.tick()
    assert ui.red == {BREACH, "overview open_breaches"}
    assert ui.overview["breaches"].endswith(why)
    project.set_clock(instants.iso(instants.wall_clock() + 2 * instants.MINUTE))
    ui.tick()
    assert ui.red == set()


def test_of_two_claims_that_exclude_each_other_only_the_larger_is_red(project, ui):
    larger = project.contract | {"fee": "50000 USD", "excludes": ["uptime"]}
    project.vendor["contracts"]["region"] = larger
    project.import_outages(JUNE)
    project.json("claims", "prepare")
    ui.reload()
    ui.tick()
    assert ui.overview["summary"].endswith("\n1 claim waiting for a person, 1 open breach")
    assert "acme-region-2026-06 must be sent by hand: 5,000.00 USD" in ui.overview["needs a person"]
    assert "gives way to acme-region-2026-06" in ui.page(CLAIM)["status"]


def test_a_claims_page_follows_it_and_keeps_the_letter(either_database, project, mail, drafted, ui):
    assert "1,200.00 USD" in ui.page(CLAIM)["letter"]
    act(project, ui, "hold")
    assert (ui.page(CLAIM)["state"], ui.red) == ("held", ALL_RED)
    project.contract["fee"] = "20000 USD"
    project.json("claims", "prepare")
    act(project, ui, "approve")
    assert (ui.page(CLAIM)["state"], WAITING in ui.red) == ("approved", False)
    assert "2,000.00 USD" in ui.page(CLAIM)["letter"]

    for refusal in ("550 mailbox full", "550 no such user"):  # only the first raises an alert
        mail.faults.append(refusal)
        project.call("claims", "file", ID)
        ui.tick()
        assert refusal[4:] in ui.page(CLAIM)["not_sent_because"]
    assert f"{ID} could not be sent: 2,000.00 USD" in ui.overview["needs a person"]
    assert ui.red == ALL_RED

    act(project, ui, "file")
    [sent], page = mail.messages, ui.page(CLAIM)
    assert (page["state"], "not_sent_because" in page) == ("filed", False)
    assert sent.get_body().get_content().replace("\r\n", "\n").strip() in page["letter"]


def test_a_supplement_and_a_notice_have_their_own_pages(project, mail, ui):
    project.contract["deadline"] = {"months_after_window": 2, "notice": {"days_after_window": 20}}
    project.import_outages(JUNE)
    project.json("claims", "prepare")
    act(project, ui, "file")
    project.import_outages(("2026-06-20T00:00Z", "2026-06-20T09:00Z"))
    project.json("claims", "prepare")
    ui.tick()
    pages = {each["title"].split()[1]: each["link"] for each in project.alerts("claim_ready")}
    assert set(pages) == {ID, f"{ID}-notice-1", f"{ID}-supplement-1"}
    assert {id: ui.page(link)["id"] for id, link in pages.items()} == {id: id for id in pages}
    assert "1,800.00 USD" in ui.page(pages[f"{ID}-supplement-1"])["letter"]


@pytest.mark.parametrize(
    ("terms", "month", "label"),
    [
        ({"window": "quarter"}, "2026-06-01", "2026-Q2"),
        ({"window": "billing_cycle", "cycle_day": 15}, "2026-07-01", "2026-05"),
    ],
)
def test_links_open_a_window_that_is_no_calendar_month(project, ui, terms, month, label):
    project.contract |= terms
    project.import_outages(("2026-06-10T08:00Z", "2026-06-10T12:00Z"))
    ui.run(month)
    [breach], [ready] = project.alerts("breach"), project.alerts("claim_ready")
    assert ui.page(breach["link"])["window"] == f"{label} (UTC)"
    assert ui.page(ready["link"])["id"] == f"acme-uptime-{label}"


def test_a_claim_whose_contract_has_left_the_config_still_shows(project, drafted, ui):
    project.vendor["contracts"] = {}
    ui.reload()
    ui.tick()
    assert f"{ID} has lost its contract" in ui.overview["needs a person"]
    assert "has left the config" in ui.page(CLAIM)["next_step"]


def test_nothing_is_written_while_nothing_changes(project, drafted, ui):
    before = ui.events
    for minute in range(1, 60, 11):
        project.set_clock(f"2026-07-02T00:{minute:02}:00Z")
        ui.tick()
    assert ui.events == before


def test_pages_that_were_pruned_with_their_run_come_back(project, ui):
    project.import_outages(JUNE)
    run = ui.run("2026-07-01")
    ui.tick()
    ui.instance.delete_run(run.run_id)
    assert ui.page(CLAIM) == {}
    ui.reload()
    ui.tick()
    assert "1,200.00 USD" in ui.page(CLAIM)["letter"]


def test_a_report_is_started_at_once_and_for_news_of_money(project, mail, ui):
    assert [len(ui.tick()), len(ui.tick())] == [1, 0]
    project.import_outages(JUNE)
    project.json("claims", "prepare")
    assert [len(ui.tick()), len(ui.tick())] == [1, 0]
    part = ["settle", "--amount", "200", "--part"]
    for verb, *arguments in (["hold"], ["approve"], ["file"], part, ["settle"]):
        assert project.call("claims", verb, ID, *arguments).code == 0
        assert [len(ui.tick()), len(ui.tick())] == [1, 0], verb


def probe(project, ui, api, status, second):
    api.status = status
    project.set_clock(instants.iso(instants.from_iso("2026-07-02T00:00:00Z") + second * 1000))
    project.call("probe", "acme", "api")
    ui.tick()


def test_a_failure_shows_with_its_cause_and_stays_in_the_day(project, api, ui):
    probe(project, ui, api, 200, 0)
    assert ui.overview["no failure today"] == "🟢 acme"
    probe(project, ui, api, 503, 1)
    assert re.fullmatch("🔴 acme api since 00:00:01 UTC: HTTP 503 .*", ui.overview["failing now"])
    assert "overview failing_probes" in ui.red
    probe(project, ui, api, 200, 2)
    assert ui.overview["today"] == "🟡 acme: api failed, 1 s down; ok now"
    assert "overview failing_probes" not in ui.red


def test_a_probe_that_flaps_does_not_swell_the_event_log(project, api, ui):
    events = []
    for second in range(30):
        probe(project, ui, api, (200, 503)[second % 2], second)
        events.append(ui.events)
    assert events[10] < events[22] == events[-1]


def test_a_job_that_has_stalled_shows(project, ui):
    project.set_clock(instants.iso(round(time.time() * 1000)))
    ui.run(instants.iso(instants.wall_clock())[:7] + "-01")
    ui.tick()
    assert "vendorwatch" not in ui.overview
    project.set_clock(instants.iso(instants.wall_clock() + 30 * instants.MINUTE))
    ui.tick()
    assert "acme/uptime/compliance has stalled since" in ui.overview["vendorwatch"]
    key = dg.AssetKey(["vendorwatch", "acme", "uptime", "compliance"])
    policy = ui.definitions.resolve_assets_def(key).get_asset_spec(key).freshness_policy
    assert policy.fail_window.to_timedelta().total_seconds() == 25 * 60


def test_a_broken_config_shows_with_its_line(project, ui, monkeypatch):
    monkeypatch.setenv(LAST_GOOD_VARIABLE, str(project.folder / "last-good.yaml"))
    ui.tick()
    project.config["vendrs"] = {}
    ui.tick()
    assert re.search(
        r"The config is broken.*vendorwatch\.yaml.*\d.*vendrs", ui.overview["vendorwatch"]
    )
    assert ui.red == {"overview own_troubles"}


def test_a_checks_cause_is_plain_text():
    outside = "**a** [b](c) \\d"
    line = f"{link('my_vendor [eu]', '/assets/x?y=1')} **due**: {quoted(outside)}"
    assert as_it_reads(line) == f"my_vendor [eu] due: {outside}"


def test_a_long_section_is_split_so_that_none_of_it_needs_a_click():
    lines = [f"🔴 {number} {quoted('x`' * 200)}" for number in range(40)]
    parts = [each.value for each in section("failing", lines).values()]
    assert max(len(each.encode("utf-16-le")) // 2 for each in parts) < 1000
    assert "\\\n".join(parts).split("\\\n") == lines


def test_an_overview_that_is_slow_to_read_is_spread_over_ticks(project, ui, monkeypatch):
    monkeypatch.setattr("sensors.overview._READING_SECONDS", 0)
    project.config["vendors"] |= {"bolt": {}, "cirrus": {}}
    ui.reload()
    for _ in range(2):
        ui.tick()
        assert ui.overview == {}
    ui.tick()
    assert re.findall(r"(\w+): no probes", ui.overview["today"]) == ["acme", "bolt", "cirrus"]
    events = ui.events
    ui.tick()
    assert ui.events == events
