"""The table of stubs by profile."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from rvjdk.intrinsics import registry
from rvjdk.report import gate
from rvjdk.report.model import Report
from rvjdk.results import Result, Verdict
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait

NO_STUB = "(no single stub)"
WORDS = {
    Verdict.FAIL: "FAIL",
    Verdict.ERROR: "ERROR",
    Verdict.KNOWN: "known",
    Verdict.PASS: "pass",
    Verdict.UNDECIDED: "?",
    Verdict.ABSENT: "-",
}
ABSENT_LEGEND = "-: absent"
MOST_COLUMNS = 12
_RANKS = {verdict: rank for rank, verdict in enumerate(Verdict)}


@dataclass(frozen=True)
class Grid:
    """Each cell has the gravest verdict of all suites. In a large matrix, profiles with equal cells share a column."""

    rows: list[str]
    columns: list[list[str]]
    cells: dict[tuple[str, str], Verdict]


def find_cells(results: Sequence[Result]) -> dict[tuple[str, str], Verdict]:
    """By stub and profile."""
    cells: dict[tuple[str, str], Verdict] = {}
    for result in results:
        # The legend would claim too much for these.
        is_plain_pass = result.routine is None and result.verdict == Verdict.PASS
        if result.declared or (is_plain_pass and has_trait(result.suite, Trait.RUNS_UPSTREAM_TESTS)):
            continue
        place = (result.routine or NO_STUB, result.profile)
        if place not in cells or _RANKS[result.verdict] < _RANKS[cells[place]]:
            cells[place] = result.verdict
    # A pass of the timing does not make a stub right.
    for result in gate.undecided_alone(results):
        place = (result.routine or NO_STUB, result.profile)
        if cells[place] == Verdict.PASS:
            cells[place] = Verdict.UNDECIDED
    return cells


def legend(report: Report, shown: Iterable[Verdict]) -> list[str]:
    """For a table whose cells are `shown`. It leaves out `ABSENT_LEGEND`."""
    has_proofs = any(result.proved for result in report.results)
    entries = [f"pass: right, and {'proved or ' if has_proofs else ''}seen to run", "known: a listed defect"]
    return [*entries, "?: undecided"] if Verdict.UNDECIDED in shown else entries


def build_grid(report: Report) -> Grid:
    cells = find_cells(report.results)
    rows = in_row_order({stub for stub, _ in cells})
    columns: dict[object, list[str]] = {}
    for name in report.profiles:
        key = tuple(cells.get((row, name)) for row in rows) if len(report.profiles) > MOST_COLUMNS else name
        columns.setdefault(key, []).append(name)
    return Grid(rows, list(columns.values()), cells)


def in_row_order(stubs: Collection[str]) -> list[str]:
    """The stubs that rvjdk knows, in its own order, and then any others."""
    known = [stub for stub in registry.stubs() if stub in stubs]
    return known + sorted(set(stubs) - set(known), key=lambda stub: (stub == NO_STUB, stub))


def column_title(report: Report, members: list[str]) -> str:
    if len(members) == 1:
        return members[0]
    return f"{len(members):,} profiles: {report.traits.shared_by(members)}"
