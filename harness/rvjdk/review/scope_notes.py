"""What a review ran and what it did not, as plain sentences. The page and the terminal both show these."""

from collections.abc import Iterator, Sequence

from rvjdk.base.ui import all_listed, counted, listed
from rvjdk.jvm import buffers
from rvjdk.report import gate, limits, remarks
from rvjdk.report.cpu_words import describe_cpu
from rvjdk.report.model import Report, results_of
from rvjdk.results import Result, Verdict
from rvjdk.review import board_notes
from rvjdk.review.pipeline import Review
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait, suites_with

_SUITES_IN_WORDS = {
    Trait.CALLS_DIRECTLY: "direct calls",
    Trait.CALLS_FROM_JAVA: "calls from Java",
    Trait.FOLLOWS_SECRETS: "the search for timing leaks",
    Trait.PROVES: "the prover",
    Trait.JUDGES_FLAGS: "the JVM's flags",
}
_MOST_TESTS = 8


def list_runs(review: Review) -> Iterator[str]:
    if review.heads:
        build = ""
        if review.subject.base_commit:
            build = f", on a {'fastdebug' if review.is_debug else 'release'} build"
        emulator = f"QEMU {review.heads[0].environment.qemu.version}"
        if suites := _suites([report for report in review.heads if not report.environment.board]):
            yield f"Under {emulator}{build}: {suites}."
        if (board := review.board) and board.used and (suites := _suites(board.checks.heads, is_on_board=True)):
            yield f"On {board.used.title}, whose CPU is {board.used.cpu}: {suites}."
        yield from _upstream_tests(review)
    else:
        yield "No test was run."
    if review.gate and review.gate.verdict != "nothing-compiled":
        yield f"Upstream's gate: {review.gate.summary()}"


def _judged(reports: Sequence[Report]) -> list[Result]:
    return [result for result in results_of(reports) if result.verdict != Verdict.ABSENT]


def _name_suite(suite: str) -> str:
    return next((words for trait, words in _SUITES_IN_WORDS.items() if has_trait(suite, trait)), suite)


def _suites(reports: Sequence[Report], is_on_board: bool = False) -> str:
    cpus: dict[str, set[str]] = {}
    for result in sorted(_judged(reports), key=lambda result: not has_trait(result.suite, Trait.CALLS_DIRECTLY)):
        cpus.setdefault(_name_suite(result.suite), set()).add(result.profile)
    if is_on_board:
        return all_listed([f"{suite} with {counted(len(names), 'set')} of flags" for suite, names in cpus.items()])
    return all_listed([f"{suite} on {counted(len(names), 'CPU')}" for suite, names in cpus.items()])


def _upstream_tests(review: Review) -> Iterator[str]:
    by_test: dict[str, list[Result]] = {}
    for result in _judged(review.heads):
        if has_trait(result.suite, Trait.RUNS_UPSTREAM_TESTS):
            by_test.setdefault(result.test_name, []).append(result)
    by_state: dict[str, list[str]] = {}
    for test, results in sorted(by_test.items()):
        state = "passed"
        if any(result.is_fault for result in results):
            state = "failed"
        elif any(result.is_bad for result in results):
            state = "gave no verdict"
        by_state.setdefault(state, []).append(test)
    if by_state:
        states = [f"{listed(tests, _MOST_TESTS)} {state}" for state, tests in sorted(by_state.items())]
        yield f"Upstream's jtreg tests: {'; '.join(states)}."
    if shortened := _shortened(review):
        test, changes = next(iter(shortened.items()))
        how = f"{test} ({'; '.join(changes)})" if len(shortened) == 1 else listed(list(shortened), 2 * _MOST_TESTS)
        yield f"Shortened: {how}."


def _shortened(review: Review) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for result in (result for result in _judged(review.heads) if result.shortened):
        found[result.test_name] = list(dict.fromkeys([*found.get(result.test_name, []), *result.shortened]))
    return found


def list_omissions(review: Review) -> Iterator[str]:
    """What a reviewer may expect, and then what this review lacks that others have."""
    has_tests = any(has_trait(result.suite, Trait.RUNS_UPSTREAM_TESTS) for result in _judged(review.heads))
    expected = ["tier1, beyond the jtreg tests above" if has_tests else "tier1"]
    if not (review.is_debug and review.heads):
        # Nothing tells how a finished JDK was built.
        unless = "" if review.subject.base_commit else ", unless the given JDKs are such"
        expected.append(f"tests on a fastdebug build{unless}")
    if not (review.board and review.board.used and not review.board.used.emulator):
        expected.append("JMH or any test on a real board")
    yield f"{'; '.join(expected)}."
    if review.board and review.board.used:
        yield from board_notes.omissions(review.board, list(review.places))
    if review.gate:
        yield from review.gate.limits()
    if review.subject.not_compiled:
        yield f"rvjdk's build leaves out {listed(review.subject.not_compiled, 12)}, so no test ran the edit."
    if tests := sorted({test for asked in review.asked_tests for test in asked.not_run}):
        yield f"Of the tests that --test names: {listed(tests)}."
    if review.subject.why_identical:
        return
    if review.request.stubs:
        yield f"Every stub but {listed(review.request.stubs, 12)}, since --stub was given."
    usual = suites_with(Trait.DEFAULT | Trait.RUNS_UPSTREAM_TESTS)
    if left_out := [suite for suite in usual if suite not in review.request.suites]:
        yield f"The suites that --suite left out: {all_listed(left_out)}."
    if review.why_no_upstream_tests:
        yield "Upstream's tests, which could not be had."
    if review.unknown:
        yield f"Any test of {listed(review.unknown, 12)}, for which rvjdk has no description."
    tested = {r.routine for r in results_of(review.heads) if has_trait(r.suite, Trait.RUNS_UPSTREAM_TESTS)}
    untested = [stub for stub in review.places if stub not in tested]
    if untested and review.request.has_suite(Trait.RUNS_UPSTREAM_TESTS) and not review.why_no_upstream_tests:
        yield f"No upstream test was run for {listed(untested)}."
    yield from (f"All of {stub}: {gap}." for stub, gap in gate.partly_tested(results_of(review.heads)).items())


def list_details(review: Review) -> Iterator[str]:
    """The rest of what ran, and the limits that most reviews have."""
    yield from review.subject.caveats
    yield from (f"Also outside the stubs: {line}." for line in review.outside[1:])
    if not review.heads:
        return
    yield f"{remarks.setting(review.heads[0])}."
    if review.configure_options:
        yield f"Both JDKs were configured with {' '.join(review.configure_options)}."
    if flags := sorted(review.subject.flags):
        yield f"The edit can change {listed(flags)}, which only the stubs and their call sites read."
    if len(shortened := _shortened(review)) > 1:
        yield from (f"{test} was shortened: {'; '.join(changes)}." for test, changes in shortened.items())
    if suites := _suites(review.bases):
        yield f"On the base: {suites}."
    verdicts = _judged([*review.heads, *review.bases])
    yield f"Reused from earlier runs: {sum(one.reused for one in verdicts):,} of {counted(len(verdicts), 'result')}."
    yield from _rooms_and_huge_calls(review)
    if tests := sorted({result.test_name for result in review.unrepeated}):
        yield f"The base did not run {listed(tests)}, since direct calls show the break."
    yield "The base ran only where its code differs or the new JDK has a fault, so a fix elsewhere is not listed."
    if any(map(limits.has_tested_vector_code, review.heads)):
        yield f"{limits.LARGE_VLEN}."
    if review.board and review.board.used:
        yield f"The board cannot show {all_listed(review.board.used.cannot_show)}."
    else:
        yield "QEMU shows nothing about real times, caches or memory ordering, and no real kernel ran."


def list_unchanged(review: Review) -> Iterator[str]:
    """From the results, since --suite may have left out what the review would have run."""
    if review.subject.why_identical:
        return
    if review.unsurveyed:
        yield f"Stubs into whose generators no edit leads were compared on only {review.compared} varied CPUs."
    results = [r for r in results_of(review.heads) if r.routine and r.routine not in review.places and not r.is_absence]
    if not results:
        yield "Stubs whose code is the same were not tested."
        return
    stubs, cpus = counted(len({r.routine for r in results}), "stub"), counted(len({r.profile for r in results}), "CPU")
    suites = all_listed(list(dict.fromkeys(_name_suite(result.suite) for result in results)))
    yield f"Of those whose code is the same, {stubs} got {suites}, on {cpus}."
    if review.outside:
        yield "Nothing is checked of C2, the interpreter or the class library but their use of these intrinsics."


def _rooms_and_huge_calls(review: Review) -> Iterator[str]:
    lines = [f"In the new JDK, {buffers.describe_rooms(review.rooms)}."] if review.rooms else []
    for call in review.huge.made:
        lines.append(f"One huge call of {call.stub} on {call.profile}: {call.length:,} bytes, limited by {call.limit}.")
    cpus = {cpu.name: cpu for report in review.heads for cpu in report.cpus}
    cpus |= {cpu.name: cpu for profiles in review.places.values() for cpu in profiles}
    # A profile without a name of its own goes by its spec.
    specs = sorted((name for name, cpu in cpus.items() if name == cpu.spec and "_" in name), key=len, reverse=True)
    for line in (*lines, *review.huge.left_out):
        words = line
        for spec in specs:
            words = words.replace(spec, f"a CPU with {describe_cpu(cpus[spec])}")
        yield words
