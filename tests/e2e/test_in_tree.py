"""Commands in an OpenJDK tree. A stand-in for the build gives a JDK with a wrong SHA-256 while the source says so."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

import gittrees
from checks import assert_refused, rvjdk
from edits import SHA256_CONSTANT, edited_jdk
from gittrees import GENERATOR
from rvjdk import cli
from rvjdk.tools import build, jdk
from rvjdk.tools.build import builder

pytestmark = pytest.mark.xdist_group("in-tree")
NARROW = "--cpu zvkn --suite stubs --stub sha256_implCompress --qemu debian -j1"


@pytest.fixture(scope="module")
def wrong_jdk(tmp_path_factory):
    home = edited_jdk(tmp_path_factory.mktemp("wrong") / "jdk", SHA256_CONSTANT)
    yield home
    shutil.rmtree(home)


@pytest.fixture
def tree(tmp_path, monkeypatch):
    folder = gittrees.create(tmp_path / "my jdk")
    gittrees.git(folder, "branch", "-M", "master")
    gittrees.git(folder, "checkout", "--quiet", "-b", "topic")
    monkeypatch.chdir((folder / GENERATOR).parent)
    return folder


@pytest.fixture
def run(monkeypatch, wrong_jdk, capfd):
    def stand_in(request):
        return wrong_jdk if "wrong" in (request.source / GENERATOR).read_text() else jdk.default().home

    monkeypatch.setattr(build, "build", stand_in)
    return lambda command: (cli.main(shlex.split(command)[1:]), *capfd.readouterr())


def commands_in(text):
    return dict(re.findall(r"(?m)^ +(again|replay|debug): +(rvjdk .*)", text))


def test_a_check_judges_the_tree_and_its_commands_judge_the_fix(tree, run, monkeypatch, tmp_path):
    gittrees.write(tree, {GENERATOR: "wrong"})
    source = builder.scan(tree)
    status, out, log = run(f"rvjdk check {NARROW} --out results")
    first = f"JDK: the tree {tree} (topic at {gittrees.git(tree, 'rev-parse', 'HEAD')[:10]}, with uncommitted edits)"
    assert (status, out.splitlines()[0], log.splitlines()[0]) == (1, first, first)
    assert (gittrees.git(tree, "status", "--porcelain"), builder.scan(tree)) == (f"M {GENERATOR}", source)
    commands = commands_in(out)
    assert not any(re.search("--jdk|--source", command) for command in commands.values())
    assert run(commands["replay"])[0] == 1

    gittrees.write(tree, {GENERATOR: "fixed"})
    assert [run(commands[name])[0] for name in ("again", "replay")] == [0, 0]
    results = (tree / GENERATOR).with_name("results")
    (stored,) = {result["reproduce"] for result in json.loads((results / "report.json").read_text())["results"]}
    monkeypatch.chdir(tmp_path)
    assert shlex.split(stored)[2:4] == ["--source", str(tree)]
    status, out, _ = run(shlex.join(["rvjdk", "check", "--case", str(next(results.glob("cases/*")))]))
    assert (status, out.startswith(f"JDK: the tree {tree} ")) == (0, True)


def test_jdk_outranks_the_tree_and_the_printed_commands_outrank_the_defaults(tree, run, wrong_jdk):
    (tree / "rvjdk.toml").write_text('jdk = 26\nexpect = "aescrypt_encryptBlock"\nshard = "2/2"\njobs = 1\n')
    status, out, log = run(f"rvjdk check --jdk {wrong_jdk} {NARROW} --no-shard --no-expect")
    assert (status, log.splitlines()[0]) == (1, f"JDK: the folder {wrong_jdk}")
    commands = commands_in(out)
    for name in ("again", "replay"):
        status, out, _ = run(commands[name])
        assert (status, "sha256_implCompress" in out, "aescrypt" in out) == (1, True, False)


def test_a_review_needs_no_arguments(tree):
    base = gittrees.git(tree, "rev-parse", "HEAD")[:10]
    gittrees.commit(tree, "Explain", {GENERATOR: "// Why.\n" + gittrees.FILES[GENERATOR]})
    (tree / GENERATOR).with_name("rvjdk.toml").write_text("seed = 2")
    # The second finds the first one's folder in the source.
    for _ in range(2):
        finished = rvjdk("review")
        assert finished.stdout.splitlines()[-1] == f"NO CHANGE: Only comments and white space differ, in {GENERATOR}."
    first, defaults, found = finished.stderr.splitlines()[:3]
    assert re.fullmatch(rf"JDK: the tree {re.escape(str(tree))} \(topic at \w+, no edits\)", first)
    assert (defaults.endswith(": --seed 2"), found) == (True, f"Base: {base} Start (where your branch left master)")


@pytest.mark.parametrize("command", ["check", "java -- -version", "bench", "review", "build-jdk", "bisect --good HEAD"])
def test_a_tree_without_riscv_is_refused(tree, monkeypatch, command):
    monkeypatch.chdir(tree / "src")
    shutil.rmtree(tree / "src/hotspot/cpu")
    assert_refused(rvjdk(*command.split()), "cannot be built for riscv64: it has no src/hotspot/cpu/riscv")
    assert not (tree / "src/rvjdk-out").exists()


def test_bad_options_are_refused_before_a_build(tree):
    assert_refused(rvjdk("check", "--jdk", "26", "--source", tree), "give either --jdk")
    assert_refused(rvjdk("java", "--jdk", tree, "--", "-version"), "give a tree as --source")
    assert_refused(rvjdk("check", "--jdk", "26", "--configure=--enable-debug"), "are for a tree")
    assert_refused(rvjdk("check", "--out", "."), "is a part of the source")


def test_the_fixture_takes_the_tree(tree):
    (tree / "test_mine.py").write_text("def test_it(rvjdk): pass")
    finished = subprocess.run(
        [sys.executable, "-m", "pytest", "--co", tree / "test_mine.py"], capture_output=True, text=True
    )
    assert f"JDK: the tree {tree} (topic at " in finished.stdout


def test_a_review_compares_the_tree_with_a_finished_jdk(tree, run):
    status, out, log = run("rvjdk review --base-jdk 26")
    assert (status, log.splitlines()[1]) == (0, "Base: Debian's JDK 26")
    assert "NO CHANGE: The two JDKs have the same" in out
