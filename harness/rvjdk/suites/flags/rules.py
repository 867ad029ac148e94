"""What must hold after a start."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from rvjdk.intrinsics import registry
from rvjdk.riscv import isa, legality
from rvjdk.riscv.profiles import extensions as table
from rvjdk.riscv.profiles.profile import USUAL_BLOCK_SIZE
from rvjdk.suites.flags import starts
from rvjdk.suites.flags.starts import Outcome, Start

_REFUSAL = re.compile(r"not available|not supported|unavailable|unsupported|requires?\b|cannot|can't|disabling", re.I)


class Breach(NamedTuple):
    """`symptom` names the cause. It is the same on every profile, and in every start that shows it."""

    symptom: str
    detail: str = ""
    stub: str | None = None
    kernel: str = ""
    """The release, where it is all that is known of the cause."""
    advice: tuple[str, ...] = ()


def breaches(start: Start, outcome: Outcome, usual: Outcome) -> Iterator[Breach]:
    """`usual` is the start without any forced flag."""
    refusals = sorted(filter(_REFUSAL.search, outcome.warnings - usual.warnings))
    yield from _flags_that_stay_on(start, outcome, refusals)
    yield from _unmet_mandates(start, outcome, refusals)
    if is_own_risk(start, outcome, usual):
        return
    if outcome.death:
        symptom = f"the JVM does not start {start.with_flags}"
        if start.profile.cboz_blocksize != USUAL_BLOCK_SIZE:
            symptom += f" and {start.profile.cboz_blocksize}-byte cache blocks"
        yield Breach(symptom, outcome.death.detail, kernel=start.kernel, advice=outcome.death.advice)
    yield from _vectors_on_an_old_kernel(start, outcome)
    yield from _assumed_block_size(start, outcome)
    yield from _ungoverned_stubs(outcome)
    yield from _illegal_instructions(start, outcome)


def is_own_risk(start: Start, outcome: Outcome, usual: Outcome) -> bool:
    """HotSpot makes a user unlock these flags, and takes them at their word unless it says otherwise."""
    return bool(start.lacking) and any(flag in usual.locked and not _is_refused(flag, outcome) for flag in start.forced)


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


def _vectors_on_an_old_kernel(start: Start, outcome: Outcome) -> Iterator[Breach]:
    """A user who asks for V there may know that their kernel has the fix."""
    turned_on = list(filter(outcome.is_on, _flags_that_need_v())) if start.loses_vector_state else []
    if turned_on and outcome.given.isdisjoint(turned_on):
        detail = f"before {starts.FIRST_KERNEL_FOR_V}, Linux can lose the vector registers in a signal"
        # The others follow from UseRVV.
        for flag in ["UseRVV"] if "UseRVV" in turned_on else turned_on:
            yield Breach(f"detection enables {flag}", detail, kernel=start.kernel)


@functools.cache
def _flags_that_need_v() -> tuple[str, ...]:
    needs = {table.jvm_flag(name): frozenset(members) for name, members in table.GROUPS.items()}
    needs |= {flag: starts.mandated_by(flag) for flag in starts.RVA_FLAGS}
    return tuple(flag for flag, names in needs.items() if table.without(names, "v") != names)


def _assumed_block_size(start: Start, outcome: Outcome) -> Iterator[Breach]:
    is_promised = any(flag in outcome.given and outcome.is_on(flag) for flag in ("UseZic64b", *starts.RVA_FLAGS))
    if start.profile.cboz_blocksize != USUAL_BLOCK_SIZE and outcome.is_on("UseZic64b") and not is_promised:
        yield Breach(f"UseZic64b is on where a cache block does not have {USUAL_BLOCK_SIZE} bytes")


def _ungoverned_stubs(outcome: Outcome) -> Iterator[Breach]:
    for stub in map(registry.stubs().__getitem__, outcome.stubs):
        if _is_refused(stub.parent_switch, outcome) and outcome.is_on(stub.switch):
            yield Breach(f"{stub.switch} is on while {stub.parent_switch} is off", stub=stub.name)


def _illegal_instructions(start: Start, outcome: Outcome) -> Iterator[Breach]:
    extensions = start.profile.extensions
    # Such a kernel loses vector registers in a signal.
    must_avoid_v = start.kernel and start.profile.detect and "v" in extensions and _is_refused("UseRVV", outcome)
    for name, stub in outcome.stubs.items():
        for needed, offset in _lacking_extensions(stub.code, stub.entry, extensions).items():
            yield Breach(f"uses {needed}, which the CPU lacks", f"at {stub.instruction(offset)}", name)
        vector = [offset for offset, word in stub.flow.instructions.items() if must_avoid_v and isa.is_vector(word)]
        if vector:
            yield Breach("uses V while UseRVV is off", f"at {stub.instruction(min(vector))}", name)


@functools.lru_cache(maxsize=1024)
def _lacking_extensions(code: bytes, entry: int, extensions: frozenset[str]) -> dict[str, int]:
    """Each with the offset of the first instruction that needs it."""
    found: dict[str, int] = {}
    for offset, word in sorted(isa.control_flow(code, entry).instructions.items()):
        if needed := _lacking_extension(word, extensions):
            found.setdefault(needed, offset)
    return found


_lacking_extension = functools.lru_cache(maxsize=1 << 17)(legality.lacking_extension)
