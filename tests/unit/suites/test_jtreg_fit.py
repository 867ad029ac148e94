"""Groups against the tests of another release, and what a result says of its shortening."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from rvjdk.base.errors import HarnessError
from rvjdk.results import Result, Verdict
from rvjdk.suites.jtreg import description, fit, groups, shortening, sources, turns
from rvjdk.suites.jtreg.groups import ChosenTests, JtregTest, Rule

LOOP = JtregTest("jdk/a/Loop.java", (Rule("Loop", ("mulAdd",)),), replacements=(("j < 1000", "j < 2"),))
SOURCE = "/* @test\n * @run main Loop */"


def tree_with(folder, **files):
    (folder / "test/jdk/a").mkdir(parents=True)
    (folder / "test/jdk/TEST.ROOT").touch()
    for name, text in files.items():
        (folder / f"test/jdk/a/{name}.java").write_text(text)
    return ChosenTests(root=folder / "test", version="21")


def built_in(name):
    return next(test for test in groups.described() if test.name == name)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({}, "the tests of JDK 21 have no jdk/a/Loop.java"),
        ({"Loop": SOURCE + "j < N", "Other": SOURCE + "j < 1000"}, 'Loop cannot be shortened, .* lack "j < 1000"'),
    ],
)
def test_a_test_that_does_not_fit_is_excused_only_where_its_stubs_are_absent(tmp_path, files, reason):
    chosen = tree_with(tmp_path, **files)
    (absent,) = fit.judge_unfit(chosen, LOOP, ["mulAdd"], present=[])
    assert (absent.routine, absent.verdict) == ("mulAdd", Verdict.ABSENT)
    with pytest.raises(HarnessError, match=reason) as error:
        fit.judge_unfit(chosen, LOOP, ["mulAdd"], present=["mulAdd"])
    assert absent.detail.endswith(str(error.value))


def test_a_root_that_is_no_jdks_tree_excuses_nothing(tmp_path):
    (tmp_path / "TEST.ROOT").touch()
    for chosen in ChosenTests(root=tmp_path), ChosenTests(why_no_root="no tests match"):
        with pytest.raises(HarnessError):
            fit.judge_unfit(chosen, LOOP, ["mulAdd"], present=[])


def test_a_count_may_lie_in_a_helper(tmp_path):
    assert not fit.why_unfit(tree_with(tmp_path, Loop=SOURCE, Helper="j < 1000"), LOOP)


def test_a_count_that_has_changed_stops_neither_a_whole_run_nor_a_users_group(tmp_path):
    chosen = tree_with(tmp_path, Loop=SOURCE)
    assert not fit.why_unfit(replace(chosen, upstream=True), LOOP)
    own = replace(LOOP, group="mine.toml", counts="2 iterations")
    assert not fit.why_unfit(chosen, own)
    assert shortening.list_changes(own, [], [], fit.unfound_texts(chosen, own)) == ()


def test_a_rule_needs_a_run_if_its_stub_exists_or_the_user_wrote_it():
    test = replace(LOOP, rules=(*LOOP.rules, Rule("-Xcomp", ("squareToLen",))))
    actions = description.actions(test, SOURCE)
    fit.require_runs(test, actions, ["mulAdd"])
    for unmet, generated in (test, ["squareToLen"]), (replace(test, group="mine.toml"), []):
        with pytest.raises(HarnessError, match="matches the rule for squareToLen"):
            fit.require_runs(unmet, actions, generated)


def test_a_tree_says_whose_tests_it_has(tmp_path):
    root = tree_with(tmp_path).root
    assert sources.chosen(SimpleNamespace(), root, [], []).version == ""
    (tmp_path / "make/conf").mkdir(parents=True)
    (tmp_path / "make/conf/version-numbers.conf").write_bytes(b"# x\r\nDEFAULT_VERSION_FEATURE=27\r\n")
    assert sources.chosen(SimpleNamespace(), root, [], []).version == "27"


def test_the_groups_for_some_stubs():
    assert groups.reaching({"mulAdd", "md5_implCompress", "base64_encodeBlock"}) == ["biginteger", "digests"]


def test_each_built_in_test_with_other_counts_has_words_for_them():
    assert not [test.name for test in groups.described() if (test.arguments or test.replacements) and not test.counts]


def test_a_result_says_how_its_test_was_shortened():
    test = built_in("TestAESMain")
    runs = description.actions(test, "/* @test\n @run main -Dmode=CBC T\n @run main -Dmode=CTR T */")
    results = [Result("a", Verdict.PASS, detail=turns.DETAIL), Result("b", Verdict.ABSENT)]
    passed, absent = shortening.mark(results, shortening.list_changes(test, runs[1:], runs))
    assert passed.shortened == (
        "40 iterations after 120 to warm up, in place of 100,000 after 20,000",
        "1 of its 2 runs",
        "only chosen methods compiled, and early",
        "its runs in one JVM",
    )
    assert Result.from_json(passed.to_json()).shortened == passed.shortened
    assert "shortened" not in absent.to_json()


def test_a_group_without_words_is_quoted():
    test = replace(LOOP, arguments=("30",), flags=("-XX:+UseSerialGC",))
    assert shortening.list_changes(test, [], []) == (
        "the added arguments 30",
        '"j < 2" in place of "j < 1000"',
        "the added options -XX:+UseSerialGC",
    )
