"""The lines that back the headline, as plain text. The terminal, Markdown and HTML all show these."""

import re
import shlex
from collections.abc import Iterator

from rvjdk.base import ui
from rvjdk.base.ui import listed
from rvjdk.jvm import buffers
from rvjdk.report import findings, gate, grid, headline, limits, source
from rvjdk.report.model import Report, find_unexamined
from rvjdk.report.source import Cite
from rvjdk.results import Result, Verdict
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait

_MOST_UNDECIDED_SHOWN = 3
_HOW_TO_CHECK = "`rvjdk intrinsics --new NAME > FILE.py` prints a starting file for checking one with --intrinsics."
_MOST_TESTS_NAMED = 12
_INSTRUCTION = re.compile(r"\+0x[0-9a-f]+ [a-z]")


def absences(report: Report) -> Iterator[str]:
    """One reason for each stub, the commonest. report.json has each profile's."""
    reasons: dict[str, dict[str, list[str]]] = {}
    # Where a stub's absence is itself the fault, the finding says more.
    faulty = {(result.routine, result.profile) for result in report.results if result.is_fault and result.routine}
    for result in report.results:
        if result.verdict == Verdict.ABSENT and (result.routine, result.profile) not in faulty:
            reasons.setdefault(result.routine or result.test, {}).setdefault(result.detail, []).append(result.profile)
    groups: dict[tuple[int, str], list[str]] = {}
    for stub in grid.in_row_order(reasons):
        own = reasons[stub]
        commonest = max(own, key=lambda reason: len(own[reason]))
        text = f"on {own[commonest][0]}, {commonest}" if len(own) > 1 else commonest
        groups.setdefault((len({name for names in own.values() for name in names}), text), []).append(stub)
    for count, text in sorted(groups, key=lambda group: -group[0]):
        is_nowhere = report.environment.auto and not report.generated.keys() & set(groups[count, text])
        where = "everywhere" if count == len(report.profiles) or is_nowhere else f"on {ui.counted(count, 'profile')}"
        yield f"absent {where} ({text}): {', '.join(groups[count, text])}"


def never_run(report: Report) -> dict[str, set[str]]:
    """For each variant that the stubs suite called: the instructions that it reached on no profile."""
    missed: dict[str, set[str]] = {}
    for result in report.results:
        if result.coverage and result.coverage["code"] in report.code and not report.environment.case:
            unreached = set(result.coverage["unreached"])
            missed[result.coverage["code"]] = missed.get(result.coverage["code"], unreached) & unreached
    return missed


def coverage(report: Report, cite: Cite = source.cite_here) -> Iterator[str]:
    if missed := never_run(report):
        total = sum(len(report.code[key].listing) for key in missed)
        ran = total - sum(map(len, missed.values()))
        yield f"coverage: {ran:,} of {total:,} reachable instructions ran, in {ui.counted(len(missed), 'stub variant')}"
    ranked = sorted(missed, key=lambda key: (len(missed[key]), bool(report.code[key].lines)))
    worst = {report.code[key].routine: key for key in ranked}
    reaches = [(str(result.routine), result.reach) for result in report.results if result.reach]
    # `open_points` names the code that nothing excuses.
    unexamined = {routine for routine, reach in reaches if reach.unexamined}
    for routine, key in worst.items():
        if missed[key] and routine not in unexamined:
            # By offset: a shorter number is a smaller one.
            names, code = sorted(missed[key], key=lambda name: (len(name.partition(" ")[0]), name)), report.code[key]
            more = f"; and {len(names) - 2} more in report.html" if len(names) > 2 else ""
            title = "out of reach of legal calls in" if routine in dict(reaches) else "never reached in"
            blames = [code.blames[name] for name in names if name in code.blames] if code.lines else []
            yield cite(f"{title} {routine}: {'; '.join(names[:2])}{more}", blames)
    for routine, excuse in dict.fromkeys((routine, one) for routine, reach in reaches for one in reach.excuses):
        yield f"code in {routine} is unreachable, as declared: {excuse}"
    unfollowed = {str(r.routine): r for r in _with_lines_last(report) if r.unfollowed and not r.reach}
    for routine, result in unfollowed.items():
        skipped = result.unfollowed
        text = f"timing did not reach {ui.counted(len(skipped), 'instruction')} of {routine}, such as {skipped[0]}"
        yield cite(text, source.select(skipped, result.blamed))


def _with_lines_last(report: Report) -> list[Result]:
    """A note is given for a stub's last result."""
    return sorted(report.results, key=lambda result: bool(result.blamed))


def missing_lines(report: Report) -> Iterator[str]:
    """What would give the generator's lines, where the report has a use for them."""
    why = report.environment.jdk.why_no_lines
    if why and any(r.gap or (r.is_fault and _INSTRUCTION.search(r.detail)) or r.sites for r in report.results):
        yield why


def setting(report: Report) -> str:
    environment = report.environment
    emulator = f"QEMU {environment.qemu.version} in {environment.backend} mode"
    if environment.board:
        emulator = f"on {environment.board.title}"
    elif environment.image == "Debian's":
        emulator += " on Debian's image"
    elif environment.image:
        emulator += f" on the image {environment.image}"
    return f"JDK {environment.jdk.version}, {emulator}, seed {environment.seed}"


def duration(report: Report) -> str:
    text = f"{ui.counted(report.run.finished, 'test')} in {report.run.seconds:,.0f} s"
    verdicts = [result for result in report.results if result.verdict != Verdict.ABSENT]
    if reused := sum(result.reused for result in verdicts):
        text += f", with {reused:,} of {ui.counted(len(verdicts), 'result')} reused (--fresh reuses none)"
    return text


def warnings(report: Report) -> Iterator[str]:
    """The few circumstances that even the shortest form of a report has."""
    yield from (f"warning: this QEMU is too old: {text}" for text in report.environment.qemu.blind_spots)
    tests, jdk = (
        re.split(r"\D", text)[0] for text in (report.environment.test_version, report.environment.jdk.version)
    )
    if tests and tests != jdk:
        yield f"warning: upstream's tests are those of JDK {tests}, and this is JDK {jdk}"
    if board := report.environment.board:
        yield from limits.of_board(board)
        differing = (result for result in report.results if result.disagreement)
        yield from dict.fromkeys(f"warning: a case of {one.routine}: {one.disagreement}" for one in differing)
    elif limits.has_tested_vector_code(report):
        yield f"{limits.LARGE_VLEN}."


def circumstances(report: Report, cite: Cite = source.cite_here) -> Iterator[str]:
    """What ran, and what limits the verdicts."""
    environment = report.environment
    if environment.jvm_args:
        yield f"with JVM arguments {shlex.join(environment.jvm_args)}"
    yield from warnings(report)
    for summary in environment.auto[:1]:
        usual = "the board's own CPU" if environment.board else "`quick`"
        yield f"{summary}. A stub ran on {usual} and where its variants need it, so an empty cell is no gap."
    yield from _suites(report)
    if report.stub_buffers:
        yield buffers.describe_rooms(report.stub_buffers)
    yield from _notes(report)
    yield from _timing_notes(report, cite)
    if any(result.shared_with for result in report.results):
        yield f"Some results come from another profile's run. {report.sharing}"


def _undecided_proofs(report: Report) -> Iterator[str]:
    first = {str(result.routine): result for result in reversed(report.results) if result.is_undecided}
    stubs = grid.in_row_order(set(first))
    if len(stubs) > _MOST_UNDECIDED_SHOWN:
        yield f"proof undecided for {len(stubs)} stubs ({listed(stubs)}); report.html and report.json say why"
    else:
        yield from (f"proof undecided for {stub} on {first[stub].profile}: {first[stub].detail}" for stub in stubs)


def open_points(report: Report, cite: Cite = source.cite_here) -> Iterator[str]:
    """What the run leaves open, in more detail than the headline has room for."""
    yield from _plain_passes(report)
    for stub, reasons in find_unexamined(report.results).items():
        gap, blames = gate.join_reasons(reasons)
        yield cite(f"{stub} is not fully tested: {gap}", blames)
    yield from _undecided_proofs(report)
    untested = headline.untested_stubs(report)
    if untested and not report.is_narrowed:
        yield f"generated but not tested: {', '.join(untested)}"
    if unchecked := report.unchecked:
        yield f"rvjdk cannot judge: {', '.join(unchecked)}"
        yield _HOW_TO_CHECK
    judged = {result.routine for result in report.results}
    if report.results and (skipped := [stub for stub in report.environment.required if stub not in judged]):
        yield f"warning: required, but no test that ran has a verdict on it: {', '.join(skipped)}"
    if report.run.shard:
        yield "`rvjdk report --merge` joins the shards, and judges the whole check."
    if not report.is_complete:
        yield "--resume runs the remaining tests."


def _suites(report: Report) -> Iterator[str]:
    for suite, tests in report.run.tests.items():
        names = list(dict.fromkeys(result.profile for result in report.results if result.suite == suite))
        if not names:
            continue
        if not tests and has_trait(suite, Trait.RUNS_UPSTREAM_TESTS):
            yield f"no {suite} test could be run"
            continue
        what = tests[:_MOST_TESTS_NAMED]
        if len(tests) > _MOST_TESTS_NAMED:
            what.append("...")
        if tests and has_trait(suite, Trait.RUNS_UPSTREAM_TESTS):
            what.append(_how_long(report))
        title = f"{suite} ({', '.join(what)})" if what else suite
        where = listed(names) if len(names) <= 3 else ui.counted(len(names), "profile")
        if has_trait(suite, Trait.RUNS_UPSTREAM_TESTS) and report.environment.test_version:
            where += f", from the tests of JDK {report.environment.test_version}"
        yield f"ran {title} on {where}"


def _how_long(report: Report) -> str:
    shortened = report.environment.shortened or ("none" if report.environment.upstream else "all")
    return {"none": "as upstream describes them", "some": "some shortened", "all": "shortened"}[shortened]


def _notes(report: Report) -> Iterator[str]:
    concerned: dict[str, list[str]] = {}
    for name, cpu in report.profiles.items():
        for note in cpu.notes:
            concerned.setdefault(note, []).append(name)
    for note, names in concerned.items():
        yield f"note for {report.traits.shared_by(names) if len(names) > 3 else listed(names)}: {note}"


def _timing_notes(report: Report, cite: Cite) -> Iterator[str]:
    extensions = {cpu.name: cpu.extensions for cpu in report.cpus}
    for promise in sorted({promise for result in report.results for promise in result.relies_on}):
        own = [r for r in report.results if promise in r.relies_on and promise not in extensions[r.profile]]
        if own:
            stubs, profiles = grid.in_row_order({str(r.routine) for r in own}), {result.profile for result in own}
            lack = "lack" if len(profiles) > 1 else "lacks"
            yield (
                f"note: in {listed(stubs)}, secrets go through instructions that are constant-time only with "
                f"{promise.capitalize()}, which {listed(sorted(profiles))} {lack}"
            )
    for routine, result in {
        result.routine: result for result in _with_lines_last(report) if result.left_behind
    }.items():
        text = f"note: {routine} leaves secrets on the stack, which upstream allows; see "
        yield cite(text + listed(result.left_behind, 2), source.select(result.left_behind, result.blamed))
    for result in {result.routine: result for result in _with_lines_last(report) if result.declared}.values():
        text = f"{result.routine} is not constant-time, as declared: {result.declared}; see {listed(result.sites, 3)}"
        yield cite(text, source.select(result.sites, result.blamed))


def _plain_passes(report: Report) -> Iterator[str]:
    tests = findings.plainly_passed(report.results)
    if len(tests) == 1:
        yield f"{tests[0]} passed; it tests no stub"
    elif tests:
        yield f"{listed(tests, _MOST_TESTS_NAMED)} passed; they test no stub"
