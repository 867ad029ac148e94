"""What must hold after a start."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from rvjdk.intrinsics import registry
from rvjdk.riscv import isa, legality
from rvjdk.riscv.profiles import extensions as table
from rvjdk.suites.flags import starts
from rvjdk.suites.flags.starts import Outcome, Start

_REFUSAL = re.compile(r"not available|not supported|unavailable|unsupported|requires?\b|cannot|can't|disabling", re.I)


class Breach(NamedTuple):
    """`symptom` names the flag, and is the same on every profile."""

    symptom: str
    detail: str = ""
    stub: str | None = None


def breaches(start: Start, outcome: Outcome, usual: Outcome) -> Iterator[Breach]:
    """`usual` is the start without any forced flag."""
    refusals = sorted(filter(_REFUSAL.search, outcome.warnings - usual.warnings))
    yield from _flags_that_stay_on(start, outcome, refusals)
    yield from _unmet_mandates(start, outcome, refusals)
    # HotSpot makes a user unlock these flags, and takes them at their word unless it says otherwise.
    is_own_risk = start.lacking and any(
        flag in usual.locked and not _is_refused(flag, outcome) for flag in start.forced
    )
    if is_own_risk:
        return
    if outcome.death:
        yield Breach(f"the JVM does not start with {start}", outcome.death.detail)
    yield from _ungoverned_stubs(outcome)
    yield from _illegal_instructions(start, outcome)


def _is_refused(flag: str, outcome: Outcome) -> bool:
    return outcome.flags.get(flag) == "false"


def _flags_that_stay_on(start: Start, outcome: Outcome, refusals: list[str]) -> Iterator[Breach]:
    is_alone = len(start.forced) == 1 and not start.forced.keys() & starts.RVA_FLAGS.keys()
    for flag in filter(outcome.is_on, start.forced) if is_alone else ():
        stub = next((stub.name for stub in registry.stubs().values() if stub.switch == flag), None)
        if not start.forced[flag]:
            yield Breach(f"{flag} stays on when it is turned off", stub=stub)
        elif refusals:
            yield Breach(f"{flag} stays on after its warning", f"the warning: {refusals[0]}", stub)


def _unmet_mandates(start: Start, outcome: Outcome, refusals: list[str]) -> Iterator[Breach]:
    for rva in filter(outcome.is_on, start.forced.keys() & starts.RVA_FLAGS.keys()):
        for name in sorted(starts.mandated_by(rva)):
            was_refused = any(re.search(rf"(?i)\b(Use)?{name}\b", warning) for warning in refusals)
            if _is_refused(table.jvm_flag(name), outcome) and not was_refused:
                yield Breach(f"{rva} leaves {table.jvm_flag(name)} off", f"the profile mandates {table.title(name)}")


def _ungoverned_stubs(outcome: Outcome) -> Iterator[Breach]:
    for stub in map(registry.stubs().__getitem__, outcome.stubs):
        if _is_refused(stub.parent_switch, outcome) and outcome.is_on(stub.switch):
            yield Breach(f"{stub.switch} is on while {stub.parent_switch} is off", stub=stub.name)


def _illegal_instructions(start: Start, outcome: Outcome) -> Iterator[Breach]:
    extensions = start.profile.extensions
    if start.kernel and start.profile.detect and _is_refused("UseRVV", outcome):
        # This kernel loses vector registers in a signal.
        extensions = table.without(extensions, "v")
    for name, stub in outcome.stubs.items():
        if found := _first_illegal(stub.code, stub.entry, extensions):
            cause = (
                "an instruction that the CPU lacks"
                if extensions == start.profile.extensions
                else "V while UseRVV is off"
            )
            yield Breach(f"uses {cause}, with {start}", f"at {stub.instruction(found[0])}: {found[1]}", name)


@functools.lru_cache(maxsize=1024)
def _first_illegal(code: bytes, entry: int, extensions: frozenset[str]) -> tuple[int, str] | None:
    instructions = isa.control_flow(code, entry).instructions
    reasons = {word: _why_illegal(word, extensions) for word in set(instructions.values())}
    return next(((offset, reasons[word]) for offset, word in instructions.items() if reasons[word]), None)


@functools.lru_cache(maxsize=1 << 17)
def _why_illegal(word: int, extensions: frozenset[str]) -> str:
    return legality.why_illegal(word, None, extensions)
