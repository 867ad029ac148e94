"""What `rvjdk mutate` prints at its end, from each mutant and its entry in mutants.json."""

from collections import Counter
from collections.abc import Iterator

from rvjdk.base import ui
from rvjdk.mutate.report import Entry, Sources
from rvjdk.mutate.trials import Mutant
from rvjdk.report import source
from rvjdk.report.paths import short_path
from rvjdk.riscv import disassembly

_CONTEXT = 2
Judged = list[tuple[Mutant, Entry]]


def lines(judged: Judged, sources: Sources, planned: int, *, of_carries: bool) -> Iterator[str]:
    for mutant, entry in sorted(judged, key=lambda pair: (pair[0].stub, pair[0].variant, pair[0].change.offset)):
        title = f"{mutant.stub} on {mutant.profiles[0].name}: {mutant.change.operator}"
        chain = sources.get(mutant.variant, {}).get(mutant.change.offset, ())
        trace = [f"  {line}" for line in source.trace(source.make_blame("", chain), short_path)]
        if entry.outcome == "survived":
            yield f"\n{'UNEXPLAINED' if of_carries else 'SURVIVED'}  {title}"
            yield from _in_context(mutant)
            yield from trace
            if entry.reason:
                yield f"    {entry.reason}"
            if entry.case:
                yield f"    The suite lacks this case. Add it to the intrinsic's case_files: {entry.case}"
        elif entry.case:
            yield f"\nNEW CASE  {title}\n  > {mutant.change}"
            yield from trace
            yield f"    Only this input kills it. Add it to the intrinsic's case_files: {entry.case}"
        elif entry.outcome == "equal-at-lengths" or (of_carries and entry.outcome == "equivalent"):
            yield f"\n{_label_of_excuse(entry)}  {title}\n  > {mutant.change}"
            yield from trace
            yield f"    {entry.reason}"
    if of_carries and not planned:
        yield "these stubs have no carry, borrow or conditional select"
    else:
        yield from _table(judged, "unexplained" if of_carries else "survived")
    if len(judged) < planned:
        yield f"incomplete: {len(judged)} of {planned} mutants were judged; the same command goes on"


def _label_of_excuse(entry: Entry) -> str:
    if entry.outcome == "equal-at-lengths":
        return "EQUAL AT LENGTHS"
    return "PROVEN" if entry.proof else "LISTED"


def _in_context(mutant: Mutant) -> Iterator[str]:
    code = disassembly.reachable(mutant.original.code, mutant.original.entry)
    at = next(n for n, line in enumerate(code) if line.startswith(f"{mutant.change.offset:+#x} "))
    for number in range(max(at - _CONTEXT, 0), min(at + _CONTEXT + 1, len(code))):
        yield f"  > {mutant.change}" if number == at else f"    {code[number]}"


def _table(judged: Judged, survived: str) -> Iterator[str]:
    width = len(survived) + 2
    yield f"\n{'':36}{'killed':>8}{survived:>{width}}{'equivalent':>12}{'equal at lengths':>18}"
    for stub in (*dict.fromkeys(mutant.stub for mutant, _ in judged), "all"):
        counts = Counter(entry.outcome for mutant, entry in judged if stub in (mutant.stub, "all"))
        excused = f"{counts['equivalent']:12}{counts['equal-at-lengths']:18}"
        yield f"{stub:36}{counts['killed']:8}{counts['survived']:{width}}{excused}"
    if equivalent := counts["equivalent"]:
        proven = sum(bool(entry.proof) for _, entry in judged if entry.outcome == "equivalent")
        yield f"equivalent: {proven} proven, {equivalent - proven} only listed"
    if fair := len(judged) - equivalent:
        killed = counts["killed"]
        yield f"killed: {killed / len(judged):.1%} of all, {killed / fair:.1%} of those not equivalent"
        if 0 < (equal := counts["equal-at-lengths"]) < fair:
            yield f"killed: {killed / (fair - equal):.1%} of those neither equivalent nor equal at the proved lengths"
    if by_solver := sum(bool(entry.case) for _, entry in judged):
        yield f"the suite itself misses {ui.counted(by_solver, 'mutant')} that the solver's inputs kill"
