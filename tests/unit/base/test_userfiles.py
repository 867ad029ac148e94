"""Encodings, limits and validation of the files that users give."""

import json
import math
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import msgspec
import pytest

from rvjdk.base import userfiles
from rvjdk.base.errors import BadInput
from rvjdk.bench import scores


@dataclass
class Row:
    seed: int
    path: str = ""


@dataclass
class Sheet:
    rows: list[Row]


def read_sheet(path):
    return userfiles.read_json(path, Sheet, "sheet", newest_format=1)


class Entry(msgspec.Struct):
    name: str
    call_count: int = 0
    words: list[str] = []
    match: re.Pattern[str] = re.compile("")


def read_toml(path):
    return userfiles.read_toml(path, Entry)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "cp1252")],
)
def test_text_opens_as_any_editor_saves_it(tmp_path, caplog, mark, encoding, newline):
    for text in ("é\n", 'a = "Müller"\n', "# 5 €, “x”\nb\n", '<?xml encoding="koi8-r"?>é\n', "plain\n"):
        (tmp_path / "file").write_bytes((mark + text.replace("\n", newline)).encode(encoding))
        assert userfiles.read_text(tmp_path / "file") == text
    (tmp_path / "file").write_bytes(b"")
    assert (userfiles.read_text(tmp_path / "file"), caplog.text) == ("", "")


@pytest.mark.parametrize("read", [read_toml, read_sheet])
def test_a_huge_or_endless_file_is_refused(tmp_path, monkeypatch, read):
    with (tmp_path / "huge").open("wb") as stream:
        stream.truncate(3_000_000_000)
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        for path in (tmp_path / "huge", Path("/dev/zero"), Path(f"/dev/fd/{endless.stdout.fileno()}")):
            with pytest.raises(BadInput, match="is too large: the limit is"):
                read(path)
    os.mkfifo(tmp_path / "silent")
    monkeypatch.setattr(userfiles, "MAX_PIPE_SECONDS", 0.1)
    with pytest.raises(BadInput, match="did not end within"):
        read(tmp_path / "silent")


def test_a_pipe_and_a_file_of_no_stated_size_are_read():
    with subprocess.Popen(["sh", "-c", "echo a; sleep 0.3; echo b"], stdout=subprocess.PIPE) as writer:
        assert userfiles.read_text(Path(f"/dev/fd/{writer.stdout.fileno()}")) == "a\nb\n"
    assert "processor" in userfiles.read_text(Path("/proc/cpuinfo"))


EXTREMES = {
    "toml lists": (read_toml, "a = " + "[" * 100_000, "nested"),
    "toml lists that parse": (read_toml, "a = " + "[" * 70 + "]" * 70, "nested"),
    "toml tables": (read_toml, "a = " + "{a=" * 5000 + "1" + "}" * 5000, "nested"),
    "toml key": (read_toml, "a." * 200_000 + "a = 1", "nested"),
    "toml header": (read_toml, "[" + '"a" . ' * 200_000 + "a]", "nested"),
    "toml number": (read_toml, "a = " + "9" * 5000, "digits"),
    "toml hex number": (read_toml, "format = 0x" + "f" * 5000, "digits"),
    "json lists": (read_sheet, "[" * 100_000, "nested"),
    "json lists that parse": (read_sheet, '{"rows": [], "x": ' + "[" * 70 + "]" * 70 + "}", "nested"),
    "json number": (read_sheet, "9" * 5000, "digits"),
}


@pytest.mark.parametrize(("read", "text", "words"), EXTREMES.values(), ids=EXTREMES)
def test_deep_nesting_and_long_numbers_get_one_short_line(tmp_path, read, text, words):
    (tmp_path / "file").write_text(text)
    with pytest.raises(BadInput, match=rf"^[^\n]{{,200}}{words}[^\n]{{,40}}$"):
        read(tmp_path / "file")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_opens_after_an_editor_and_with_odd_paths(tmp_path, encoding):
    text = json.dumps({"format": 1, "rows": [{"seed": 1, "path": "/é\udcff", "later": math.nan}]}, indent=1)
    (tmp_path / "file").write_text(text, encoding, newline="\r\n")
    assert read_sheet(tmp_path / "file") == Sheet([Row(1, "/é\udcff")])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"rows": [{}]}', "is not a valid sheet: it lacks `seed` at `$.rows[0]`"),
        ('{"rows": [{"seed": true}]}', "expected `int`, got `bool` at `$.rows[0].seed`"),
        ('{"format": 2}', "has format 2, and this rvjdk reads sheets of format 1"),
        ('{"format": true, "rows": []}', "its format"),
        ('{"rows": [', "cut short"),
        ("", "cut short"),
        ("[]", "expected `object`"),
    ],
)
def test_invalid_json_is_refused_with_the_place(tmp_path, text, words):
    (tmp_path / "file").write_text(text)
    with pytest.raises(BadInput) as refusal:
        read_sheet(tmp_path / "file")
    assert words in str(refusal.value)


def test_broken_toml_shows_a_character_that_looks_like_another(tmp_path):
    (tmp_path / "file").write_text("# one\na =\u00a01\n", "utf-8")
    with pytest.raises(BadInput, match=r"file:2: broken TOML: Invalid value in 'a =\\xa01'"):
        read_toml(tmp_path / "file")


def test_toml_keys_may_be_spelled_loosely_and_one_string_is_a_list(tmp_path):
    (tmp_path / "file").write_text('Format = 1\nName = " a "\ncall-count = 3\nwords = " x "\nmatch = "a+"\n')
    assert read_toml(tmp_path / "file").content == Entry(" a ", 3, ["x"], re.compile("a+"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Call-Count = true", ":3: 'call_count': expected `int`, got `bool`"),
        ('words = ["x", 1]', ":3: 'words[1]': expected `str`, got `int`"),
        ("wrods = []", ":3: unknown key 'wrods': did you mean words?"),
        ('match = "("', ":3: 'match': '(' is not a regular expression: missing )"),
        ("match = 3", ":3: 'match': 3 is not a regular expression"),
        ('NAME = "b"', "'NAME' is given twice"),
        ('format = "1"', ":3: 'format' must be a number without quotes"),
        ("format = 2\nnewer = 1", ":3: 'format' is 2"),
    ],
)
def test_invalid_toml_is_refused_with_the_line_the_key_and_the_cause(tmp_path, line, message):
    (tmp_path / "file").write_text(f'# one\nname = "a"\n{line}\n')
    with pytest.raises(BadInput, match=f"^{re.escape(str(tmp_path))}/file.*{re.escape(message)}"):
        read_toml(tmp_path / "file")


def test_a_missing_key_is_named(tmp_path):
    (tmp_path / "file").write_text("format = 1\n")
    with pytest.raises(BadInput, match="file:1: it lacks `name`"):
        read_toml(tmp_path / "file")


def test_jmh_writes_nan_as_text(tmp_path):
    metric = {"score": 2, "scoreError": "NaN", "scoreUnit": "ns/op"}
    entry = {"params": {"stub": "md5", "bytes": "1024", "intrinsic": "on"}, "primaryMetric": metric}
    (tmp_path / "jmh.json").write_text(json.dumps([entry]))
    [score] = scores.from_jmh(tmp_path)
    assert (score.name, score.value, math.isnan(score.error)) == ("md5, 1,024 bytes", 2, True)
