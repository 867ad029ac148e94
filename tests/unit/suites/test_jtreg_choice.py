"""What `--test` takes, and how a test's file is read. Nothing here starts a JVM."""

from types import SimpleNamespace

import pytest

from rvjdk.base.errors import BadInput
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.jtreg import description, groups, sources, suite
from rvjdk.suites.jtreg.groups import JtregTest
from rvjdk.tools import toolchain

ONE = "/* @test\n * @run main T */"
CRC32 = "hotspot/jtreg/compiler/intrinsics/zip/TestCRC32.java"
POLY1305 = "jdk/com/sun/crypto/provider/Cipher/ChaCha20/unittest/Poly1305UnitTestDriver.java"
A, B, SHELL = (f"hotspot/jtreg/compiler/{name}" for name in ("a/TestA.java", "b/Twin.java", "b/script.sh"))
TWIN, PARTS, LONE = (f"jdk/vector/{name}.java" for name in ("Twin", "Parts", "Lone"))
FILES = {
    "hotspot/jtreg/TEST.ROOT": "groups=TEST.groups \\\n  [closed/TEST.groups] TEST.gone\n",
    "hotspot/jtreg/TEST.groups": "# tier1 = \\\ntier1 = \\\n  :tier1_compiler \\\n  -compiler/b\n\n"
    "tier1_compiler = compiler/ missing \\\n -compiler/intrinsics -:scripts\nscripts = compiler/b/script.sh\n"
    "all = /\nloop = :loop\n",
    "hotspot/jtreg/compiler/a/Helper.java": '/* @author me, for @test */ String s = "/* @test */"; // /* @test */',
    "jdk/TEST.ROOT": "groups=TEST.groups",
    "jdk/TEST.groups": "tier1 = vector/Lone.java\r\njdk_vector = \\\r\n vector\r\n",
    **dict.fromkeys([CRC32, A, B, TWIN], ONE),
    SHELL: "#!/bin/sh\n\n# @test\n# @run shell script.sh one\n#   two\n# @run shell script.sh three\n\necho\n",
    PARTS: "/* @test id=fast\n @run main P 1 */ /* @test\n @run main P 1 */",
    LONE: "/* @test id=only */",
    POLY1305: "/* @test\n @run main P */ /* @test\n @run main -Xcomp P */",
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    top = tmp_path_factory.mktemp("tree") / "test"
    for name, text in FILES.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    return top


@pytest.mark.parametrize(
    ("typed", "paths"),
    [
        ("compiler/intrinsics/zip/TestCRC32.java#id0", [CRC32]),
        ("vector/Parts.java#fast", [f"{PARTS}#fast"]),
        ("Parts#id1", [f"{PARTS}#id1"]),
        ("Lone.java#only", [LONE]),
        ("hotspot:tier1", [A]),
        ("test/hotspot/jtreg:tier1_compiler", [A, B]),
        ("jtreg:test/hotspot/jtreg/:all", [A, B, SHELL, CRC32]),
        (":tier1", [A, LONE]),
        ("tier1", [A, LONE]),
        ("jdk_vector", [LONE, PARTS, TWIN]),
        ('TEST="jtreg:jdk:tier1 test/hotspot/jtreg/compiler/a TestA"', [LONE, A]),
        ("compiler/b", [B, SHELL]),
        ("Tw*", [B, TWIN]),
        ("compiler/**/Test*.java", [A, CRC32]),
        ("vector/*#fast", [f"{PARTS}#fast"]),
        ("testa.java", [A]),
        ("b/Twin.java", [B]),
        ("script.sh", [SHELL]),
    ],
)
def test_each_spelling_chooses_its_tests(root, typed, paths):
    assert [test.path for test in sources.find(root, typed)] == paths


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("Twin.java", f"could be 2 tests, so name one: {B}, {TWIN}"),
        ("Parts#fats", "did you mean fast?"),
        ("TestA#id1", "unknown id"),
        ("hotspot:teir1", "did you mean tier1?"),
        ("hotpsot:tier1", "did you mean hotspot?"),
        ("jdk:scripts", "see the suite's TEST.groups"),
        ("jdk_vectro", "did you mean jdk_vector?"),
        ("hotspot:loop", "includes itself"),
        ("gtest:all", "not gtest ones"),
        ("No*", "no such file"),
        ("compiler/a/Helper.java", "no file with an @test tag"),
        ("TEST=", "needs a test"),
        pytest.param("x" * 5000, "unknown test", id="long"),
    ],
)
def test_a_wrong_one_is_refused(root, typed, words):
    with pytest.raises(BadInput) as refusal:
        sources.find(root, typed)
    assert words in str(refusal.value)


def test_each_test_has_its_own_title_and_is_chosen_again_by_its_arguments(root, monkeypatch):
    # Listing the tests fetches these for later use.
    for tool in ("host_jdk", "jtreg_home"):
        monkeypatch.setattr(toolchain, tool, lambda: None)
    typed = ["hotspot:all", "Twin*", "Parts#fast", "Parts#id1", f"{POLY1305}#id0", "Poly1305UnitTestDriver#id1"]
    chosen = sources.chosen(None, root, [], typed)
    stubs = ("updateBytesCRC32", "poly1305_processBlocks")
    offered = suite.JtregSuite().tests(SimpleNamespace(jtreg=chosen), stubs)
    assert len({test.title for test in offered}) == len(set(map(repr, chosen.tests))) == 9
    assert [sources.find(root, test.arguments[1]) for test in offered] == [[test] for test in chosen.tests]
    assert [test.due for test in offered[-2:]] == [(), stubs[1:]]


def test_the_key_of_a_test_is_the_released_one(root):
    fields = "rules=(), flags=(), arguments=(), group='', compile_only_exports=()"
    assert repr(sources.find(root, A)) == f"[JtregTest(path='{A}', {fields})]"
    assert sources.find(root, f"{CRC32}#id0") == groups.load(["crc32"])


@pytest.mark.parametrize(
    ("path", "runs"),
    [
        (LONE, [("", "main Lone")]),
        (f"{PARTS}#id1", [("id1", "main P 1")]),
        (SHELL, [("", "shell script.sh one two"), ("", "shell script.sh three")]),
    ],
)
def test_the_runs_of_a_file(path, runs):
    test = JtregTest(path)
    assert [(action.part, action.line) for action in description.actions(test, FILES[test.file])] == runs


@pytest.mark.parametrize("kept", [0, 1])
@pytest.mark.parametrize(
    ("path", "source"),
    [("T.java", "/* @test\n @run main T\n @run main T */"), (SHELL, FILES[SHELL])],
    ids=["java", "sh"],
)
def test_one_run_is_kept_even_of_two_that_are_alike(path, source, kept):
    test = JtregTest(path)
    action = description.actions(test, source)[kept]
    short = description.shortened(test, source, [action])
    assert [run.line for run in description.actions(test, short)] == [action.line]
    assert short.splitlines()[-2:] == source.splitlines()[-2:] or path == "T.java"


def test_after_a_failure_only_the_later_runs_of_unjudged_stubs_are_left():
    helper = description.Action("", "T", "driver ClassFileInstaller", ())
    runs = [description.Action("", f"T#{number}", "main T", (stub,)) for number, stub in enumerate("abab", 1)]

    def left(failed, verdict=Verdict.FAIL):
        return suite.still_to_run([helper, *runs], [Result(None, verdict, Kind.TEST_FAILED, test=failed)], {"b"})

    assert left("T#2") == [helper, runs[3]]
    assert left("T#4") == left("T") == left("T#1", Verdict.ERROR) == []
