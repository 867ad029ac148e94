"""Which profiles may take a verdict from another profile's run."""

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace

from rvjdk.intrinsics import registry
from rvjdk.jvm.probe import COMMON_FLAGS, Probe
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv import isa
from rvjdk.riscv.profiles import Profile

RULE = (
    "If the JDK generates the same code for several profiles that behave alike, "
    "rvjdk tests it once, on the profile with the fewest extensions."
)


def leaders(
    profiles: Sequence[Profile],
    probes: Mapping[Profile, Probe],
    stubs: Iterable[str],
    *,
    is_strict: bool = False,
    by_closure: bool = False,
    with_other_headers: Callable[[Profile], Probe | None] = lambda profile: None,
) -> dict[Profile, Profile]:
    """For each profile, the one whose run of a test of `stubs` stands for it too (which may be itself).

    `by_closure` is for a test that runs nothing of the JDK but the closure of its one stub.
    """
    names = list(stubs)
    flags = [*COMMON_FLAGS, *filter(None, (registry.stubs()[name].switch for name in names))]
    classes: dict[Hashable, list[Profile]] = {}
    chosen = {}
    # Profiles that give the JVM the same flags may share one probe.
    asked = {id(probes[profile]): profile for profile in profiles}

    @functools.cache
    def other_code(profile: Profile) -> object:
        """A run also tests the code that the other kind of object header gives."""
        varying = [
            name for name in names if name in probes[profile].stubs and probes[profile].may_vary_with_headers(name)
        ]
        if not varying or (other := with_other_headers(profile)) is None:
            return None
        if other.failure:
            return profile
        return [other.closures[name].key if name in other.closures else other.variants.get(name) for name in varying]

    for profile in sorted(profiles, key=lambda profile: len(profile.extensions)):
        probe = probes[profile]
        if probe.failure:
            continue
        code = tuple(probe.variants.get(name) for name in names)
        behaviour = profile.strict_behaviour if is_strict else profile.behaviour
        # A test that declares no stubs may depend on anything. A library routine's code is probed with one kind of
        # object header only, and reaches other stubs.
        is_comparable = names and not any(map(registry.is_library, names))
        key = (code, tuple(probe.flags[flag] for flag in flags), behaviour if is_comparable else profile)
        if by_closure and is_comparable and (closure := probe.closures.get(names[0])):
            key = ((closure.key,), key[1], _as_seen_by(names[0], probe, behaviour))
        earlier = classes.setdefault(key, [])
        poorer = (other for other in earlier if other.extensions <= profile.extensions)
        alike = (other for other in poorer if other_code(asked[id(probes[other])]) == other_code(asked[id(probe)]))
        chosen[profile] = next(alike, profile)
        if chosen[profile] is profile:
            earlier.append(profile)
    return chosen


def _as_seen_by(stub: str, probe: Probe, behaviour: Profile) -> Profile:
    """Detection has had its effect on the code, and scalar code does not see the vector unit."""
    if any(isa.is_vector(demand.word) for demand in probe.demands[stub]):
        return replace(behaviour, detect=False)
    return Profile(misaligned_scalar=behaviour.misaligned_scalar, cboz_blocksize=behaviour.cboz_blocksize)


def carries_over(result: Result) -> bool:
    """A crash may come from an extension that only the run's CPU lacks, so each profile tries for itself."""
    if result.kind == Kind.MISALIGNED and result.routine is None:
        # The code outside the stubs is not compared.
        return False
    return result.verdict != Verdict.ERROR and result.kind not in (
        Kind.ILLEGAL_INSTRUCTION,
        Kind.CRASH,
        Kind.HANG,
    )
