"""`rvjdk review`. benchmarks/mainline.py runs it with real builds of a real tree."""

import json
import os
import re
from pathlib import Path

import pytest

import gittrees
from assembler import assemble
from checks import ONE_LAYOUT, assert_refused, rvjdk
from gittrees import GENERATOR
from released import lost_from_released_review
from rvjdk import cli
from rvjdk.base import cache
from rvjdk.base.errors import BadInput
from rvjdk.jvm.stubmap import StubCode
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.report import disclosure, model
from rvjdk.review import code_diff, java_counts, sides
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.context import Context
from rvjdk.suites.stubs.large import pace

POLY, MD5 = "poly1305_processBlocks", "md5_implCompress"
CBC = "cipherBlockChaining_encryptAESCrypt"


@pytest.fixture
def source(tmp_path):
    return gittrees.create(tmp_path / "my jdk")


@pytest.fixture
def code(tmp_path):
    return lambda text: assemble(f".option norvc\n{text}\nret".replace("; ", "\n"), tmp_path)


def test_a_diff_shows_the_edit_without_what_it_moved(code):
    old = "auipc t1, 5; addi t1, t1, 4; beqz a1, 1f; 2: addi a1, a1, -1; bnez a1, 2b; 1:"
    new = "auipc t1, 7; addi t1, t1, 8; beqz a1, 1f; 2: addi a1, a1, -1; xor a0, a0, a1; bnez a1, 2b; 1:"
    rows = code_diff.diff_rows(*(StubCode("stub", 0, code(text)) for text in (old, new)))
    assert [row.text for row in rows if row.text[0] in "+-"] == ["+  xor a0,a0,a1"]


def reviewed(out):
    return json.loads((out / "review.json").read_text())


def test_an_edit_that_changes_nothing_says_so_and_hides_from_git(source):
    gittrees.write(source, {GENERATOR: "// Why.\n" + gittrees.FILES[GENERATOR]})
    finished = rvjdk("review", "--source", ".", "--base", "HEAD", cwd=source)
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.splitlines()[-1] == f"NO CHANGE: Only comments and white space differ, in {GENERATOR}."
    data = reviewed(source / "rvjdk-out")
    assert [data[key] for key in ("format", "changed", "broke", "fixed", "already_broken")] == [1, [], [], [], []]
    assert gittrees.git(source, "status", "--porcelain") == f"M {GENERATOR}"


def test_bad_input_is_named_and_leaves_nothing(source, tmp_path):
    (tmp_path / "plain").mkdir()
    for arguments, words in [
        (["--source", source, "--base", "no-such-branch"], "--base 'no-such-branch' is no commit of"),
        (["--source", source, "--base=--all"], "is no commit of"),
        (["--source", source, "--base", "HEAD^{tree}"], "is no commit of"),
        (["--source", tmp_path / "plain", "--base", "HEAD"], "is not the top of a git tree"),
        (["--source", source, "--jdk", "26"], "give either --source DIR and --base REV"),
    ]:
        assert_refused(rvjdk("review", *arguments, "--out", tmp_path / "out"), words)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("trouble", "status", "words"),
    [(BadInput("a.cpp:3: error"), 2, "does not build: a.cpp:3: error"), (KeyboardInterrupt(), 130, "interrupted")],
)
def test_a_review_that_does_not_end_keeps_the_last(source, tmp_path, monkeypatch, capfd, trouble, status, words):
    def build(request, source):
        raise trouble

    command = ["review", "--source", str(source), "--base", "HEAD", "--out", str(tmp_path / "out")]
    assert cli.main(command) == 0
    gittrees.write(source, {GENERATOR: "broken"})
    monkeypatch.setattr(sides, "build", build)
    before = {file: content for file, (content, _) in gittrees.snapshot(tmp_path).items()}
    assert cli.main(command) == status
    assert words in capfd.readouterr().err
    assert {file: content for file, (content, _) in gittrees.snapshot(tmp_path).items()} == before


@pytest.mark.slow
def test_the_series_fixes_poly1305_and_the_page_does_not_say_how_it_was_wrong(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(pace, "MOST_BYTES", 2 << 20)
    arguments = ["--stub", f"{POLY},{MD5}", "--suite", "stubs,timing", "--out", str(tmp_path)]
    status = cli.main(["review", "--base-jdk", "26", "--jdk", "patched", *arguments])
    output, log = capfd.readouterr()
    assert status == 0, output + log
    assert re.findall(r"(?m)^\[(\d)/6\] \w", log) == list("123456")
    data, page = reviewed(tmp_path), (tmp_path / "review.md").read_text()
    assert [data[key] for key in ("changed", "broke", "fixed", "already_broken")] == [[POLY], [], [POLY], []]
    assert lost_from_released_review(data) == []
    assert data["routines"][POLY]["timing"] == ["withheld", "no leak"]
    coverage = " ".join(data["routines"][POLY]["coverage"])
    assert re.fullmatch(r"(\d+) of \1 in 4 variants (\d+) of \2 in 2 variants", coverage)
    assert re.search(
        r"2 variants tested on .* \| (\d+) of \1 instructions \| withheld → no leak \| instructions: ", page
    )
    assert {call["limited_by"] for call in data["routines"][POLY]["huge_calls"]} == {"the cap of 1 GiB"}
    before, after = data["routines"][POLY]["counts"][0]["executed"]
    assert 64 * 20 < before != after < 64 * 100
    cycles = {one["core"]: one["cycles"] for one in data["routines"][POLY]["cycles"]}
    assert list(cycles) == ["x60", "p670"]
    assert all(64 * 15 < figure < 64 * 40 for figure in cycles["p670"])
    assert "| p670 | {:,} → {:,}, for 1,024 bytes".format(*cycles["p670"]) in page
    assert [folder for folder in (tmp_path, cache.root()) if str(folder) in page] == []
    # Neither JDK has the stub where misaligned access is slow.
    assert "Neither JDK generates a changed stub for the u74." in page
    assert ("0xFF" in page, disclosure.WHY in page, "```diff" in page, "libjvm.so" in page) == (False, True, True, True)

    with_upstream = ["--stub", POLY, "--suite", "stubs,jtreg", "--out", tmp_path]
    backwards = rvjdk("review", "--base-jdk", "patched", "--jdk", "26", *with_upstream)
    assert (backwards.returncode, reviewed(tmp_path)["broke"]) == (1, [POLY])
    # The fault that came back is a released one, so neither the page nor the log gives it away.
    assert "0xFF" not in (tmp_path / "review.md").read_text()
    assert not re.search(r"0xFF|cases/|\d (known|fail)", backwards.stdout + backwards.stderr)
    suites = [{one.suite for one in model.load(folder).results} for folder in sorted(tmp_path.glob("reviews/2/*/"))]
    assert suites == [{"stubs"}, {"stubs", "jtreg"}]
    assert len(reviewed(tmp_path)["routines"][POLY]["cycles"]) == 2
    assert Path(tmp_path, "reviews/1/review.md").read_text() == page


@pytest.mark.slow
def test_a_new_stub_is_counted_beside_java_and_nothing_is_counted_twice(tmp_path, monkeypatch):
    base, head = (Context.start(TargetSpec(jdk=jdk, qemu="strict"), tmp_path / jdk) for jdk in ("26", "patched"))
    cpus = Catalog().select(["rv64gc", "max"], [])
    found = java_counts.compare_with_java(base, head, CBC, cpus)
    alone = len(code_diff.executed(head, found.profile, [CBC])[CBC])
    assert alone < found.with_stub < alone + 1000 < found.java / 2
    assert java_counts.compare_with_java(head, head, CBC, cpus) is None
    monkeypatch.delattr(java_counts.instruction_counter, "measure")
    monkeypatch.delattr(code_diff.execution, "execute")
    assert java_counts.compare_with_java(base, head, CBC, cpus) == found
    assert len(code_diff.executed(head, found.profile, [CBC])[CBC]) == alone


def test_a_check_in_actions_annotates_its_fault_and_ends_with_its_headline(tmp_path, plant):
    arguments = [*plant(**{MD5: "wrong"}), ONE_LAYOUT, "--cpu", "rv64gc", "--suite", "stubs", "--out", tmp_path]
    finished = rvjdk("check", *arguments, env=os.environ | {"GITHUB_ACTIONS": "true"})
    (command,) = re.findall(r"(?m)^::.*", finished.stdout)
    assert command.startswith(f"::error title=rvjdk%3A {MD5}%3A wrong")
    assert (finished.returncode, finished.stdout.splitlines()[-1][:7]) == (1, "FAILED:")
