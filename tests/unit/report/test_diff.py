"""The one meaning of broke, and that `review`, `report --compare` and `bisect` all keep to it."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reports import PROFILES, report_of, result, review_of
from rvjdk.bisect import marks
from rvjdk.commands import commandline
from rvjdk.report import comparison, model
from rvjdk.report.diff import diff
from rvjdk.report.model import Code
from rvjdk.results import FailingCases
from rvjdk.review import outcome

POLY = "poly1305_processBlocks"
PASS, ABSENT, ERROR = (result(POLY, verdict) for verdict in ("pass", "absent", "error"))
CRASH = result(POLY, "fail", "crash")
OTHER = result("md5_implCompress", "pass")


def wrong(*numbers, among="seed 1", symptom="wrong result", **fields):
    cases = FailingCases.numbered(among, {symptom: numbers})
    return result(POLY, "fail", "wrong-result", symptom=symptom, failing_cases=cases, **fields)


def upstream(name, verdict, symptom=""):
    return result(None, verdict, "test-failed" if symptom else None, suite="jtreg", test=name, symptom=symptom)


def leak(*sites):
    return result(POLY, "fail", "timing-leak", suite="timing", symptom="a branch", sites=sites)


WRONG = wrong(1, 2)
KNOWN = replace(WRONG, verdict="known", defect="lost-carry")
ELSEWHERE = replace(WRONG, profile="rv64gc")
FIRST_FAILS = [upstream("A#1", "fail", "throws"), upstream("B#1", "pass")]


@pytest.mark.parametrize(
    ("old", "new", "lists", "status"),
    [
        ([PASS], [PASS], "", 0),
        ([PASS], [WRONG], "broke", 1),
        ([ABSENT], [KNOWN], "broke", 1),
        ([KNOWN], [KNOWN], "already_broken", 0),
        ([KNOWN], [replace(WRONG, resembles="lost-carry")], "already_broken", 0),
        ([KNOWN], [CRASH], "broke", 1),
        ([KNOWN], [KNOWN, CRASH], "broke already_broken", 1),
        ([WRONG, replace(PASS, profile="rv64gc")], [WRONG, ELSEWHERE], "broke already_broken", 1),
        # By cases.
        ([WRONG], [wrong(2)], "already_broken", 0),
        ([WRONG], [wrong(1, 2, 3)], "broke", 1),
        ([KNOWN], [replace(KNOWN, failing_cases=wrong(3).failing_cases)], "broke", 1),
        ([WRONG], [wrong(1, 2, symptom="another")], "broke", 1),
        ([WRONG], [wrong(1, 2, among="seed 2")], "unjudged", 3),
        ([replace(WRONG, failing_cases=None)], [WRONG], "unjudged", 3),
        ([replace(KNOWN, failing_cases=None)], [KNOWN], "already_broken", 0),
        ([leak("+0x10 bltu a0,a1,0x20")], [leak("+0x14 bltu a0,a2,0x24")], "already_broken", 0),
        ([leak("+0x10 bltu a0,a1,0x20")], [leak("+0x10 bltu a0,a1,0x20", "+0x30 bltu a0,a1,0x40")], "broke", 1),
        # By upstream test.
        (FIRST_FAILS, FIRST_FAILS, "already_broken", 0),
        (FIRST_FAILS, [FIRST_FAILS[0], upstream("B#1", "fail", "throws")], "broke already_broken", 1),
        (FIRST_FAILS, [upstream("A#1", "fail", "hangs"), FIRST_FAILS[1]], "broke", 1),
        (FIRST_FAILS, [upstream("A#1", "pass"), FIRST_FAILS[1]], "fixed", 0),
        # A stub that vanished broke, however it did before.
        ([PASS], [ABSENT], "broke", 1),
        ([KNOWN], [ABSENT], "broke", 1),
        ([PASS], [result(POLY, "fail", "missing")], "broke", 1),
        ([ERROR], [ABSENT], "unjudged", 3),
        ([PASS], [replace(ABSENT, profile="rv64gc")], "untested", 3),
        ([KNOWN], [PASS], "fixed", 0),
        ([KNOWN], [replace(PASS, gap="too short")], "untested", 3),
        ([WRONG, ELSEWHERE], [PASS, ELSEWHERE], "already_broken", 0),
        ([KNOWN], [ERROR], "unjudged", 3),
        ([ERROR], [WRONG], "unjudged", 3),
        ([ERROR], [PASS], "", 0),
        # The old run lacks the stub, or the CPU.
        ([], [KNOWN], "unmatched", 0),
        ([PASS], [PASS, ELSEWHERE], "broke unmatched", 1),
    ],
)
def test_what_broke(old, new, lists, status):
    found = diff([report_of(*old, OTHER)], [report_of(*new, OTHER)])
    assert ({name for name, value in vars(found).items() if value}, found.outcome.exit_status) == (
        {*lists.split()},
        status,
    )


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (report_of(PASS), report_of(replace(PASS, profile="rv64gc")), "has no test and CPU in common"),
        (report_of(PASS), report_of(OTHER), "has no stub in common"),
        (report_of(ABSENT), report_of(ABSENT), "tested nothing"),
        (report_of(PASS), report_of(PASS, finished=1), "is unfinished"),
        (report_of(PASS), report_of(PASS, result(None, "error", profile="")), "There are harness errors"),
        (report_of(PASS), report_of(PASS, unchecked=["camelliaBlock"]), "are right: camelliaBlock"),
    ],
)
def test_a_comparison_that_may_have_missed_something_says_so(old, new, words):
    found = diff([old], [new])
    assert (found.outcome.exit_status, words in comparison.render_comparison(old, new, found)) == (3, True)


def test_a_stub_that_the_old_run_left_out_did_not_break():
    crc = result("updateBytesCRC32", "known", "abi", defect="checksum-sign-extension")
    old, new = report_of(OTHER), report_of(OTHER, crc)
    text = comparison.render_comparison(old, new, diff([old], [new]))
    assert "**Not in the old run**\n\n- updateBytesCRC32 in stubs: checksum-sign-extension, on rv64gcv" in text
    assert "Broke" not in text


def test_an_old_leak_says_nothing_about_the_results_of_changed_code():
    report = report_of(leak("+0x10 bltu a0,a1,0x20"))
    assert diff([report], [report], changed=[POLY]).untested == [POLY]


COMPARE = commandline.parse(["report", "--compare", "old", "new"], {"report": ""})
CPUS = report_of().cpus
STUBS = (POLY, "md5_implCompress")
PLACES = [(stub, profile, suite) for stub in STUBS for profile in PROFILES[:2] for suite in ("stubs", "timing")]
STATES = st.one_of(
    st.sampled_from(["pass"] * 6 + ["absent", "error", "not run"]), st.frozensets(st.integers(0, 2), min_size=1)
)
SIDES = st.fixed_dictionaries(dict.fromkeys(PLACES, STATES))
PAIRS = SIDES.flatmap(
    lambda old: st.tuples(st.just(old), st.dictionaries(st.sampled_from(PLACES), STATES, max_size=4).map(old.__or__))
)


def side(states, changed=()):
    """A state is a verdict, or the numbers of the cases that fail."""
    results = [
        replace(
            wrong(*state) if isinstance(state, frozenset) else result(stub, state),
            routine=stub,
            suite=suite,
            profile=cpu,
        )
        for (stub, cpu, suite), state in states.items()
        if state != "not run"
    ]
    code = {f"code of {stub}": Code(stub, "new" if stub in changed else "old", ["ret"]) for stub in STUBS}
    return replace(report_of(*results, generated=changed), code=code)


@settings(max_examples=300)
@given(PAIRS, st.sets(st.sampled_from(STUBS)), st.sampled_from([None, None, *STUBS]))
def test_review_compare_and_bisect_agree_and_exit_0_is_earned(pair, changed, only_timed):
    before, after = pair
    after = after | {(only_timed, cpu, "stubs"): "not run" for cpu in PROFILES[:2] if only_timed}
    old, new = replace(side(before, changed), code=side(before).code), side(after, changed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model, "load", lambda path: {"old": old, "new": new}[path.name])
        patch.setattr(model.Report, "cpus", CPUS)
        status = COMPARE.run(COMPARE)
    assert outcome.decide(review_of(old, new, changed)).exit_status == status
    found = diff([old], [new])
    assert (marks.mark(found, marks.trouble_of(new), marks.new_faults(found))[0] == "bad") == (status == 1)

    def cases(state):
        return state if isinstance(state, frozenset) else frozenset()

    def was_there(place):
        return before[place] == "pass" or cases(before[place])

    has_new_failure = any(cases(after[place]) - cases(before[place]) for place in PLACES)
    has_lost_a_stub = any(was_there(place) and after[place] == "absent" for place in PLACES)
    judged = {
        stub for (stub, _, suite), state in after.items() if suite == "stubs" and (cases(state) or state == "pass")
    }
    if has_new_failure or has_lost_a_stub or changed - judged or "error" in after.values():
        assert status != 0
    if status == 1:
        assert has_new_failure or has_lost_a_stub
