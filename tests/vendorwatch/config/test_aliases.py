"""Small configs that spell out to something huge, each read under a cap on memory."""

import pytest

from testbed.memory import run_capped

pytestmark = pytest.mark.slow


def tenfold(seed, levels, wrap="[{}]"):
    lines = [f"a0: &a0 {seed}"]
    for level in range(1, levels + 1):
        lines.append(f"a{level}: &a{level} " + wrap.format(", ".join([f"*a{level - 1}"] * 10)))
    return "\n".join(lines)


def shared(anchor, first, count):
    return (
        "{"
        + ", ".join([f"n: &{anchor} {first}", *(f"n{n}: *{anchor}" for n in range(count))])
        + "}"
    )


UNKNOWN_KEYS = "{" + ", ".join(f"k{n}: 1" for n in range(20)) + "}"
TOO_LONG, TOO_MANY = "spell out to over 8 MB", "too many values"
BOMBS = {
    "a string with a variable": (tenfold('"' + "x" * 4500 + '${SHORT}"', 6), TOO_LONG),
    "a long variable": (tenfold('"' + "${LONG}" * 500 + '"', 1), TOO_LONG),
    "an empty variable": (tenfold('"' + "${EMPTY}" * 500 + '"', 6), TOO_LONG),
    "an escaped variable": (tenfold('"' + "x" * 4500 + '$${SHORT}"', 6), TOO_LONG),
    "curly quotes": (tenfold("\u201c" + "x" * 4500 + "\u201d", 6), TOO_LONG),
    "a long key": (tenfold("{" + "k" * 1000 + ": 1}", 6), TOO_LONG),
    "lists": (tenfold("[]", 9), TOO_MANY),
    "merges": (tenfold("{k: 1}", 9, "{{<<: [{}]}}"), TOO_MANY),
    "itself": ("a: &a [*a, *a]", TOO_MANY),
    "mistakes": (
        "vendors: " + shared("v", "{contracts: " + shared("c", UNKNOWN_KEYS, 90) + "}", 90),
        "k0",
    ),
}


@pytest.mark.parametrize(("text", "cause"), BOMBS.values(), ids=BOMBS)
def test_it_is_refused_in_one_line(project, monkeypatch, text, cause):
    for name, value in {"SHORT": "y", "LONG": "y" * 100_000, "EMPTY": ""}.items():
        monkeypatch.setenv(name, value)
    project.path.write_text(f"version: 1\n{text}\n")
    done = run_capped("sla")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr[-2000:]
    assert cause in done.stderr
    assert "vendorwatch.yaml, line " in done.stderr
