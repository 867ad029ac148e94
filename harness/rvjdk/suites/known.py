"""The one rule, for all suites, by which a known defect explains a fault."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from rvjdk.intrinsics import Defect, registry
from rvjdk.jvm import off_switches
from rvjdk.results import Kind
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context

Control = Callable[[Profile, list[str]], bool]
"""Runs the test again, on this profile and with these JVM flags. True if it gets to its end without the fault."""


@dataclass(frozen=True)
class Sighting:
    """`length` is that of the shortest failing case. An upstream test does not tell."""

    suite: str
    profile: Profile
    stub: str
    kind: Kind
    symptom: str
    length: int | None = None
    is_direct: bool = False
    """Whether the stub was called directly, with no Java around it."""
    is_shrunk: bool = False


def defect_behind(context: Context, seen: Sighting, control: Control) -> str | None:
    """The defect's name. It must look the same, direct calls must find it and nothing new, and its control pass."""
    for defect in registry.stubs()[seen.stub].defects:
        if defect.despite and context.probe(seen.profile).flags.get(defect.despite) == "false":
            continue
        if _looks_like(defect, seen) and _is_found_directly(context, defect, seen) and _vanishes(defect, seen, control):
            return defect.name
    return None


def _looks_like(defect: Defect, seen: Sighting) -> bool:
    pattern = defect.symptoms.get(seen.suite)
    if pattern is None or not re.fullmatch(pattern, f"{seen.kind}: {seen.symptom}", re.S):
        return False
    if seen.length is None or not defect.shortest:
        return True
    shortest = defect.shortest.get(seen.profile.vlen, 0)
    return seen.length == shortest if seen.is_shrunk else seen.length >= shortest


def _is_found_directly(context: Context, defect: Defect, seen: Sighting) -> bool:
    if seen.is_direct:
        return True
    results = context.direct_calls(seen.profile, seen.stub) if context.direct_calls else []
    return any(result.defect == defect.name for result in results) and not any(result.is_bad for result in results)


def _vanishes(defect: Defect, seen: Sighting, control: Control) -> bool:
    if profile := defect.control(seen.profile):
        return profile != seen.profile and control(profile, [])
    # An upstream test says too little about how it failed, so it must at least pass without the stub.
    return seen.length is not None or control(seen.profile, [off_switches.by_switch(registry.stubs()[seen.stub])])
