"""Which runs share a JVM, and what the key of a test's inputs sees. Nothing here starts a JVM."""

from dataclasses import replace
from pathlib import Path

import pytest

from rvjdk.base.errors import BadInput
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.jtreg import description, execution, groups, inputs, turns
from rvjdk.suites.jtreg.execution import Attempt
from rvjdk.suites.jtreg.groups import ChosenTests, JtregTest, Rule
from rvjdk.suites.jtreg.jtr import Section
from rvjdk.tools import toolchain

TEST = JtregTest("suite/a/T.java", (Rule("-Dmode", ("s",)),), ("-Xbatch",), ("40",), cold_methods=("C::m", "C::n"))
INSTALL = "driver jdk.test.lib.helpers.ClassFileInstaller W"
FIRST, SECOND = (f"main/othervm -XX:+WhiteBoxAPI -Dcheck=1 -Dmode={mode} T" for mode in ("CBC", "ECB -Dat="))


def source_of(*runs):
    return "/* @test\n" + "".join(f" * @run {run}\n" for run in runs) + " */"


def test_runs_that_differ_only_in_properties_become_one():
    source = source_of(INSTALL, FIRST, SECOND)
    actions = description.actions(TEST, source)
    short = description.shortened(TEST, source, actions, turns.tags(TEST, actions))
    options = "-XX:-MethodFlushing -Xbatch -XX:+WhiteBoxAPI -Dcheck=1"
    assert [action.line for action in description.actions(TEST, short)] == [
        INSTALL,
        f"main/othervm {options} rvjdk.Turns T C::m,C::n 40 -- -Dmode=CBC -- -Dmode=ECB -Dat=",
    ]
    assert short.count("\n") == source.count("\n")
    assert not turns.tags(replace(TEST, cold_methods=()), actions)


@pytest.mark.parametrize(
    "runs",
    [
        [INSTALL],
        [INSTALL, FIRST],
        [FIRST, INSTALL, SECOND],
        [FIRST, SECOND.replace("-Dcheck=1", "-Xint")],
        [FIRST, f"{SECOND} argument"],
        [FIRST, SECOND.replace(" T", " Other")],
        [FIRST, SECOND.replace("/othervm", "/othervm/fail")],
        [FIRST, SECOND.replace("main", "junit")],
        [FIRST, SECOND, FIRST.replace("-Dmode", "-Dother")],
        [run.replace("-XX:+WhiteBoxAPI", "") for run in (FIRST, SECOND)],
    ],
)
def test_other_runs_keep_their_own_jvms(runs):
    assert not turns.tags(TEST, description.actions(TEST, source_of(*runs)))


@pytest.mark.parametrize("methods", ["{}", '{ "java.util.zip.*::update" = 5 }'])
def test_a_shared_jvm_must_know_each_method_to_make_cold(tmp_path, methods):
    (file := tmp_path / "g.toml").write_text(
        f'format = 1\n[[test]]\npath = "T.java"\nshare_jvm = true\ncompile_after = {methods}\n'
    )
    with pytest.raises(BadInput, match="share_jvm needs compile_after"):
        groups.load([str(file)])


def test_a_run_has_finished_only_with_its_whole_line(tmp_path):
    (tmp_path / "turns.txt").write_text("900 Passed. A\n500 Passed. Skipped: b\n400 Pass")
    found = turns.finished(tmp_path, Section("main", "Failed.", "", "", 3.0))
    assert [(run.status, run.seconds) for run in found] == [("Passed. A", 2.5), ("Passed. Skipped: b", 0.5)]


def test_a_failure_that_only_the_shared_jvm_shows_is_an_error():
    passed, crash = Result("s", Verdict.PASS), Result("s", Verdict.FAIL, Kind.CRASH)

    def verdicts(failure, alone):
        return [r.verdict for r in execution.joined(Attempt([passed], []), failure, Attempt([alone], [])).results]

    assert verdicts(crash, passed) == ["pass", "pass", "error"]
    assert verdicts(crash, crash) == ["pass", "fail"]
    assert verdicts(None, passed) == ["pass", "pass"]


FILES = {
    "suite/TEST.ROOT": "external.lib.roots = ../\nrequires.extraPropDefns = \\\n  ../ext/Props.java\n",
    "suite/a/TEST.properties": "lib.dirs = /dirs",
    "suite/a/T.java": "/* @test\n * @library /lib\n *   ../../near\n * @run main -Dmode T */",
    **dict.fromkeys(["suite/b/data", "lib/x/L.java", "near/N.java", "dirs/D.java", "ext/Props.java", "other/O"], ""),
}


@pytest.fixture
def key(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(toolchain, "jtreg_home", lambda: Path("jtreg-8"))
    monkeypatch.setattr(toolchain, "host_jdk", lambda: Path("jdk-25"))

    def in_a_new_check(test=TEST, **fields):
        inputs._key_of_tree.cache_clear()
        return inputs.key(ChosenTests(root=tmp_path, **fields), test)

    return in_a_new_check


@pytest.mark.parametrize("name", FILES)
def test_the_key_changes_with_each_file_that_the_test_can_use(key, tmp_path, name):
    before = key()
    (tmp_path / name).write_text(FILES[name] + "\n")
    assert before
    assert (key() == before) == (name == "other/O")


def test_the_key_changes_with_the_rules_the_package_and_the_tools(key, monkeypatch):
    changes = [{"rules": (Rule("", ("s",)),)}, {"arguments": ()}, {"replacements": (("a", "b"),)}, {"cold_methods": ()}]
    keys = [key(), key(upstream=True), key(package="26+1"), key(package="26+2")]
    keys += [key(replace(TEST, **change)) for change in changes]
    for tool in ("jtreg_home", "host_jdk"):
        monkeypatch.setattr(toolchain, tool, lambda: Path("newer"))
        keys.append(key())
    assert len(set(keys) - {""}) == len(keys)


def test_there_is_no_key_for_a_test_that_may_use_anything(key, tmp_path):
    (tmp_path / "suite/a/S.java").write_text(source_of("shell s.sh"))
    for test in (JtregTest(TEST.path), replace(TEST, path="suite/a/S.java"), replace(TEST, path="suite/Gone.java")):
        assert key(test) == ""
    (tmp_path / "suite/link").symlink_to(tmp_path / "other")
    assert key() == ""
