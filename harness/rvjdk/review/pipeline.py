"""A review from two JDKs to its findings."""

import contextlib
import itertools
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import HarnessError
from rvjdk.check import emulator
from rvjdk.check.auto import choice, extremes
from rvjdk.check.auto.choice import Selections
from rvjdk.check.auto.questions import open_questions
from rvjdk.check.auto.space import Space
from rvjdk.check.auto.survey import Survey
from rvjdk.cycles import cores
from rvjdk.cycles.cores import Core
from rvjdk.intrinsics import registry
from rvjdk.jvm import guestcode
from rvjdk.jvm.buffers import Rooms
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.target import known_flags
from rvjdk.report.diff import Diff, diff
from rvjdk.report.model import Report, results_of
from rvjdk.request import Request, UpstreamTests
from rvjdk.results import Result
from rvjdk.review import checks, code_diff, cycle_table, huge_calls, scope, surroundings
from rvjdk.review.checks import Side
from rvjdk.review.code_diff import Measure
from rvjdk.review.cycle_table import Cycles
from rvjdk.review.huge_calls import HugeCalls
from rvjdk.review.sides import Binaries, Sources, Subject
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import userstubs
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import groups, sources
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import suite_with, suites_with

_LONGEST_PROBE = 5


@dataclass
class Review:
    subject: Subject
    request: Request
    """What all its checks have in common."""
    places: dict[str, list[Profile]] = field(default_factory=dict)
    """By changed stub: the tested profiles on which its code differs."""
    compared: int = 0
    """On how many CPUs the JDKs were asked for their stubs."""
    sampled: int = 0
    """If the stubs that seem unchanged were only compared on a sample of CPUs: its size."""
    outside: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    """Stubs that changed and that rvjdk cannot judge."""
    rooms: Rooms = field(default_factory=dict)
    """The least room in each stub buffer of the new JDK."""
    measures: list[Measure] = field(default_factory=list)
    cores: list[Core] = field(default_factory=list)
    without_stubs: list[Core] = field(default_factory=list)
    """The cores for which neither JDK generates a changed stub."""
    cycles: list[Cycles] = field(default_factory=list)
    huge: HugeCalls = field(default_factory=HugeCalls)
    heads: list[Report] = field(default_factory=list)
    bases: list[Report] = field(default_factory=list)
    unrepeated: list[Result] = field(default_factory=list)
    """Failed upstream tests that the base did not run, since direct calls show that their stub broke."""
    why_no_upstream_tests: str = ""
    diff: Diff = field(default_factory=Diff)


def run_review(
    sides: Sources | Binaries, request: Request, folder: Path, asked_cores: Sequence[Core] | None = None
) -> Review:
    """Each check writes its report to a folder in `folder`."""
    review = Review(sides.subject, request, outside=list(sides.subject.outside))
    if sides.subject.why_identical:
        return review
    stubs = [stub for stub in request.chosen_stubs if not registry.is_library(stub)]
    userstubs.vet(tuple(stubs), request.seed)
    with tempfile.TemporaryDirectory(prefix="rvjdk-") as scratch:
        base = Context.start(request.on_jdk(sides.base()).target, Path(scratch, "base"), seed=request.seed)
        base = emulator.on_strict_qemu(base)
        # Both sides must run on one QEMU, even if the strict one could be built a moment later.
        review.request = request = replace(request, target=replace(request.target, qemu=base.spec.qemu or "debian"))
        with _surveying_meanwhile(review, base, stubs):
            head = Context.start(request.on_jdk(sides.head()).target, Path(scratch, "head"), seed=request.seed)
        review.subject = sides.built_subject()
        is_same_jdk = base.target.jdk.identity == head.target.jdk.identity
        if is_same_jdk and review.subject.is_hotspot_only and not review.subject.not_compiled:
            subject = replace(review.subject, why_identical="The edit compiles to the same libjvm.so.")
            return Review(subject, request)
        _compare_and_check(review, base, head, stubs, folder, asked_cores)
    heads = [replace(one, results=[r for r in one.results if r not in review.unrepeated]) for one in review.heads]
    review.diff = diff(review.bases, heads, changed=[*review.places, *review.unknown])
    return review


def _compare_and_check(
    review: Review, base: Context, head: Context, stubs: list[str], folder: Path, asked_cores: Sequence[Core] | None
) -> None:
    request, selections = review.request, _compare(review, base, head, stubs)
    library = _library_to_test(review, _compare_the_rest(review, base, head, stubs, selections))
    changed = [stub for stub in review.places if stub in stubs]
    if changed and request.has_suite(Trait.RUNS_UPSTREAM_TESTS):
        request = replace(request, upstream=_select_upstream_tests(review, head, changed, selections))

    def measure() -> None:
        if changed:
            review.measures += _measures(review, base, head, changed)
            _estimate(review, base, head, changed, asked_cores)

    def check_both(common: Request, chosen: Selections, suffix: str, meanwhile: Callable[[], None]) -> None:
        old, new = (
            Side(common.on_jdk(side.target.jdk.argument), folder / f"{name}{suffix}")
            for side, name in ((base, "base"), (head, "head"))
        )
        found = checks.check_both(old, new, chosen, review.places, meanwhile)
        review.heads += found.heads
        review.bases += found.bases
        review.unrepeated += found.unrepeated

    check_both(request, selections, "", measure)
    if request.has_suite(Trait.CALLS_DIRECTLY):
        places = {stub: review.places[stub] for stub in changed}
        review.huge = huge_calls.make_calls(review.request, (base, head), places, results_of(review.heads), folder)
        review.heads += review.huge.heads
        review.bases += review.huge.bases
    if library:
        chosen = {cpu: {(scope.DIRECT, name) for name in library} for cpu in scope.named(scope.LIBRARY_SPREAD)}
        check_both(request, chosen, "-library", lambda: None)


def _library_to_test(review: Review, changed: Sequence[str]) -> list[str]:
    if not review.request.has_suite(Trait.CALLS_DIRECTLY):
        return []
    asked = filter(registry.is_library, review.request.stubs or registry.library())
    return [name for name in asked if review.outside or name in changed or name in review.request.named]


@contextlib.contextmanager
def _surveying_meanwhile(review: Review, base: Context, stubs: Sequence[str]) -> Iterator[None]:
    """An incremental build uses one core. The others fill the cache with answers; any error comes up again later."""
    request = replace(review.request, workers=max(review.request.workers - 1, 1))
    space, stop = Space(known_flags(base.target)), threading.Event()

    def survey() -> None:
        with open_questions(request, base, stubs, stop) as ask:
            Survey(space, () if review.subject.is_one_spot else stubs, ask)

    guestcode.agent()
    with ThreadPool(1) as pool:
        started = pool.apply_async(survey)
        try:
            yield
        finally:
            stop.set()
            started.wait(_LONGEST_PROBE)


def _compare(review: Review, base: Context, head: Context, stubs: Sequence[str]) -> Selections:
    space = Space(known_flags(base.target) | known_flags(head.target))
    probes: dict[Profile, Probe] = {}
    chosen = stubs
    with (
        ui.progress("Comparing the stubs of the two JDKs"),
        open_questions(review.request, base, stubs) as ask_base,
        open_questions(review.request, head, stubs, probes=probes) as ask_head,
    ):
        if review.subject.is_one_spot:
            # Once such an edit has shown itself, surveying all other stubs twice is not worth minutes.
            old, new = (Survey(space, (), ask).answers for ask in (ask_base, ask_head))
            seen = [stub for stub in stubs if any(old[cpu].get(stub) != new[cpu].get(stub) for cpu in new)]
            if 0 < len(seen) < len(stubs):
                stubs, review.sampled = seen, len(new)
        before, after = Survey(space, stubs, ask_base), Survey(space, stubs, ask_head)
        changed = scope.changed_stubs(before, after, stubs)
        changes = scope.changes(before, after, changed, is_strict=head.target.machine.emulator.is_strict)
        found = extremes.find_extremes(after, changed, ask_head, probes)
    review.places, review.compared, review.rooms = changes.places, len(after.answers), found.rooms
    # Any edit can fill a buffer. One stub is enough to start the JVM.
    for profile, pairs in choice.on_extremes(found, review.request.suites, changed or chosen[:1]).items():
        scope.add(changes.selections, [profile], pairs)
    return changes.selections


def _compare_the_rest(
    review: Review, base: Context, head: Context, stubs: list[str], selections: Selections
) -> list[str]:
    """Adds the tests of stubs whose code is the same. Returns the routines of the library that changed."""
    asked = review.request.stubs
    found = surroundings.compared(base, head, scope.named(("rv64gc", "v256-strict", "max")), review.request.workers)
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
    if found.flags:
        review.outside.append(f"the final value of {ui.listed(list(found.flags.values()))}")
    touches_flags = any("vm_version" in name or "globals" in name for name in review.subject.files)
    flags_differ = bool(found.flags) or touches_flags
    # An edit that shows in no instruction may lie in a table that only some CPUs use.
    suites = [] if review.places else [scope.DIRECT]
    if review.outside:
        suites = list(suites_with(Trait.CALLS_DIRECTLY | Trait.CALLS_FROM_JAVA))
    for profile, pairs in scope.for_unchanged_code(stubs, suites, flags_differ=flags_differ).items():
        scope.add(selections, [profile], pairs)
    return library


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


def _measures(review: Review, base: Context, head: Context, changed: Sequence[str]) -> Iterator[Measure]:
    """On the poorest and the richest profile on which each stub changed."""
    wanted: dict[Profile, list[str]] = {}
    for stub in changed:
        ordered = sorted(review.places[stub], key=lambda profile: len(profile.extensions))
        by_code = {tuple(code_diff.bytes_of(side, cpu, stub) for side in (base, head)): cpu for cpu in ordered[::-1]}
        distinct = list(by_code.values())
        for profile in dict.fromkeys(distinct[-1:] + distinct[:1]):
            wanted.setdefault(profile, []).append(stub)
    with ThreadPool(review.request.workers) as pool, ui.progress("Counting instructions", quiet=not wanted):
        yield from itertools.chain(
            *pool.starmap(code_diff.measure_stubs, [(base, head, *pair) for pair in wanted.items()])
        )


def _estimate(
    review: Review, base: Context, head: Context, changed: Sequence[str], asked: Sequence[Core] | None
) -> None:
    try:
        review.cores = [cores.named(name) for name in cycle_table.USUAL_CORES] if asked is None else list(asked)
    except HarnessError as error:
        review.subject = replace(review.subject, caveats=(*review.subject.caveats, f"Cycles: {error}."))
    with ThreadPool(review.request.workers) as pool, ui.progress("Estimating cycles", quiet=not review.cores):
        work = [(core, base, head, changed) for core in review.cores]
        review.cycles = list(itertools.chain(*pool.starmap(cycle_table.compare_cycles, work)))
    review.without_stubs = [
        core
        for core in review.cores
        if not any(code_diff.code_of(side, core.profile, stub) for side in (base, head) for stub in changed)
    ]
