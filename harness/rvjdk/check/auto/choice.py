"""From a JDK to its `auto` matrix: the profiles, the stubs to test on each, and the reasons in words."""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rvjdk.base import ui
from rvjdk.check.auto import cover, questions
from rvjdk.check.auto.cover import LEAST_CPU, Pick
from rvjdk.check.auto.space import Space
from rvjdk.check.auto.survey import MOST_VARIANTS, Survey
from rvjdk.check.plan import ANY_STUB, Duty, Plan
from rvjdk.intrinsics import registry
from rvjdk.jvm.target import known_flags
from rvjdk.riscv.profiles import Catalog, Profile
from rvjdk.riscv.profiles import extensions as table
from rvjdk.suites.registry import SUITES

DESCRIPTION = "the fewest CPUs that reach every variant of the JDK's stubs, under each hostile setting"


@dataclass(frozen=True)
class Choice:
    duties: dict[Profile, Duty]
    """Each profile's description says why it was chosen."""
    summary: str
    dependencies: list[str]
    """What changes each stub's code, in words."""

    @property
    def profiles(self) -> list[Profile]:
        return list(self.duties)

    @property
    def reasons(self) -> list[str]:
        return [self.summary, *self.dependencies]


def make(plan: Plan) -> Choice:
    """For the stubs of a plan that has no jobs yet."""
    stubs = plan.options.stubs or tuple(registry.default())
    library = list(filter(registry.is_library, stubs))
    others = [stub for stub in stubs if stub not in library]
    with ui.progress("Asking the JDK what its stubs depend on"), questions.asked(plan, others) as ask:
        survey = Survey(Space(known_flags(plan.context.target)), others, ask)
        picks = cover.pick_profiles(survey, others, is_strict=plan.context.target.machine.emulator.is_strict)
    variants = {(need.stub, need.code) for pick in picks.values() for need in pick.needs if need.trial == LEAST_CPU}
    present = {stub for stub, _ in variants}
    duties = duties_of(picks, others)
    for profile, duty in on_every_encoding(survey.space, present).items() if others else ():
        duties.setdefault(profile, set()).update(duty)
    # Here the report learns what is absent, and which stubs rvjdk does not know.
    rest = set(itertools.product(SUITES, [ANY_STUB, *(stub for stub in others if stub not in present)]))
    duties.setdefault(richest(survey.space), set()).update(rest)
    if unsurveyed := [*library, *survey.unstable]:
        for profile in Catalog().select(["rva23"], ["quick"]):
            duties.setdefault(profile, set()).update(itertools.product(SUITES, unsurveyed))
    summary = (
        f"--matrix auto chose {ui.counted(len(duties), 'profile')} for {ui.counted(len(variants), 'variant')} of "
        f"{ui.counted(len(present), 'stub')}, after asking the JDK on {len(survey.answers):,} CPUs"
    )
    return Choice(duties, summary, list(_dependencies(survey, library)))


def duties_of(picks: Mapping[Profile, Pick], stubs: Sequence[str]) -> dict[Profile, Duty]:
    """`stubs` tests a stub on as many picks as its own variants need. The other suites see each variant once."""
    tested: dict[Profile, list[str]] = {profile: [] for profile in picks}
    once: dict[Profile, list[str]] = {profile: [] for profile in picks}
    for stub in stubs:
        offers = {profile: frozenset(n for n in pick.needs if n.stub == stub) for profile, pick in picks.items()}
        chosen = cover.fewest(offers)
        for profile in chosen:
            tested[profile].append(stub)
        for profile in {need.code: p for p in chosen for need in offers[p] if need.trial == LEAST_CPU}.values():
            once[profile].append(stub)
    return {
        named(p, _reason(own, once[p])): {*itertools.product(["stubs"], own), *itertools.product(SUITES, once[p])}
        for p, own in tested.items()
        if own
    }


def _reason(stubs: Sequence[str], least_for: Sequence[str]) -> str:
    parts = [f"the least CPU for a variant of {ui.listed(least_for, 3)}"] if least_for else []
    if others := [stub for stub in stubs if stub not in least_for]:
        parts.append(f"further settings for {ui.listed(others, 3)}")
    return "; ".join(parts)


def richest(space: Space) -> Profile:
    extensions = table.with_implied([*space.profile(space.everything).extensions, "zcb"])
    return Profile("auto-richest", "every extension, with the shortest encodings", extensions, vlen=256)


def on_every_encoding(space: Space, stubs: Collection[str]) -> dict[Profile, Duty]:
    """What no survey shows: the shortest and the longest encodings, and detection."""
    best = richest(space)
    detecting = replace(best, name="auto-detect", description="every extension, as the JDK detects them", detect=True)
    reason = "no compressed instructions, which gives the longest branches"
    longest = Profile("auto-norvc", reason, table.without(best.extensions, "c"), vlen=512)
    return {profile: {("stubs", stub) for stub in stubs} for profile in (best, detecting, longest)}


def named(profile: Profile, reason: str) -> Profile:
    return replace(profile, name=profile.spec, description=reason)


def _dependencies(survey: Survey, library: Sequence[str]) -> Iterator[str]:
    alike: dict[tuple[int, tuple[str, ...]], list[str]] = {}
    for stub, regions in survey.regions.items():
        if count := len({region.variant for region in regions} - {None}):
            alike.setdefault((count, tuple(survey.space.titles(survey.features[stub]))), []).append(stub)
    for (count, titles), stubs in alike.items():
        cause = f"depending on {ui.all_listed(titles)}" if titles else "the same on every CPU"
        yield f"{ui.all_listed(stubs)}: {ui.counted(count, 'variant')}, {cause}"
    fallback = "tested over `quick` and on rva23"
    if survey.unstable:
        yield f"{ui.all_listed(survey.unstable)}: more than {MOST_VARIANTS} variants, so {fallback}"
    if library:
        yield f"{ui.counted(len(library), 'routine')} of the set `library`: not surveyed, and {fallback}"
