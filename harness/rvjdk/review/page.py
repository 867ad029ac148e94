"""review.md, the page for a pull request. It has measured facts only, since OpenJDK bars what a model wrote."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rvjdk.base.ui import all_listed, counted, listed, printable
from rvjdk.cycles import estimate
from rvjdk.jvm.probe import DOES_NOT_START
from rvjdk.report import disclosure, limits, local_paths, source
from rvjdk.report.cpu_words import count_cpus, describe_cpu
from rvjdk.report.markdown import as_code, escaped, fenced
from rvjdk.report.measured import Facts
from rvjdk.results import Result, Verdict
from rvjdk.review import board_notes, code_diff, entries, excerpt, outcome, proof_table, scope_notes, stub_table
from rvjdk.review.code_diff import Measure
from rvjdk.review.entries import Entry, Standing
from rvjdk.review.pipeline import Review
from rvjdk.review.stub_table import Row, pair
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait
from rvjdk.tools.build.history import Revision
from rvjdk.tools.build.upstream_gate.model import Diagnostic

MOST_BYTES = 60_000
"""GitHub takes 65,536 characters in a comment."""
_OPEN_ROWS, _OPEN_FINDINGS, _OPEN_OMISSIONS, _OPEN_PLACES = 8, 6, 5, 4
_LONGEST_LINE, _MOST_DETAILS, _MOST_BLAMES = 400, 12, 8
# How many findings or listings a fold has, and a tenth of its rows. The first that fits is taken.
_FOLD_SIZES = (16, 8, 4, 2, 1, 0)


def headline(review: Review) -> str:
    found, state = review.diff, outcome.decide(review)
    sentences = [*outcome.describe_gaps_upstream(review), review.subject.why_identical.removesuffix(".")]
    seen = review.gate.judged if review.gate else ()
    if found.broke:
        sentences.append(f"Broke {_subjects(found.broke)}")
    if errors := [result for result in found.unjudged if result.verdict == Verdict.ERROR]:
        sentences.append(f"An error kept {_subjects(errors)} from being judged")
    elif found.unjudged:
        sentences.append(f"The base's cases differ, so it is not known what is new in {_subjects(found.unjudged)}")
    gaps = {
        "Changed but not judged": found.untested,
        "Named but not judged": outcome.unjudged_names(review),
        "Changed but not compiled": [name for name in review.subject.not_compiled if name not in seen],
        "Compiled but not tested": [name for name in review.subject.not_compiled if name in seen],
    }
    sentences += [f"{title}: {listed(names)}" for title, names in gaps.items() if names]
    if found.doubt and not found.broke:
        sentences.append(f"The check of the new JDK {found.doubt}")
    if review.why_no_upstream_tests:
        sentences.append("Upstream's tests could not be had")
    if review.places:
        sentences.append(f"The code of {counted(len(review.places), 'stub')} changed ({listed(list(review.places))})")
    elif review.compared and not review.unknown:
        sentences.append(
            f"No {'chosen ' if review.request.stubs else ''}stub's code changed, on {review.compared} CPUs"
        )
    if review.outside:
        sentences.append("There are changes outside the stubs")
    sentences += board_notes.for_headline(review.board)
    related = [result for result in found.already_broken if entries.is_related(review, result)]
    for title, results in (("Fixed", found.fixed), ("Already broken", related)):
        sentences += [f"{title}: {_subjects(results)}"] if results else []
    sentences += [limits.unseen(report) for report in review.heads if limits.unseen(report)][:1]
    return f"{state.upper().replace('-', ' ')}: {' '.join(f'{sentence}.' for sentence in sentences if sentence)}"


def _subjects(results: Sequence[Result]) -> str:
    """The stubs, and then the tests that blame none."""
    names = outcome.stubs_of(results)
    for result in (result for result in results if result.routine is None):
        if has_trait(result.suite, Trait.JUDGES_FLAGS):
            names.append("the JVM's flags")
        elif has_trait(result.suite, Trait.RUNS_UPSTREAM_TESTS):
            names.append(result.test_name)
        else:
            names.append("the JVM outside its stubs")
    return listed(list(dict.fromkeys(names)))


def text(review: Review, *, discloses: bool = False, folders: Iterable[Path] = ()) -> str:
    """`folders` are local ones that the reports do not know, such as the tree."""
    hidden = [*map(str, folders), *local_paths.list_folders([*review.heads, *review.bases])]
    rows, found = stub_table.build_rows(review, discloses=discloses), entries.list_entries(review, discloses=discloses)
    for size in _FOLD_SIZES:
        blocks = [
            f"### rvjdk: {escaped(headline(review))}",
            _bullets(_commits(review)),
            *_stubs(review, rows, size),
            *_times(review, size),
            *_findings(review, found, size),
            _section("What ran", map(_plain, scope_notes.list_runs(review))),
            *_omissions(review),
            *_folds(review, size),
        ]
        page = local_paths.without_folders("\n\n".join(filter(None, blocks)) + "\n", hidden)
        if len(page.encode(errors="replace")) <= MOST_BYTES:
            break
    return page


def _clipped(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"


def _plain(line: str) -> str:
    return escaped(_clipped(line))


def _code_block(lines: Iterable[str], language: str = "") -> str:
    return fenced((printable(_clipped(line)) for line in lines), language)


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _section(title: str, items: Iterable[str]) -> str:
    body = _bullets(items)
    return body and f"#### {title}\n{body}"


def _fold(title: str, blocks: Iterable[str]) -> str:
    """`title` is HTML, so it must be rvjdk's own words."""
    body = "\n\n".join(filter(None, blocks))
    return body and f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def _first(items: Sequence[str], most: int) -> list[str]:
    return [*items[:most], *([f"and {len(items) - most:,} more"] if len(items) > most else [])]


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]], most: int) -> str:
    """The cells are Markdown."""
    lines = [f"| {' | '.join(row)} |" for row in (titles, ["---"] * len(titles), *rows[:most])]
    more = ["", f"review.json has {len(rows) - most} more."] if len(rows) > most else []
    return "\n".join([*lines, *more]) if rows else ""


def _commits(review: Review) -> Iterator[str]:
    subject = review.subject
    base, head = subject.base_commit, subject.head_commit
    if base and head and base.commit == head.commit and head.has_edits:
        yield "**Change:** edits that are not committed" + (head.branch and f", on {as_code(_clipped(head.branch))}")
    else:
        yield f"**Change:** {_revision(head, subject.head_title)}"
    yield f"**Base:** {_revision(base, subject.base_title)}"
    if review.outside:
        more = "; the last fold has more" if len(review.outside) > 1 else ""
        yield f"**Outside the stubs:** {_plain(review.outside[0])}{more}"


def _revision(revision: Revision | None, title: str) -> str:
    if revision is None:
        return as_code(_clipped(title))
    # GitHub links a commit's id unless it is code.
    words = [revision.commit[:10], as_code(_clipped(revision.subject))]
    if revision.branch:
        words.append(f"on {as_code(_clipped(revision.branch))}")
    return " ".join(filter(None, words)) + (", with edits that are not committed" if revision.has_edits else "")


def _stubs(review: Review, rows: Sequence[Row], size: int) -> Iterator[str]:
    cells = list(map(_cells, rows))
    yield _table(stub_table.TITLES, cells[:_OPEN_ROWS], _OPEN_ROWS)
    if rest := cells[_OPEN_ROWS:]:
        yield _fold(counted(len(rest), "more changed stub"), [_table(stub_table.TITLES, rest, 10 * size)])
    if legend := " ".join(_legend(review)):
        yield f"*{legend}*"


def _legend(review: Review) -> Iterator[str]:
    proofs = [proof for stub in review.places for proof in proof_table.list_proofs(review, stub)]
    if any(proof.answer == proof_table.PROVED for proof in proofs):
        yield "A proof is for all data, at the lengths and VLENs in the last fold."
    if any(one.length for one in review.measures):
        has_cycles = any(all(one.figures) for one in review.cycles)
        cycles = ", and its cycles as LLVM's models estimate them" if has_cycles else ""
        untimed = "" if review.board and review.board.timings else "No time was measured. "
        yield f"{untimed}Speed is the instructions of one call, counted under QEMU{cycles}."
        if review.beside_java:
            yield "Beside Java, both counts are of a whole call of the Java API, compiled by C2."


def _times(review: Review, size: int) -> Iterator[str]:
    if (board := review.board) and board.timings:
        # Losses first, so that a short page keeps them.
        timings = sorted(board.timings, key=lambda timing: timing.stub not in board.losses)
        rows = [[*map(_plain, one.cells), one.remark.replace("LOSS", "**loss**")] for one in timings]
        titles = [*map(_plain, board_notes.titles(board)), ""]
        yield f"#### Times on a board\n{_table(titles, rows, max(10 * size, _OPEN_ROWS))}"
        yield f"*{' '.join(map(_plain, board_notes.legend(board)))}*"


def _cells(row: Row) -> list[str]:
    states = ", ".join(f"**{state.lower()}**" if state.isupper() else state for state in row.states)
    return [f"{escaped(row.stub)}<br>{states}", *(";<br>".join(map(escaped, cell)) for cell in row[2:])]


def _findings(review: Review, found: Sequence[Entry], size: int) -> Iterator[str]:
    new = [entry for entry in found if entry.standing in entries.NEW]
    old = [entry for entry in found if entry.standing in (Standing.FIXED, Standing.ALREADY_BROKEN)]
    diagnostics = list(map(_diagnostic, review.gate.diagnostics if review.gate else ()))
    titles = [_title(entry) for entry in new]
    # Neither kind may crowd out the other.
    room = max(_OPEN_FINDINGS // 2, _OPEN_FINDINGS - len(titles))
    items = list(dict.fromkeys([*diagnostics[:room], *titles, *diagnostics[room:], *map(_title, old)]))
    shown = items[:_OPEN_FINDINGS]
    tally = [f"{len(items) - len(shown):,} more in the fold below."] if len(items) > len(shown) else []
    if unrelated := sum(entry.standing == Standing.UNRELATED for entry in found):
        tally.append(f"{counted(unrelated, 'defect')} outside the change, which the base has too.")
    yield _section("Findings", [*shown, *filter(None, [" ".join(tally)])])
    blocks = [_bullets(_first(items[len(shown) :], 2 * size))]
    evidenced = [entry for entry in (*new, *old) if not entry.is_withheld]
    for entry in evidenced[:size]:
        blocks += [f"**{entry.standing}** {_plain(entry.facts.title)}", _evidence(entry.facts)]
    if len(evidenced) > size:
        blocks.append(f"The checks' own reports have the evidence for {len(evidenced) - size:,} more.")
    if any(entry.is_withheld for entry in (*new, *old)):
        blocks.append(disclosure.WHY)
    yield _fold("The findings in full" if evidenced or len(items) > len(shown) else "What is withheld", blocks)


def _diagnostic(one: Diagnostic) -> str:
    return f"**Compiler {one.severity}** at {as_code(one.place)}: {as_code(_clipped(one.message))}"


def _title(entry: Entry) -> str:
    facts = entry.facts
    title = f"**{entry.standing}** {_plain(facts.title)}"
    if entry.standing not in entries.NEW:
        return title
    if entry.finding.example.symptom == DOES_NOT_START and facts.details:
        title += f"<br>{_plain(facts.details[0])}"
    for label, blames in (("at", facts.blamed), ("the failing case ran the changed", facts.changed)):
        if places := sorted({blame.lines[0] for blame in blames}, key=_in_file_order):
            title += f"<br>{label} {', '.join(_first(_places(places), _OPEN_PLACES))}"
    return title


def _in_file_order(place: str) -> tuple[str, int]:
    file, _, number = place.rpartition(":")
    return file, int(number)


def _places(places: Sequence[str]) -> list[str]:
    """A file is named once."""
    files = [place.rpartition(":")[0] for place in places]
    pairs = zip(places, files, ["", *files], strict=False)
    return [as_code(place.removeprefix(file) if file == before else place) for place, file, before in pairs]


def _evidence(facts: Facts) -> str:
    lines = _first(facts.details, _MOST_DETAILS)
    for label, blames in (("", facts.blamed), ("changed, and run by this case: ", facts.changed)):
        for blame in blames[:_MOST_BLAMES]:
            lines += ["", f"{label}{blame.instruction}", *source.trace(blame, str)]
        if len(blames) > _MOST_BLAMES:
            lines += ["", f"and {counted(len(blames) - _MOST_BLAMES, 'more line')}"]
    return _code_block(lines) if lines else ""


def _omissions(review: Review) -> Iterator[str]:
    items = list(map(_plain, scope_notes.list_omissions(review)))
    yield _section("Not run", items[:_OPEN_OMISSIONS])
    if rest := items[_OPEN_OMISSIONS:]:
        yield _fold(f"{len(rest):,} more that did not run", [_bullets(_first(rest, 12))])


def _folds(review: Review, size: int) -> Iterator[str]:
    shown = code_diff.choose_listings(review.measures)[:size]
    blocks = [block for measure in shown for block in _listing(review, measure)]
    if left := len({measure.stub for measure in review.measures}) - len(shown):
        blocks.append(f"stubs.diff has the code of {counted(left, 'more stub')}.")
    yield _fold("The changed code that runs most often", blocks)
    notes = [*scope_notes.list_details(review), *scope_notes.list_unchanged(review)]
    blocks = [
        _proofs(review, 10 * size),
        _counts(review, 10 * size),
        *_cycles(review, 10 * size),
        _bullets(_first([*map(_plain, notes)], 8 * size)),
    ]
    yield _fold("Figures, setting and limits", blocks)


def _cpu_of(review: Review, measure: Measure) -> str:
    cpus = [cpu for cpu in review.places.get(measure.stub, ()) if cpu.name == measure.profile]
    return describe_cpu(cpus[0]) if cpus else measure.profile


def _listing(review: Review, measure: Measure) -> list[str]:
    title = f"{measure.stub}, on a CPU with {_cpu_of(review, measure)}."
    if measure.times:
        title += f" The counts are for one call with {measure.length:,} bytes."
    return [escaped(title), _code_block(excerpt.make_excerpt(measure.rows, measure.times, measure.chains), "diff")]


def _proofs(review: Review, most: int) -> str:
    cpus: dict[tuple[str, ...], list[Profile]] = {}
    for stub in review.places:
        for proof in proof_table.list_proofs(review, stub):
            words = f"{proof.answer}{' ' if proof.answer == proof_table.PROVED else ': '}{proof.words}"
            cpus.setdefault((stub, proof.against, words.removesuffix(": ")), []).append(proof.profile)
    rows = [[stub, count_cpus(own), against, words] for (stub, against, words), own in cpus.items()]
    return _table(["stub", "on", "against the", "proof"], [list(map(_plain, row)) for row in rows], most)


def _counts(review: Review, most: int) -> str:
    rows = []
    for one in review.measures:
        executed = f"{_figures(one.executed)}, for {one.length:,} bytes" if one.length else "not counted"
        rows.append([one.stub, _cpu_of(review, one), _figures(one.sizes), executed])
    for stub, java in review.beside_java.items():
        executed = f"{_figures([java.java, java.with_stub])}, for {java.length:,} bytes"
        rows.append([f"{stub}, through the Java API", describe_cpu(java.profile), "", executed])
    titles = ["stub", "on a CPU with", "instructions in the stub", "executed in one call"]
    return _table(titles, [list(map(escaped, row)) for row in rows], most)


def _cycles(review: Review, most: int) -> Iterator[str]:
    rows = [
        [one.stub, one.core.name, f"{_figures(one.figures)}, for {one.length:,} bytes", one.remark]
        for one in review.cycles
    ]
    titles = ["stub", "core", "estimated cycles in one call", "change"]
    yield _table(titles, [list(map(_plain, row)) for row in rows], most)
    estimated = dict.fromkeys(one.core for one in review.cycles)
    notes = [estimate.NOT_MODELLED, *(core.caveat for core in estimated)] if estimated else []
    if lacking := [core.name for core in review.without_stubs]:
        notes.append(f"Neither JDK generates a changed stub for the {all_listed(lacking)}.")
    if same := [core.name for core in review.cores if core not in estimated and core not in review.without_stubs]:
        notes.append(f"The code that runs on the {all_listed(same)} did not change.")
    yield escaped(" ".join(filter(None, notes)))


def _figures(values: Iterable[int | None]) -> str:
    return pair(*("none" if value is None else f"{value:,}" for value in values))
