"""Small files that describe something huge, each read by a process with a cap on its memory."""

import io
import json
import zipfile

import pytest
from openpyxl import Workbook

from testbed.memory import run_capped
from vendorwatch.archive.format import manifest_key

pytestmark = pytest.mark.slow

DEEP = 100_000
LISTS, OBJECTS = "[" * DEEP + "]" * DEEP, '{"a":' * DEEP + "1" + "}" * DEEP
ROW = '{"time": "2026-06-13T08:00Z", "status": "up"}'
IMPORT = "import", "--vendor", "acme", "--series", "api"


def capped(project, content, *command):
    project.save()
    return run_capped(*command, project.write("file", content))


def refusal(project, content, *command):
    done = capped(project, content, *command)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr[-2000:]
    return done.stderr


def workbook_with(stray):
    book, saved = Workbook(), io.BytesIO()
    book.active.append(["start", "end"])
    book.active.append(["2026-06-13T08:00Z", "2026-06-13T09:00Z"])
    book.active[stray] = "total"
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(LISTS, id="lists"),
        pytest.param(OBJECTS, id="objects"),
        pytest.param("[" * DEEP, id="never closed"),
        pytest.param(f"{ROW}\n{ROW}\n{OBJECTS}\n", id="in a line"),
        pytest.param(f"[{f'{ROW},' * 9000}{LISTS}]", id="after many records"),
        pytest.param(f'{{"resultType": "matrix", "result": {LISTS}}}', id="a monitor's own"),
    ],
)
def test_deep_json_is_refused(project, text):
    assert "nested too deeply" in refusal(project, text, *IMPORT)


def test_a_deep_status_feed_is_refused(project):
    assert "nested too deeply" in refusal(project, OBJECTS, "status", "import", "--vendor", "acme")


def test_brackets_in_a_string_are_no_nesting(project):
    record = json.loads(ROW) | {"cause": '\\"[{' * 5000}
    assert project.import_text(json.dumps([record]), "--every=1m")["rows"] == 1


def test_a_long_key_above_many_values_is_refused(project):
    text = json.dumps({"k" * 100_000: [0] * 100_000})
    assert "a key is longer" in refusal(project, text, *IMPORT)


@pytest.mark.parametrize("stray", ["Z1048576", "XFD1048576"])
def test_a_workbook_with_a_far_cell_is_refused(project, stray):
    message = refusal(project, workbook_with(stray), *IMPORT)
    assert "sheet Sheet: spans more cells" in message and "delete any stray cell" in message


def test_a_workbook_with_a_nearer_cell_is_read(project):
    done = capped(project, workbook_with("Z5000"), *IMPORT, "--json")
    assert json.loads(done.stdout)["totals"]["seconds_down"] == 3600


def test_a_workbook_that_unpacks_to_far_more_is_refused(project):
    saved = io.BytesIO(workbook_with("A3"))
    with zipfile.ZipFile(saved, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 60_000_000)
    assert "unpacks to more than" in refusal(project, saved.getvalue(), *IMPORT)


def test_a_deep_manifest_restores_nothing(project):
    project.config["storage"] = {"archive": "sealed"}
    manifest = project.folder / "sealed" / manifest_key(1)
    manifest.parent.mkdir(parents=True)
    manifest.write_text(LISTS)
    assert "is not a manifest" in project.refusal("restore")
