"""Which stubs changed on which profiles, and so which tests to run."""

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from rvjdk.check.auto import choice, cover
from rvjdk.check.auto.survey import Survey
from rvjdk.check.plan import ANY_STUB, Duty
from rvjdk.riscv.profiles import Catalog, Profile

Duties = dict[Profile, Duty]
_SUITES = ("stubs", "api", "timing")
SPREAD = ("rv64gc", "v128-ones", "half-vl", "max")
"""Where stubs whose code is the same are tested, if something else changed."""
LIBRARY_SPREAD = ("rv64gc", "rv64gc,misaligned_scalar=trap", "half-vl", "v256-strict")
SAFETY_NET = ("max",)
"""Where they are tested in any case, since a stub's table of constants is no part of its code."""


@dataclass
class Changes:
    places: dict[str, list[Profile]] = field(default_factory=dict)
    """By stub: the chosen profiles on which its code differs."""
    duties: Duties = field(default_factory=dict)


def changed_stubs(base: Survey, head: Survey, stubs: Sequence[str]) -> list[str]:
    """One that a survey gave up on may have changed."""
    return [stub for stub in stubs if stub in (*base.unstable, *head.unstable) or _witness(base, head, stub)]


def changes(base: Survey, head: Survey, stubs: Sequence[str], *, is_strict: bool) -> Changes:
    """What `auto` would test of these stubs in either JDK, less the places where their code is the same."""
    found = Changes({stub: [] for stub in stubs})
    # The base's variants only need to show whether they were wrong, or have gone.
    for survey, suites in ((head, _SUITES), (base, ("stubs", "timing"))):
        picks = cover.pick_profiles(survey, stubs, is_strict=is_strict)
        for side in (base, head):
            side.learn(pick.point for pick in picks.values())
        for profile, duty in choice.duties_of(picks, stubs).items():
            own = {stub for _, stub in duty if _differs_at(base, head, stub, picks[profile].point)}
            _add(found, profile, duty.intersection(itertools.product(suites, own)))
    for stub in stubs:
        if stub in (*base.unstable, *head.unstable):
            profiles = Catalog().select([], ["quick"])
        else:
            # A variant can also come to, or leave, CPUs on which neither side is tested.
            profiles = [head.space.profile(point) for point in _witness(base, head, stub) if not found.places[stub]]
        for profile in profiles:
            _add(found, choice.named(profile, f"the code of {stub} differs here"), {(suite, stub) for suite in _SUITES})
    for profile, duty in choice.on_every_encoding(head.space, stubs).items():
        add(found.duties, [profile], duty)
    return found


def _differs_at(base: Survey, head: Survey, stub: str, point: int) -> bool:
    return stub in base.regions and stub in head.regions and base.variant(stub, point) != head.variant(stub, point)


def _witness(base: Survey, head: Survey, stub: str) -> list[int]:
    """The poorest point at which two regions with different variants overlap, if there is one."""
    pairs = itertools.product(base.regions.get(stub, ()), head.regions.get(stub, ()))
    points = [a.on | b.on for a, b in pairs if a.variant != b.variant and not (a.on ^ b.on) & a.fixed & b.fixed]
    return sorted(points, key=int.bit_count)[:1]


def _add(found: Changes, profile: Profile, duty: Duty) -> None:
    add(found.duties, [profile], duty)
    for stub in {stub for _, stub in duty}:
        if profile not in found.places[stub]:
            found.places[stub].append(profile)


def add(duties: Duties, profiles: Iterable[Profile], duty: Iterable[tuple[str, str]]) -> None:
    if pairs := set(duty):
        for profile in profiles:
            duties.setdefault(profile, set()).update(pairs)


def for_unchanged_code(stubs: Collection[str], spread_suites: Sequence[str], *, flags_differ: bool) -> Duties:
    duties: Duties = {}
    add(duties, named(SAFETY_NET), itertools.product(["stubs"], stubs))
    add(duties, named(SPREAD), itertools.product(spread_suites, stubs))
    if flags_differ:
        add(duties, named(SAFETY_NET), [("flags", ANY_STUB)])
    return duties


def named(cpus: Iterable[str]) -> list[Profile]:
    return Catalog().select(cpus, [])
