"""`rvjdk bisect`. benchmarks/mainline.py runs it with real builds of a real tree."""

import pytest

import gittrees
from checks import assert_refused, rvjdk
from gittrees import GENERATOR
from rvjdk import cli
from rvjdk.base.errors import HarnessError
from rvjdk.tools import jdk
from rvjdk.tools.build import CompileError

# JDK 21 has no Poly1305 stub, and JDK 26 has a wrong one.
CHECK = ["--", "--strict", "--suite", "stubs", "--cpu", "rv64gc", "--stub", "poly1305_processBlocks"]


@pytest.fixture
def bisected(tmp_path, monkeypatch):
    """Each commit's stub generator says which of Debian's JDKs stands for its build, or how that goes wrong."""
    built, troubles = [], {"typo": CompileError("a.cpp:1: error"), "host": HarnessError("out of memory")}

    def build(request, source):
        built.append(word := source.read(GENERATOR).decode())
        if trouble := troubles.get(word.split()[0]):
            raise trouble
        return jdk.resolve(word.split()[0]).home

    def prepare(*words):
        monkeypatch.setattr("rvjdk.tools.build.build", build)
        source = gittrees.create(tmp_path / "jdk")
        commits = [gittrees.commit(source, f"Step {n}", {GENERATOR: f"{word} {n}"}) for n, word in enumerate(words)]
        command = ["bisect", "--source", str(source), "--good", commits[0], "--out", str(tmp_path / "out"), *CHECK]
        return source, commits, command, built, troubles

    return prepare


def test_it_skips_what_does_not_build_survives_ctrl_c_and_only_reads_the_tree(bisected, capfd):
    source, commits, command, built, troubles = bisected("21", "21", "typo", "21", "26", "26")
    untouched = gittrees.snapshot(source)
    troubles["typo"], typo = KeyboardInterrupt(), troubles["typo"]
    assert cli.main(command) == 130
    troubles["typo"] = typo
    assert cli.main(command) == 0
    printed = capfd.readouterr()
    assert f"{commits[4]} is the first bad commit" in printed.out
    assert "It breaks poly1305_processBlocks (poly1305-lost-carry)" in printed.out
    assert "Step 2: it does not build: a.cpp:1: error" in printed.err
    assert [word for word in set(built) if built.count(word) > 1] == ["typo 2"]
    assert gittrees.snapshot(source) == untouched


def test_an_error_is_never_taken_for_bad_and_is_tried_again(bisected, capfd):
    _, commits, command, built, _ = bisected("21", "host", "26")
    assert (cli.main(command), cli.main(command)) == (3, 3)
    printed = capfd.readouterr().out
    assert all(commit[:10] in printed for commit in commits[1:])
    assert built == ["26 2", "21 0", "host 1", "host 1"]


@pytest.mark.parametrize(("release", "words"), [("21", "--bad does not fail"), ("26", "--good fails as --bad does")])
def test_both_ends_are_checked(bisected, capfd, release, words):
    assert cli.main(bisected(release, release)[2]) == 2
    assert words in capfd.readouterr().err


def test_an_edit_of_the_cpus_file_makes_a_new_search(bisected, tmp_path, capfd):
    _, _, command, built, _ = bisected("21", "26")
    board = tmp_path / "board.toml"
    command[command.index("rv64gc")] = str(board)
    statuses = []
    # JDK 26 has no Poly1305 stub where misaligned access is slow.
    for speed in ("fast", "fast", "slow"):
        board.write_text(f'format = 1\n[profile.board]\nisa = "rv64gc"\nmisaligned_scalar = "{speed}"\n')
        statuses.append(cli.main(command))
    assert (statuses, built) == ([0, 0, 2], ["26 1", "21 0"] * 2), capfd.readouterr().err


def test_bad_input_is_refused_before_any_build(tmp_path):
    source = gittrees.create(tmp_path / "jdk")
    gittrees.commit(source, "Next", {})
    for arguments, words in [
        (["--good", "nothing"], "--good 'nothing' is no commit"),
        (["--good", "HEAD", "--bad", "HEAD~"], "are they swapped?"),
        (["--good", "HEAD~", "--", "--jdk=26"], "leave out --jdk"),
        (["--good", "HEAD~", "--", "--cpu", "zvnk"], "did you mean zvkn?"),
    ]:
        assert_refused(rvjdk("bisect", "--source", source, *arguments, cwd=tmp_path), words)
    assert not (tmp_path / "rvjdk-out").exists()
