"""Which stubs changed on which profiles, and so which tests to run."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from rvjdk.check.auto import call_sites, choice, cover
from rvjdk.check.auto.answers import Variant
from rvjdk.check.auto.choice import Selections
from rvjdk.check.auto.survey import Survey
from rvjdk.request import Selection
from rvjdk.riscv.profiles import Catalog, Profile
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import suite_with, suites_with

DIRECT, FROM_JAVA = suite_with(Trait.CALLS_DIRECTLY), suite_with(Trait.CALLS_FROM_JAVA)
_SUITES = suites_with(Trait.DEFAULT)
SPREAD = ("rv64gc", "v128-ones", "half-vl", "max")
"""Where stubs whose code is the same are tested, if something else changed."""
LIBRARY_SPREAD = ("rv64gc", "rv64gc,misaligned_scalar=trap", "half-vl", "v256-strict")
RICHEST = ("max",)
"""Where the flags are judged, and the unchanged stubs that the user names or that have no closure."""
Tables = Mapping[str, Collection[Variant]]
"""By stub: the new JDK's variants whose code is the same, and that read other constants."""


@dataclass
class Changes:
    places: dict[str, list[Profile]] = field(default_factory=dict)
    """By stub: the chosen profiles on which its code differs."""
    selections: Selections = field(default_factory=dict)


def changed_stubs(base: Survey, head: Survey, stubs: Sequence[str], tables: Tables) -> list[str]:
    """One that a survey gave up on may have changed."""
    return [stub for stub in stubs if stub in (*base.unstable, *head.unstable, *tables) or _witness(base, head, stub)]


def changes(base: Survey, head: Survey, stubs: Sequence[str], tables: Tables, *, is_strict: bool) -> Changes:
    """What `auto` would test of these stubs in either JDK, less the places where their code is the same."""
    found = Changes({stub: [] for stub in stubs})
    present: dict[Profile, set[str]] = {}
    # The base's variants only need to show whether they were wrong, or have gone.
    for survey, suites in ((head, _SUITES), (base, suites_with(Trait.CALLS_DIRECTLY | Trait.FOLLOWS_SECRETS))):
        picks = cover.pick_profiles(survey, stubs, is_strict=is_strict)
        for side in (base, head):
            side.learn(pick.point for pick in picks.values())
        for profile, selection in choice.select_tests(picks, stubs).items():
            own = {stub for _, stub in selection if _differs_at(base, head, tables, stub, picks[profile].point)}
            _add(found, profile, selection.intersection(itertools.product(suites, own)))
            if survey is head:
                present[profile] = own
    for profile, stub in call_sites.choose_call_sites(present, stubs).pairs():
        add(found.selections, [profile], [(FROM_JAVA, stub)])
    for stub in stubs:
        if stub in (*base.unstable, *head.unstable):
            profiles = Catalog().select([], ["quick"])
        else:
            # A variant can also come to, or leave, CPUs on which neither side is tested.
            profiles = [head.space.profile(point) for point in _witness(base, head, stub) if not found.places[stub]]
        for profile in profiles:
            _add(found, choice.named(profile, f"the code of {stub} differs here"), {(suite, stub) for suite in _SUITES})
    for profile, selection in choice.on_every_encoding(head.space, stubs).items():
        add(found.selections, [profile], selection)
    return found


def _differs_at(base: Survey, head: Survey, tables: Tables, stub: str, point: int) -> bool:
    if stub not in base.regions or stub not in head.regions:
        return False
    variant = head.variant(stub, point)
    return variant != base.variant(stub, point) or variant in tables.get(stub, ())


def _witness(base: Survey, head: Survey, stub: str) -> list[int]:
    """The poorest point at which two regions with different variants overlap, if there is one."""
    pairs = itertools.product(base.regions.get(stub, ()), head.regions.get(stub, ()))
    points = [a.on | b.on for a, b in pairs if a.variant != b.variant and not (a.on ^ b.on) & a.fixed & b.fixed]
    return sorted(points, key=int.bit_count)[:1]


def _add(found: Changes, profile: Profile, selection: Selection) -> None:
    add(found.selections, [profile], selection)
    for stub in {stub for _, stub in selection}:
        if profile not in found.places[stub]:
            found.places[stub].append(profile)


def add(selections: Selections, profiles: Iterable[Profile], selection: Iterable[tuple[str, str]]) -> None:
    if pairs := set(selection):
        for profile in profiles:
            selections.setdefault(profile, set()).update(pairs)


def add_places(selections: Selections, suite: str, places: Iterable[tuple[Profile, str]], reason: str) -> None:
    for profile, stub in places:
        add(selections, [choice.named(profile, f"for {stub}: {reason}")], [(suite, stub)])


def named(cpus: Iterable[str]) -> list[Profile]:
    return Catalog().select(cpus, [])
