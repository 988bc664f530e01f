import pytest

from vendorwatch.util.errors import InputError
from vendorwatch.util.text_files import TextFile, decode

ROW = "2026-06-10T08:00Z,2026-06-10T09:00Z,{}\r\n"
WESTERN = ["Größe", "Montréal", "José Núñez", "naïve", "Ærø", "“€ 12”", "São Paulo", "12 °C"]
UNICODE = ["utf-8", "utf-8-sig", *(f"utf-{n}{end}" for n in (16, 32) for end in ("", "-le", "-be"))]
CASES = [
    *((cause, "cp1252") for cause in WESTERN),
    *((cause, "cp1251") for cause in ("Сбой сети", "Недоступна база данных")),
    ("障害が発生しました", "cp932"),
    *((cause, encoding) for cause in ("plain", "Zakłady Łódź ≥") for encoding in UNICODE),
]


@pytest.mark.parametrize("plain_rows", [0, 5000])
@pytest.mark.parametrize(("cause", "encoding"), CASES)
def test_text_is_read_as_it_was_saved(tmp_path, cause, encoding, plain_rows):
    text = "start,end,cause\r\n" + ROW.format("timeout") * plain_rows + ROW.format(cause)
    (path := tmp_path / "outages.csv").write_bytes(text.encode(encoding))
    with TextFile(path, 2**24).open() as file:
        assert file.read()[-60:] == text[-60:]
    assert decode(path.read_bytes(), path) == text


def test_a_stray_control_character_is_text_and_a_picture_is_not():
    assert decode(ROW.format("Störung" * 3).encode() + b"\x1a", "file").count("Störung") == 3
    with pytest.raises(InputError, match="not a text file"):
        decode(b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "file")


def imported(project, content, *options):
    path = project.write("checks.csv", content)
    return project.call("import", path, "--vendor", "acme", "--series", "api", *options)


def checks(cause):
    return f"time,status,cause\n2026-06-10T08:00Z,down,{cause}\n2026-06-10T08:01Z,up,\n"


@pytest.mark.parametrize(
    ("cause", "encoding", "options", "is_told"),
    [
        ("Сбой сети", "cp1251", (), True),
        ("Störung", "cp1252", (), False),
        ("Awaria łącza", "cp1250", ("--encoding", "Windows-1250"), False),
        ("Störung", "utf-8-sig", ("--encoding", "utf-8"), False),
    ],
)
def test_an_import_keeps_the_cause(project, cause, encoding, options, is_told):
    result = imported(project, checks(cause).encode(encoding), *options)
    assert (result.code, "--encoding overrules" in result.err) == (0, is_told)
    assert project.json("observations", "acme", "api")[0]["cause"] == cause


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("utf-8", "not all of it is utf-8"), ("klingon", "--encoding"), ("hex", "--encoding")],
)
def test_a_wrong_encoding_is_refused(project, encoding, message):
    result = imported(project, checks("Störung").encode("cp1252"), "--encoding", encoding)
    assert (result.code, message in result.err) == (2, True), result
