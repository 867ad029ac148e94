"""`rvjdk review --test`, with a small suite of our own. Debian's JDK stands for both builds."""

import json

import pytest

import gittrees
from rvjdk import cli
from rvjdk.review import sides
from rvjdk.tools import jdk

SUITE = "test/jdk"


def java_test(name, body="", tags=""):
    return f"/* @test\n{tags} */\npublic class {name} {{ public static void main(String[] a) {{ {body} }} }}\n"


FAILS = 'throw new RuntimeException("wrong");'
TESTS = {
    f"{SUITE}/TEST.ROOT": "",
    f"{SUITE}/good/Sum.java": java_test("Sum"),
    f"{SUITE}/good/Intel.java": java_test("Intel", tags=' * @requires os.arch == "amd64"\n'),
    f"{SUITE}/old/Sum.java": java_test("Sum", FAILS),
}


@pytest.fixture
def source(tmp_path):
    return gittrees.create(tmp_path / "jdk", TESTS)


def review(source, *names):
    out = source.parent / "out"
    options = [f"--test={name}" for name in names]
    status = cli.main(["review", "--source", str(source), "--base", "HEAD", "--out", str(out), *options])
    return status, json.loads((out / "review.json").read_text()) if status != 2 else None


@pytest.mark.parametrize("name", ["good/Missing.java", "NoSuchTest", "TestAESMain", ":tier9", ""])
def test_a_name_that_matches_nothing_is_refused_before_any_build(source, monkeypatch, capfd, name):
    gittrees.write(source, {gittrees.GENERATOR: "edited"})
    monkeypatch.setattr(sides, "build", lambda *arguments: pytest.fail("it built"))
    assert review(source, "good", name)[0] == 2
    assert name.lstrip(":") in capfd.readouterr().err


@pytest.fixture
def with_debians_jdk(monkeypatch):
    monkeypatch.setattr(sides, "build", lambda *arguments: jdk.default().home)


@pytest.mark.slow
@pytest.mark.usefixtures("with_debians_jdk")
def test_the_base_excuses_an_old_tests_failure_but_a_test_that_did_not_run_is_no_pass(source):
    status, found = review(source, "good", "old", "Intel")
    assert (status, found["outcome"]) == (3, "incomplete"), found["headline"]
    assert "Named with --test but not run: Intel." in found["headline"]
    assert "Already broken: Sum." in found["headline"]
    intel = ["jdk/good/Intel.java"]
    ran = [(one["name"], one["profiles"], one["not_run"]) for one in found["asked_tests"]]
    assert ran == [("good", ["max"], intel), ("old", ["max"], []), ("Intel", [], intel)]


@pytest.mark.slow
@pytest.mark.usefixtures("with_debians_jdk")
def test_a_test_that_the_branch_adds_must_pass(source):
    gittrees.write(source, {f"{SUITE}/Mine.java": java_test("Mine", FAILS)})
    status, found = review(source, "Mine")
    assert (status, found["outcome"]) == (1, "broke"), found["headline"]
    assert "Broke Mine." in found["headline"]
