"""A review from two JDKs to its findings."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import HarnessError
from rvjdk.check.auto import questions
from rvjdk.check.auto.space import Space
from rvjdk.check.auto.survey import Survey
from rvjdk.check.plan import Options, Plan
from rvjdk.cycles import cores
from rvjdk.cycles.cores import Core
from rvjdk.intrinsics import registry, unchecked
from rvjdk.jvm import guestcode
from rvjdk.jvm.target import known_flags
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.report.model import Report, results_of
from rvjdk.results import Result
from rvjdk.review import code_diff, cycle_table, judging, running, scope, surroundings
from rvjdk.review.code_diff import Measure
from rvjdk.review.cycle_table import Cycles
from rvjdk.review.judging import Judgement
from rvjdk.review.scope import Duties
from rvjdk.review.sides import Binaries, Sources, Subject
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import userstubs
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import groups, sources

_LIBRARY_FOLDERS = ("base-library", "head-library")
_LONGEST_PROBE = 5


@dataclass
class Review:
    subject: Subject
    settings: Options
    places: dict[str, list[Profile]] = field(default_factory=dict)
    """By changed stub: the tested profiles on which its code differs."""
    compared: int = 0
    """On how many CPUs the JDKs were asked for their stubs."""
    sampled: int = 0
    """If the stubs that seem unchanged were only compared on a sample of CPUs: its size."""
    outside: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    """Crypto stubs that changed and that rvjdk cannot judge."""
    measures: list[Measure] = field(default_factory=list)
    cores: list[Core] = field(default_factory=list)
    cycles: list[Cycles] = field(default_factory=list)
    heads: list[Report] = field(default_factory=list)
    bases: list[Report] = field(default_factory=list)
    unrepeated: list[Result] = field(default_factory=list)
    """Failed upstream tests that the base did not run, since direct calls show that their stub broke."""
    judgement: Judgement = field(default_factory=Judgement)


def conduct(
    sides: Sources | Binaries,
    spec: TargetSpec,
    settings: Options,
    folder: Path,
    seed: int,
    asked_cores: Sequence[Core] | None = None,
) -> Review:
    review = Review(sides.subject, settings, outside=list(sides.subject.outside))
    if sides.subject.why_identical:
        return review
    stubs = [stub for stub in settings.stubs or registry.default() if not registry.is_library(stub)]
    userstubs.vet(tuple(stubs), seed)
    base = Context.start(replace(spec, jdk=sides.base()), folder / "base", seed=seed)
    with _surveying_meanwhile(review, base, stubs):
        head = Context.start(replace(spec, jdk=sides.head()), folder / "head", seed=seed)
    review.subject = sides.built_subject()
    is_same_jdk = base.target.jdk.identity == head.target.jdk.identity
    if is_same_jdk and review.subject.is_hotspot_only and not review.subject.not_compiled:
        review.subject, review.outside = (
            replace(review.subject, why_identical="The edit compiles to the same libjvm.so."),
            [],
        )
        return review
    duties = _compare(review, base, head, stubs)
    library = _compare_the_rest(review, base, head, stubs, duties)
    changed = [stub for stub in review.places if stub in stubs]
    if changed and "jtreg" in settings.suites:
        base, head = _with_upstream_tests(review, base, head, changed, duties)

    def measure() -> None:
        if changed:
            review.measures += _measures(review, base, head, changed)
            _estimate(review, base, head, changed, asked_cores)

    _check_both(review, base, head, duties, measure)
    if library and "stubs" in settings.suites:
        # These routines jump into each other, where only the strict QEMU sees a misaligned access.
        strict = [replace(side.spec, qemu=spec.qemu or "strict") for side in (base, head)]
        on_strict = [Context.start(s, folder / n, seed=seed) for s, n in zip(strict, _LIBRARY_FOLDERS, strict=True)]
        duties = {cpu: {("stubs", name) for name in library} for cpu in scope.named(scope.LIBRARY_SPREAD)}
        _check_both(review, on_strict[0], on_strict[1], duties, lambda: None)
    results = [result for result in results_of(review.heads) if result not in review.unrepeated]
    review.judgement = judging.of(results_of(review.bases), results)
    return review


@contextlib.contextmanager
def _surveying_meanwhile(review: Review, base: Context, stubs: Sequence[str]) -> Iterator[None]:
    """An incremental build uses one core. The others fill the cache with answers; any error comes up again later."""
    plan = Plan(base, replace(review.settings, workers=max(review.settings.workers - 1, 1)), [])
    space, stop = Space(known_flags(base.target)), threading.Event()

    def survey() -> None:
        with questions.asked(plan, stubs, stop) as ask:
            Survey(space, () if review.subject.is_one_spot else stubs, ask)

    guestcode.agent()
    with ThreadPool(1) as pool:
        started = pool.apply_async(survey)
        try:
            yield
        finally:
            stop.set()
            started.wait(_LONGEST_PROBE)


def _compare(review: Review, base: Context, head: Context, stubs: Sequence[str]) -> Duties:
    space = Space(known_flags(base.target) | known_flags(head.target))
    with (
        ui.progress("Comparing the stubs of the two JDKs"),
        questions.asked(Plan(base, review.settings, []), stubs) as ask_base,
        questions.asked(Plan(head, review.settings, []), stubs) as ask_head,
    ):
        if review.subject.is_one_spot:
            # Once such an edit has shown itself, surveying all other stubs twice is not worth minutes.
            old, new = (Survey(space, (), ask).answers for ask in (ask_base, ask_head))
            if seen := [stub for stub in stubs if any(old[cpu].get(stub) != new[cpu].get(stub) for cpu in new)]:
                stubs, review.sampled = seen, len(new)
        before, after = Survey(space, stubs, ask_base), Survey(space, stubs, ask_head)
        changed = scope.changed_stubs(before, after, stubs)
        changes = scope.changes(before, after, changed, is_strict=head.target.machine.emulator.is_strict)
    review.places, review.compared = changes.places, len(after.answers)
    return changes.duties


def _compare_the_rest(review: Review, base: Context, head: Context, stubs: list[str], duties: Duties) -> list[str]:
    """Adds the tests of stubs whose code is the same. Returns the routines of the library that need tests."""
    asked = review.settings.stubs
    found = surroundings.compared(base, head, scope.named(("rv64gc", "v256-strict", "max")), review.settings.workers)
    library = [name for name in found.code if registry.is_library(name) and (not asked or name in asked)]
    for name in library:
        profile, old, new = found.code[name]
        review.places[name] = [profile]
        review.measures.append(code_diff.of_code(name, profile, old, new))
    others = [name for name in found.code if name not in registry.stubs()]
    review.unknown = list(filter(unchecked.is_crypto, others))
    if others := [name for name in others if name not in review.unknown]:
        review.outside.append(f"the generated code of {ui.listed(others)}")
    if found.flags:
        review.outside.append(f"the final value of {ui.listed(list(found.flags.values()))}")
    is_wide = bool(review.outside)
    touches_flags = any("vm_version" in name or "globals" in name for name in review.subject.files)
    flags_differ = bool(found.flags) or touches_flags
    # An edit that shows in no instruction may lie in a table that only some CPUs use.
    suites = ["stubs", "api"] if is_wide else [] if review.places else ["stubs"]
    for profile, duty in scope.for_unchanged_code(stubs, suites, flags_differ=flags_differ).items():
        scope.add(duties, [profile], duty)
    if asked:
        return [name for name in asked if registry.is_library(name) and (is_wide or name in library)]
    return list(registry.library()) if is_wide else library


def _with_upstream_tests(
    review: Review, base: Context, head: Context, changed: Sequence[str], duties: Duties
) -> tuple[Context, Context]:
    """Each test runs on one profile, where its stubs changed. Both JDKs get the new tests."""
    chosen = sources.chosen(head.target.jdk, review.settings.test_root, groups.load(["all"]), [])
    if chosen.root is None:
        review.subject = replace(review.subject, caveats=(*review.subject.caveats, f"jtreg: {chosen.why_no_root}."))
        return base, head
    tests = [test for test in chosen.tests if (chosen.root / test.file).is_file()]
    for test in tests:
        left = [stub for stub in changed if stub in test.stubs]
        while hosts := {
            p: own for stub in left for p in review.places[stub] if (own := _having(review, head, p, left))
        }:
            best = max(hosts, key=lambda profile: (len(hosts[profile]), len(profile.extensions)))
            scope.add(duties, [best], itertools.product(["jtreg"], hosts[best]))
            left = [stub for stub in left if stub not in hosts[best]]
    chosen = replace(chosen, tests=tuple(tests), is_narrowed=True)
    return base.with_tests(chosen), head.with_tests(chosen)


def _having(review: Review, head: Context, profile: Profile, stubs: Sequence[str]) -> list[str]:
    return [stub for stub in stubs if profile in review.places[stub] and code_diff.code_of(head, profile, stub)]


def _check_both(review: Review, base: Context, head: Context, duties: Duties, chores: Callable[[], None]) -> None:
    checks = running.both(base, head, review.settings, duties, review.places, chores)
    review.heads += checks.heads
    review.bases += checks.bases
    review.unrepeated += checks.unrepeated


def _measures(review: Review, base: Context, head: Context, changed: Sequence[str]) -> Iterator[Measure]:
    """On the poorest and the richest profile on which each stub changed."""
    wanted: dict[Profile, list[str]] = {}
    for stub in changed:
        ordered = sorted(review.places[stub], key=lambda profile: len(profile.extensions))
        by_code = {tuple(code_diff.bytes_of(side, cpu, stub) for side in (base, head)): cpu for cpu in ordered[::-1]}
        distinct = list(by_code.values())
        for profile in dict.fromkeys(distinct[-1:] + distinct[:1]):
            wanted.setdefault(profile, []).append(stub)
    with ThreadPool(review.settings.workers) as pool, ui.progress("Counting instructions", quiet=not wanted):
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
    with ThreadPool(review.settings.workers) as pool, ui.progress("Estimating cycles", quiet=not review.cores):
        work = [(core, base, head, changed) for core in review.cores]
        review.cycles = list(itertools.chain(*pool.starmap(cycle_table.on, work)))
