"""Closed or full streams, odd encodings, no home, and an early Ctrl-C: no traceback, and never status 1."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from checks import RVJDK, rvjdk


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.fixture
def full():
    with Path("/dev/full").open("w") as stream:
        yield stream


def after(code, *arguments, **options):
    """Runs rvjdk in a Python that has first run `code`."""
    program = f"import sys\n{code}\nfrom rvjdk.cli import main\nsys.exit(main())"
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, **options)


def on_import(module, statement):
    return (
        f"import os\ndef act():\n {statement}\n"
        f"sys.addaudithook(lambda event, about: event == 'import' and about[0] == {module!r} and act())"
    )


def test_a_check_writes_its_report_though_nothing_can_be_printed(tmp_path, closed_pipe, full):
    check = [
        "check",
        "--fresh",
        "--cpu",
        "rv64gc",
        "--suite",
        "stubs",
        "--stub",
        "md5_implCompress",
        "-j",
        "1",
        "--out",
        tmp_path,
    ]
    assert subprocess.run([*RVJDK, *check], stdout=full, stderr=closed_pipe).returncode == 0
    assert {result["verdict"] for result in json.loads((tmp_path / "report.json").read_text())["results"]} == {"pass"}
    lost = subprocess.run([*RVJDK, "report", tmp_path], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (lost.returncode, lost.stderr) == (3, "rvjdk: cannot write to standard output: No space left on device\n")
    unread = subprocess.run([*RVJDK, "report", tmp_path], stdout=closed_pipe, stderr=subprocess.PIPE)
    assert (unread.returncode, unread.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("argument", "redirection", "status"),
    [("--help", ">&-", 3), ("--help", ">/dev/full 2>&1", 3), ("typo", "2>/dev/full", 2), ("typo", "<&- >&- 2>&-", 2)],
)
def test_lost_streams_keep_the_status_true(argument, redirection, status):
    assert subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *RVJDK, argument]).returncode == status


@pytest.mark.parametrize(("encoding", "shown"), [("ascii", rb"caf\xe9 \u2192"), ("latin-1", b"caf\xe9 \\u2192")])
def test_a_character_that_the_output_lacks_is_escaped(tmp_path, encoding, shown):
    (tmp_path / "mine.toml").write_text('[profile.mine]\nisa = "rv64gc"\ndescription = "café →"\n', "utf-8")
    command = [*RVJDK, "profiles", "--matrix", tmp_path / "mine.toml"]
    finished = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": encoding})
    assert (finished.returncode, finished.stderr) == (0, b"")
    assert shown in finished.stdout


def test_no_home_gets_one_line():
    env = {name: value for name, value in os.environ.items() if name not in ("HOME", "XDG_CACHE_HOME", "RVJDK_CACHE")}
    finished = after("import pwd; pwd.getpwuid = {}.__getitem__", "java", "--", "-version", env=env)
    assert (finished.returncode, finished.stderr.count("\n")) == (2, 1)
    assert "set HOME or RVJDK_CACHE" in finished.stderr
    finished = rvjdk("java", "--jdk", "~no-such-user/jdk", "--", "-version")
    assert (finished.returncode, finished.stderr.count("\n")) == (2, 1)


@pytest.mark.parametrize("module", ["argparse", "rich"])
def test_ctrl_c_during_the_imports_gets_one_line(module):
    # A shell's background job starts with Ctrl-C ignored.
    listening = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    finished = after(listening + on_import(module, "os.kill(os.getpid(), 2)"), "profiles")
    assert (finished.returncode, finished.stderr) == (130, "rvjdk: interrupted\n")


def test_a_bug_shows_its_traceback():
    finished = after(on_import("rich", "1 / 0"), "profiles")
    assert finished.returncode == 3
    assert "Traceback" in finished.stderr
    assert "ZeroDivisionError" in finished.stderr
