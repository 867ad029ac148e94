"""A review from two JDKs to its findings."""

import itertools
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from multiprocessing.pool import AsyncResult, ThreadPool
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.check import emulator
from rvjdk.check.auto.choice import Selections
from rvjdk.cycles import cores
from rvjdk.cycles.cores import Core
from rvjdk.intrinsics import registry
from rvjdk.jvm.buffers import Rooms
from rvjdk.report.diff import Diff, diff
from rvjdk.report.model import Report, results_of
from rvjdk.request import ANY_STUB, Request, UpstreamTests
from rvjdk.results import Result
from rvjdk.review import (
    asked_tests,
    base_proofs,
    checks,
    code_diff,
    comparison,
    cycle_table,
    gate_job,
    huge_calls,
    java_counts,
    on_board,
    scope,
    surroundings,
)
from rvjdk.review.asked_tests import AskedTest
from rvjdk.review.base_proofs import BaseProof
from rvjdk.review.checks import Checks, Side
from rvjdk.review.code_diff import Measure
from rvjdk.review.cycle_table import Cycles
from rvjdk.review.huge_calls import HugeCalls
from rvjdk.review.java_counts import BesideJava
from rvjdk.review.on_board import OnBoard
from rvjdk.review.sides import Binaries, Sources, Subject
from rvjdk.review.surroundings import Differences
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import userstubs
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import groups, sources
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import suite_with
from rvjdk.tools import jdk
from rvjdk.tools.build.upstream_gate.model import GateResult

STEPS = 5
"""After those that give the two JDKs. --test and --board each add one."""
_FOR_ALL_CODE = ("rv64gc", "v256-strict", "max")


@dataclass
class Review:
    subject: Subject
    request: Request
    """What all its checks have in common."""
    places: dict[str, list[Profile]] = field(default_factory=dict)
    """By changed stub: the tested profiles on which its code differs."""
    audiences: dict[str, str] = field(default_factory=dict)
    """By changed stub: all the CPUs on which it differs, in words."""
    compared: int = 0
    """On how many CPUs the JDKs were asked for their stubs."""
    unsurveyed: list[str] = field(default_factory=list)
    """The stubs to which no edit leads, and whose code is the same on those CPUs."""
    outside: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    """Stubs that changed and that rvjdk cannot judge."""
    rooms: Rooms = field(default_factory=dict)
    """The least room in each stub buffer of the new JDK."""
    measures: list[Measure] = field(default_factory=list)
    beside_java: dict[str, BesideJava] = field(default_factory=dict)
    cores: list[Core] = field(default_factory=list)
    without_stubs: list[Core] = field(default_factory=list)
    """The cores for which neither JDK generates a changed stub."""
    cycles: list[Cycles] = field(default_factory=list)
    huge: HugeCalls = field(default_factory=HugeCalls)
    base_proofs: list[BaseProof] = field(default_factory=list)
    heads: list[Report] = field(default_factory=list)
    bases: list[Report] = field(default_factory=list)
    unrepeated: list[Result] = field(default_factory=list)
    """Failed upstream tests that the base did not run, since direct calls show that their stub broke."""
    why_no_upstream_tests: str = ""
    diff: Diff = field(default_factory=Diff)
    gate: GateResult | None = None
    """What upstream's gate says of the edited files. None if there is no source, as with --base-jdk."""
    is_debug: bool = False
    """Whether both JDKs have HotSpot's assertions."""
    configure_options: tuple[str, ...] = ()
    """The user's, with which both JDKs were built. They may name local paths."""
    asked_tests: list[AskedTest] = field(default_factory=list)
    board: OnBoard | None = None


def run_review(
    sides: Sources | Binaries,
    request: Request,
    folder: Path,
    asked_cores: Sequence[Core] | None = None,
    test_names: Sequence[str] = (),
    board: OnBoard | None = None,
) -> Review:
    """Each check writes its report to a folder in `folder`. `test_names` are those of --test."""
    review = Review(sides.subject, request, outside=list(sides.subject.outside), board=board)
    if sides.change and sides.source:
        chosen = sides.source.request.choices
        review.is_debug, review.configure_options = chosen.is_debug, chosen.options
    wanted = _find_asked_tests(sides, request, test_names) if test_names else None
    with gate_job.gate_meanwhile(sides.change, request) as wait_for_gate:
        if wanted or not review.subject.why_identical:
            with tempfile.TemporaryDirectory(prefix="rvjdk-") as scratch:
                _build_and_test(review, sides, Path(scratch), folder, asked_cores, wanted)
        review.gate = wait_for_gate()
    return review


def _find_asked_tests(sides: Sources | Binaries, request: Request, names: Sequence[str]) -> asked_tests.Wanted:
    root = request.upstream.root
    if root is None and sides.source:
        if not any((sides.source.folder / "test").glob("**/TEST.ROOT")):
            raise BadInput(f"--test: {sides.source.folder} has no jtreg tests; check them out, or give --test-root")
        root = sources.given_root(sides.source.folder)
    return asked_tests.find_tests(names, root or sources.matching_root(jdk.resolve(sides.head())), sides.find_edited)


def _build_and_test(
    review: Review,
    sides: Sources | Binaries,
    scratch: Path,
    folder: Path,
    asked_cores: Sequence[Core] | None,
    wanted: asked_tests.Wanted | None,
) -> None:
    stubs = [stub for stub in review.request.chosen_stubs if not registry.is_library(stub)]
    base, head = _start_both(review, sides, scratch, stubs)
    is_same_jdk = base.target.jdk.identity == head.target.jdk.identity
    if is_same_jdk and review.subject.is_hotspot_only and not review.subject.why_identical:
        review.subject = replace(review.subject, why_identical="The edit compiles to the same libjvm.so.")
        review.outside = []
    if not review.subject.why_identical:
        with_tests = _compare_and_check(review, base, head, stubs, folder, asked_cores)
        heads = [replace(one, results=[r for r in one.results if r not in review.unrepeated]) for one in review.heads]
        review.diff = diff(review.bases, heads, changed=[*review.places, *review.unknown])
        if review.board:
            ui.step("Testing and measuring on the board")
            changed = [stub for stub in review.places if stub in stubs]
            on_board.test_and_measure(review.board, with_tests, (base, head), changed, folder)
            _take_over(review, review.board.checks)
            review.diff = asked_tests.merge(review.diff, review.board.diff)
    if wanted:
        ui.step("Running the tests that --test names")
        both = Side(base, review.request, folder / "base"), Side(head, review.request, folder / "head")
        found = asked_tests.run_tests(wanted, *both, asked_tests.choose_profiles(review.places))
        _take_over(review, found.checks)
        review.asked_tests, review.diff = found.asked, asked_tests.merge(review.diff, found.diff)


def _start_both(review: Review, sides: Sources | Binaries, scratch: Path, stubs: list[str]) -> tuple[Context, Context]:
    request = review.request
    userstubs.vet(tuple(stubs), request.seed)
    base = Context.start(request.on_jdk(sides.base()).target, scratch / "base", seed=request.seed)
    base = emulator.on_strict_qemu(base)
    # Both sides must run on one QEMU, even if the strict one could be built a moment later.
    request = replace(request, target=replace(request.target, qemu=base.spec.qemu or "debian"))
    review.request = request = replace(request, base_jdk=base.target.jdk.home)
    beside_a_build = replace(request, workers=max(request.workers - 1, 1))
    with comparison.surveying_meanwhile(beside_a_build, base, stubs, review.subject.suspects):
        head = Context.start(request.on_jdk(sides.head(), sides.source).target, scratch / "head", seed=request.seed)
    review.subject = sides.built_subject()
    return base, head


def _compare_and_check(
    review: Review, base: Context, head: Context, stubs: list[str], folder: Path, asked_cores: Sequence[Core] | None
) -> Request:
    """Returns the review's request, with upstream's tests of the changed stubs."""
    ui.step("Comparing the two JDKs")
    selections, changed_library = _compare(review, base, head, stubs)
    request, changed = review.request, [stub for stub in review.places if stub in stubs]
    if changed and request.has_suite(Trait.RUNS_UPSTREAM_TESTS):
        request = replace(request, upstream=_select_upstream_tests(review, head, changed, selections))

    def sides(suffix: str) -> tuple[Side, Side]:
        return Side(base, request, folder / f"base{suffix}"), Side(head, request, folder / f"head{suffix}")

    with ThreadPool(min(request.workers, 2)) as pool:
        chores: list[AsyncResult[None]] = []

        def begin_chores(heads: Sequence[Result]) -> None:
            """Each keeps only one core busy, so they run beside the tests that are left."""
            ui.step("Testing the base, where its code differs or the new JDK has a fault")
            chores.append(pool.apply_async(_make_huge_calls, (review, base, head, changed, heads, folder)))
            chores.append(pool.apply_async(_count, (review, base, head, changed, asked_cores)))
            for chore in chores if request.workers == 1 else ():
                chore.wait()

        ui.step("Testing the new JDK")
        _take_over(review, checks.check_both(*sides(""), selections, review.places, begin_chores))
        ui.step("Huge calls, instruction counts and cycles" + ("" if changed else ": no stub's code changed"))
        with ui.progress("Finishing these", quiet=all(chore.ready() for chore in chores)):
            for chore in chores:
                chore.get()
    _take_over(review, Checks(review.huge.heads, review.huge.bases))
    library = _library_to_test(review, changed_library)
    ui.step("Testing the library" + ("" if library else ": the change does not reach it"))
    if library:
        chosen = {cpu: {(scope.DIRECT, name) for name in library} for cpu in scope.named(scope.LIBRARY_SPREAD)}
        _take_over(review, checks.check_both(*sides("-library"), chosen, review.places))
    if request.has_suite(Trait.PROVES):
        found = base_proofs.prove_equal(request, (base, head), review.places, results_of(review.heads), folder)
        review.base_proofs = found.made
        _take_over(review, Checks(found.heads, found.bases))
    return request


def _make_huge_calls(
    review: Review, base: Context, head: Context, changed: Sequence[str], heads: Sequence[Result], folder: Path
) -> None:
    if review.request.has_suite(Trait.CALLS_DIRECTLY):
        places = {stub: review.places[stub] for stub in changed}
        review.huge = huge_calls.make_calls(review.request, (base, head), places, heads, folder)


def _take_over(review: Review, found: Checks) -> None:
    review.heads += found.heads
    review.bases += found.bases
    review.unrepeated += found.unrepeated


def _library_to_test(review: Review, changed: Sequence[str]) -> list[str]:
    if not review.request.has_suite(Trait.CALLS_DIRECTLY):
        return []
    reached = {*changed, *review.request.named, *review.subject.with_other_calls}
    asked = filter(registry.is_library, review.request.stubs or registry.library())
    return [name for name in asked if review.outside or name in reached]


def _compare(review: Review, base: Context, head: Context, stubs: list[str]) -> tuple[Selections, list[str]]:
    """What to test of `stubs`, and the routines of the library that changed."""
    request = review.request
    # A survey often waits for one answer.
    with ThreadPool(1) as pool:
        rest = pool.apply_async(surroundings.compared, (base, head, scope.named(_FOR_ALL_CODE), request.workers))
        found = comparison.compare_stubs(request, base, head, stubs, review.subject.suspects)
        others = rest.get()
    review.places, review.compared, review.rooms = found.changes.places, found.cpus, found.rooms
    review.unsurveyed, review.audiences = found.unsurveyed, found.audiences
    library = _note_other_differences(review, base, head, others)
    selections = found.changes.selections
    _add_unchanged_stubs(review, head, stubs, found.without_closure, selections)
    if others.flags or any("vm_version" in name or "globals" in name for name in review.subject.files):
        scope.add(selections, scope.named(scope.RICHEST), [(suite_with(Trait.JUDGES_FLAGS), ANY_STUB)])
    return selections, library


def _note_other_differences(review: Review, base: Context, head: Context, found: Differences) -> list[str]:
    """Returns the routines of the library that changed."""
    asked = review.request.stubs
    library = [name for name in found.code if registry.is_library(name) and (not asked or name in asked)]
    for name in library:
        profile, old, new = found.code[name]
        review.places[name] = [profile]
        review.measures.append(code_diff.of_code(name, profile, old, new))
    others = [name for name in found.code if name not in registry.stubs()]
    review.unknown = [
        name for name in others if any(name in side.early_probe(found.code[name][0]).unchecked for side in (base, head))
    ]
    if others := [name for name in others if name not in review.unknown]:
        review.outside.append(f"the generated code of {ui.listed(others)}")
    if unforeseen := [words for flag, words in found.flags.items() if flag not in review.subject.flags]:
        review.outside.append(f"the final value of {ui.listed(unforeseen)}")
    return library


def _add_unchanged_stubs(
    review: Review, head: Context, stubs: list[str], without_closure: list[str], selections: Selections
) -> None:
    switched = review.subject.with_other_calls - review.places.keys()
    reached = [stub for stub in stubs if review.outside or stub in switched]
    scope.add(selections, scope.named(scope.SPREAD), itertools.product([scope.DIRECT, scope.FROM_JAVA], reached))
    (richest,) = scope.named(scope.RICHEST)
    others = [s for s in stubs if s in (*review.request.named, *without_closure) and s not in review.places]
    if not review.places:
        # An edit that shows in no instruction may lie in a table that only some CPUs use.
        scope.add(selections, scope.named(scope.SPREAD), itertools.product([scope.DIRECT], without_closure))
        # A review that has put no stub to the test shows nothing, not even that the JVM works.
        others += [stub for stub in stubs if stub in head.early_probe(richest).variants][:1]
    scope.add(selections, [richest], itertools.product([scope.DIRECT], others))


def _select_upstream_tests(
    review: Review, head: Context, changed: Sequence[str], selections: Selections
) -> UpstreamTests:
    """Each test runs on one profile, where its stubs changed. Both JDKs get the new tests."""
    described = [test for test in groups.load(["all"]) if set(test.stubs) & set(changed)]
    if not described:
        return UpstreamTests()
    chosen = sources.chosen(head.target.jdk, review.request.upstream.root, described, [])
    if chosen.root is None:
        review.why_no_upstream_tests = chosen.why_no_root
        return UpstreamTests()
    tests = [test for test in chosen.tests if (chosen.root / test.file).is_file()]
    for test in tests:
        left = [stub for stub in changed if stub in test.stubs]
        while left:
            hosts = {profile: _having(review, head, profile, left) for stub in left for profile in review.places[stub]}
            best = max(hosts, key=lambda profile: (len(hosts[profile]), len(profile.extensions)), default=None)
            if best is None or not hosts[best]:
                break
            scope.add(selections, [best], itertools.product([suite_with(Trait.RUNS_UPSTREAM_TESTS)], hosts[best]))
            left = [stub for stub in left if stub not in hosts[best]]
    return UpstreamTests(tuple(tests), root=chosen.root)


def _having(review: Review, head: Context, profile: Profile, stubs: Sequence[str]) -> list[str]:
    return [stub for stub in stubs if profile in review.places[stub] and code_diff.code_of(head, profile, stub)]


def _count(review: Review, base: Context, head: Context, changed: Sequence[str], asked: Sequence[Core] | None) -> None:
    if not changed:
        return
    try:
        review.cores = [cores.named(name) for name in cycle_table.USUAL_CORES] if asked is None else list(asked)
    except HarnessError as error:
        review.subject = replace(review.subject, caveats=(*review.subject.caveats, f"Cycles: {error}."))
    with ThreadPool(review.request.workers) as pool:
        cycles = pool.starmap_async(cycle_table.compare_cycles, [(core, base, head, changed) for core in review.cores])
        work = [(base, head, *pair) for pair in _places_to_count(review, base, head, changed).items()]
        review.measures += itertools.chain(*pool.starmap(code_diff.measure_stubs, work))
        review.measures = code_diff.add_lines(head, review.measures, review.places)
        counts = pool.starmap(java_counts.compare_with_java, [(base, head, s, review.places[s]) for s in changed])
        review.beside_java = {stub: count for stub, count in zip(changed, counts, strict=True) if count}
        review.cycles = list(itertools.chain(*cycles.get()))
    review.without_stubs = [
        core
        for core in review.cores
        if not any(code_diff.code_of(side, core.profile, stub) for side in (base, head) for stub in changed)
    ]


def _places_to_count(review: Review, base: Context, head: Context, changed: Sequence[str]) -> dict[Profile, list[str]]:
    """The poorest and the richest profile on which each stub changed."""
    wanted: dict[Profile, list[str]] = {}
    for stub in changed:
        ordered = sorted(review.places[stub], key=lambda profile: len(profile.extensions))
        by_code = {tuple(code_diff.bytes_of(side, cpu, stub) for side in (base, head)): cpu for cpu in ordered[::-1]}
        distinct = list(by_code.values())
        for profile in dict.fromkeys(distinct[-1:] + distinct[:1]):
            wanted.setdefault(profile, []).append(stub)
    return wanted
