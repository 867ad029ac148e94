"""From a JDK to its `auto` matrix: the profiles, the stubs to test on each, and the reasons in words."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rvjdk.base import ui
from rvjdk.check.auto import cache_blocks, call_sites, cover, extremes, questions
from rvjdk.check.auto.answers import Answer
from rvjdk.check.auto.call_sites import CallSites
from rvjdk.check.auto.cover import LEAST_CPU, Pick
from rvjdk.check.auto.space import Space
from rvjdk.check.auto.survey import MOST_VARIANTS, Survey
from rvjdk.intrinsics import registry
from rvjdk.jvm import headers, inlining
from rvjdk.jvm.absence import Predict
from rvjdk.jvm.buffers import Rooms
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.target import known_flags
from rvjdk.request import ANY_STUB, Request
from rvjdk.riscv.profiles import Catalog, Profile
from rvjdk.riscv.profiles import extensions as table
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import SUITES, has_trait, suite_with

DESCRIPTION = "`quick`, and the CPUs that reach every variant of the JDK's stubs under each hostile setting"
Selections = dict[Profile, set[tuple[str, str]]]
"""A `Selection` for each profile, while it is put together."""
_FOR_INLINED = ("rv64gc_zba", "rv64gc_zbb", "rv64gcv_zba,fill=ones", "rv64gcv_zbb,fill=ones")
"""C2's inlined code cannot be surveyed, and `quick` has Zba and Zbb only together. These tell their guards apart."""
_DIRECT, _FROM_JAVA = suite_with(Trait.CALLS_DIRECTLY), suite_with(Trait.CALLS_FROM_JAVA)
_BY_VARIANT = [suite for suite in SUITES if suite != _FROM_JAVA]


@dataclass(frozen=True)
class Choice:
    selections: Selections
    """The usual profiles come first. The description of each other one says why it was chosen."""
    only_tests: dict[tuple[Profile, str], set[str]]
    """By profile and suite: the keys of the tests to run, if not all."""
    summary: str
    dependencies: list[str]
    """What changes each stub's code, in words."""
    rooms: Rooms
    to_start: list[Profile]
    """Those that need a whole start, whatever is tested on them."""
    predict: Predict

    @property
    def profiles(self) -> list[Profile]:
        return list(self.selections)

    @property
    def reasons(self) -> list[str]:
        return [self.summary, *self.dependencies]


def usual_profiles() -> list[Profile]:
    """These get every stub. A flag or a secret's path depends on more of a CPU than a stub's code does."""
    return Catalog.built_in().select([], ["quick"])


def choose_profiles(request: Request, context: Context) -> Choice:
    is_about_stubs = any(not has_trait(suite, Trait.JUDGES_FLAGS) for suite in request.suites or SUITES)
    stubs = request.chosen_stubs if is_about_stubs else ()
    library = list(filter(registry.is_library, stubs))
    others = [stub for stub in stubs if stub not in library]
    generated = [stub for stub in stubs if not inlining.find_inlined([stub])]
    probes: dict[Profile, Probe] = {}
    with (
        ui.progress("Asking the JDK what its stubs depend on"),
        questions.open_questions(request, context, generated, probes=probes) as ask,
    ):
        usual = ask(usual_profiles())
        survey = Survey(Space(known_flags(context.target)), generated, ask)
        picks = cover.pick_profiles(survey, others, is_strict=context.target.machine.emulator.is_strict, given=usual)
        found = extremes.find_extremes(survey, generated, ask, probes)
    regions = ((stub, region) for stub in others for region in survey.regions.get(stub, ()))
    variants = {(stub, region.variant) for stub, region in regions if region.variant}
    present = {stub for stub, _ in variants}
    selections: Selections = {
        cpu: set(itertools.product(_BY_VARIANT, [ANY_STUB, *registry.stubs()])) for cpu in usual_profiles()
    }
    for profile, pairs in select_tests(picks, others, usual.values()).items():
        selections.setdefault(profile, set()).update(pairs)
    sites = _choose_call_sites(survey, others, probes)
    for profile, stub in sites.pairs():
        selections.setdefault(profile, set()).add((_FROM_JAVA, stub))
    for profile, pairs in on_every_encoding(survey.space, present).items() if others else ():
        selections.setdefault(profile, set()).update(pairs)
    # Here the report learns what is absent, and which stubs rvjdk does not know.
    rest = set(itertools.product(_BY_VARIANT, [ANY_STUB, *(stub for stub in others if stub not in present)]))
    selections.setdefault(richest(survey.space), set()).update(rest)
    if unsurveyed := [*library, *(stub for stub in survey.unstable if stub in others)]:
        selections.setdefault(Catalog.built_in().cpu("rva23"), set()).update(itertools.product(SUITES, unsurveyed))
    for profile in Catalog.built_in().select(_FOR_INLINED, []) if len(generated) < len(stubs) else ():
        pairs = {(_DIRECT, stub) for stub in stubs if stub not in generated}
        selections.setdefault(named(profile, "one extension alone, for C2's inlined code"), set()).update(pairs)
    tested = {cpu: [s for s in stubs if (_DIRECT, s) in pairs] for cpu, pairs in selections.items() if cpu not in usual}
    for profile, own in cache_blocks.vary_block_size(tested, context.early_probe).items():
        selections[profile] = set(itertools.product([_DIRECT], own))
    for profile, pairs in on_extremes(found, request.suites, request.chosen_stubs).items():
        selections.setdefault(profile, set()).update(pairs)
    summary = (
        f"--matrix auto chose {ui.counted(len(selections), 'profile')} for "
        f"{ui.counted(len(variants), 'variant')} of {ui.counted(len(present), 'stub')}, "
        f"after asking the JDK on {len(probes):,} CPUs"
    )
    only_tests = _header_layouts(sites, headers.modes(context.target))
    dependencies = list(_dependencies(survey, others, library))
    return Choice(selections, only_tests, summary, dependencies, found.rooms, found.to_start, survey.predict)


def _choose_call_sites(survey: Survey, stubs: Sequence[str], probes: Mapping[Profile, Probe]) -> CallSites:
    usual = [cpu for cpu in usual_profiles() if not probes[cpu].failure]
    others = [named(cpu, "a CPU for a stub's callers") for cpu in survey.answers if cpu not in usual]
    sites = call_sites.choose_call_sites({cpu: probes[cpu].variants for cpu in (*usual, *others)}, stubs, usual)
    # A stub that no CPU has is reported as absent.
    if missing := set(stubs).difference(stub for _, stub in sites.pairs()):
        sites.standard.setdefault(max(usual_profiles(), key=call_sites.wealth), set()).update(missing)
    flags_only = {cpu: list(filter(probes[cpu].is_on_without_stub, stubs)) for cpu in (*usual, *others)}
    call_sites.add_flags_without_stubs(sites, flags_only)
    return sites


def _header_layouts(sites: CallSites, modes: Sequence[str]) -> dict[tuple[Profile, str], set[str]]:
    layouts: dict[tuple[Profile, str], set[str]] = {}
    for mode, profiles in ((modes[0], sites.standard), (modes[-1], sites.compact)):
        for profile in profiles:
            layouts.setdefault((profile, _FROM_JAVA), set()).add(mode)
    return layouts


def on_extremes(found: extremes.Extremes, suites: Sequence[str], stubs: Sequence[str]) -> Selections:
    """One suite is enough to give a CPU a whole start, and to report a death."""
    selections = {cpu: set(itertools.product(suites[:1], [ANY_STUB, *stubs])) for cpu in found.to_start}
    for profile, own in found.unguarded.items():
        selections.setdefault(profile, set()).update(itertools.product([_DIRECT], own))
    return selections


def select_tests(picks: Mapping[Profile, Pick], stubs: Sequence[str], given: Iterable[Answer] = ()) -> Selections:
    """`stubs` tests a stub on as many picks as its own variants need. The other suites see each variant once.

    Call sites are chosen apart. `given` has what the JDK generates on the profiles that get every stub.
    """
    seen = {(stub, variant.key) for answer in given for stub, variant in answer.items()}
    tested: dict[Profile, list[str]] = {profile: [] for profile in picks}
    once: dict[Profile, list[str]] = {profile: [] for profile in picks}
    for stub in stubs:
        offers = {profile: frozenset(n for n in pick.needs if n.stub == stub) for profile, pick in picks.items()}
        chosen = cover.fewest(offers)
        for profile in chosen:
            tested[profile].append(stub)
        least = {need.code: p for p in chosen for need in offers[p] if need.trial == LEAST_CPU}
        for profile in (profile for code, profile in least.items() if (stub, code) not in seen):
            once[profile].append(stub)
    return {
        named(p, _reason(own, once[p])): {*itertools.product([_DIRECT], own), *itertools.product(_BY_VARIANT, once[p])}
        for p, own in tested.items()
        if own
    }


def _reason(stubs: Sequence[str], least_for: Sequence[str]) -> str:
    parts = [f"the least CPU for a variant of {ui.listed(least_for, 3)}"] if least_for else []
    if others := [stub for stub in stubs if stub not in least_for]:
        parts.append(f"a poorer CPU or further settings for {ui.listed(others, 3)}")
    return "; ".join(parts)


def richest(space: Space) -> Profile:
    extensions = table.with_implied([*space.profile(space.everything).extensions, "zcb"])
    return Profile("auto-richest", "every extension, with the shortest encodings", extensions, vlen=256)


def on_every_encoding(space: Space, stubs: Collection[str]) -> Selections:
    """What no survey shows: the shortest and the longest encodings, and detection."""
    best = richest(space)
    detecting = replace(best, name="auto-detect", description="every extension, as the JDK detects them", detect=True)
    reason = "no compressed instructions, which gives the longest branches"
    longest = Profile("auto-norvc", reason, table.without(best.extensions, "c"), vlen=512)
    return {profile: {(_DIRECT, stub) for stub in stubs} for profile in (best, detecting, longest)}


def named(profile: Profile, reason: str) -> Profile:
    return replace(profile, name=profile.spec, description=reason)


def _dependencies(survey: Survey, surveyed: Sequence[str], library: Sequence[str]) -> Iterator[str]:
    alike: dict[tuple[int, tuple[str, ...]], list[str]] = {}
    for stub in surveyed:
        if count := len({region.variant for region in survey.regions.get(stub, ())} - {None}):
            alike.setdefault((count, tuple(survey.space.titles(survey.features[stub]))), []).append(stub)
    for (count, titles), stubs in alike.items():
        cause = f"depending on {ui.all_listed(titles)}" if titles else "the same on every CPU"
        yield f"{ui.all_listed(stubs)}: {ui.counted(count, 'variant')}, {cause}"
    if searched := [stub for stub in survey.searched if stub in surveyed and stub not in survey.unstable]:
        yield f"{ui.all_listed(searched)}: surveyed by a search, which can miss a variant"
    fallback = "tested over `quick` and on rva23"
    if unstable := [stub for stub in survey.unstable if stub in surveyed]:
        yield f"{ui.all_listed(unstable)}: more than {MOST_VARIANTS} variants, so {fallback}"
    if library:
        yield f"{ui.counted(len(library), 'routine')} of the set `library`: {fallback}"
