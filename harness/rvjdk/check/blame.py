"""Gives each result the generator's lines for the instructions that it names.

This comes after all verdicts, kept ones too, since an edit elsewhere moves the lines of code that has not changed.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from rvjdk.check.changes import Changes
from rvjdk.check.plan import Plan
from rvjdk.jvm import lines
from rvjdk.jvm.lines import StubLines
from rvjdk.report.source import make_blame
from rvjdk.results import Blame, Result
from rvjdk.suites.stubs import layouts

Variants = Mapping[str, Mapping[str, str]]
"""By profile and stub: the variant's key."""
# As `disassembly.instruction` writes it.
_INSTRUCTION = re.compile(r"(?<![\w+-])([+-]0x[0-9a-f]+) ([a-z][\w.]*)")
_BUILD_ADDRESSES = ("lui", "auipc", "addi", "jalr")


def add_lines(plan: Plan, results: Sequence[Result]) -> list[Result]:
    target = plan.context.target
    if lines.why_none(target.jdk):
        return [replace(result, case_ran=()) for result in results]
    changes, variants = Changes(target.jdk, plan.request.base_jdk), list_variants(plan)
    profiles = {profile.name: profile for profile in plan.profiles}

    def variant_of(result: Result) -> str | None:
        return variants.get(result.profile, {}).get(result.routine or "")

    wanted = {variant_of(result) for result in _with_use_for_lines(results, changes)}
    found = record_variants(plan, dict(choose_profiles(variants, set(filter(None, wanted)))))

    def code_behind(result: Result) -> StubLines | None:
        """A fault may show only under the other kind of object header, which may give other code."""
        usual = found.get(variant_of(result) or "")
        if usual is None or not (misfits := count_misfits(result, usual)):
            return usual
        profile = profiles[result.profile]
        context = layouts.other_context(plan.context, profile)
        other = lines.find_lines(context.target, profile).get(str(result.routine)) if context else None
        return other if other and count_misfits(result, other) < misfits else usual

    return [with_lines(result, code_behind(result), changes) for result in results]


def list_variants(plan: Plan) -> Variants:
    probes = {profile.name: plan.context.probes[profile] for profile in plan.profiles}
    return {name: {stub: probe.variants[stub] for stub in probe.stubs} for name, probe in probes.items()}


def record_variants(plan: Plan, chosen: Mapping[str, Sequence[str]]) -> dict[str, StubLines]:
    """By variant, where the recorded code is the code that was tested. `chosen` has the stubs by profile."""
    by_name = {profile.name: profile for profile in plan.profiles}
    profiles = [by_name[name] for name in chosen]
    recordings = lines.find_lines_on(plan.context.target, profiles, plan.request.workers)
    found = {}
    for profile, recorded in zip(profiles, recordings, strict=True):
        probe = plan.context.probes[profile]
        for stub in chosen[profile.name]:
            if stub in recorded and lines.is_same_code(recorded[stub].code, probe.stubs[stub]):
                found[probe.variants[stub]] = recorded[stub]
    return found


def _with_use_for_lines(results: Sequence[Result], changes: Changes) -> Iterator[Result]:
    """Of the passes that only have a note, a report shows one for each stub. Those are taken from few profiles."""
    noted: dict[str, dict[str, Result]] = {}
    for result in results:
        if result.case_ran and changes.exist:
            yield result
        elif result.is_undecided or not _INSTRUCTION.search(_text_of(result)):
            continue
        elif result.is_fault or result.gap:
            yield result
        elif result.declared or result.left_behind or not result.reach:
            note = f"{result.routine} {bool(result.declared)} {bool(result.left_behind)}"
            noted.setdefault(result.profile, {})[note] = result
    offers = {profile: {note: note for note in own} for profile, own in noted.items()}
    for profile, notes in choose_profiles(offers, {note for own in noted.values() for note in own}):
        yield from (noted[profile][note] for note in notes)


def choose_profiles(
    variants: Variants, wanted: Collection[str], paid_for: Collection[str] = ()
) -> Iterator[tuple[str, list[str]]]:
    """Few profiles that have all the wanted variants, each with the stubs to take from it."""
    left = set(wanted)
    while True:
        offers = {name: [stub for stub, key in own.items() if key in left] for name, own in variants.items()}
        if not (useful := [name for name in offers if offers[name]]):
            return
        best = max(useful, key=lambda name: (name in paid_for, len(offers[name]), len(variants[name])))
        left -= set(variants[best].values())
        yield best, offers[best]


def with_lines(result: Result, stub: StubLines | None, changes: Changes) -> Result:
    if stub is None:
        return replace(result, case_ran=()) if result.case_ran else result
    blamed = tuple(find_blamed(result, stub))
    return replace(result, blamed=blamed, changed=tuple(find_changed(result.case_ran, stub, changes)), case_ran=())


def _text_of(result: Result) -> str:
    unexamined = (name for _, name in result.reach.unexamined) if result.reach else ()
    return "\n".join([result.detail, *result.sites, *result.left_behind, result.gap, *unexamined, *result.unfollowed])


def find_blamed(result: Result, stub: StubLines) -> Iterator[Blame]:
    return filter(None, _look_up(_text_of(result), stub))


def count_misfits(result: Result, stub: StubLines) -> int:
    return sum(blame is None for blame in _look_up(_text_of(result), stub))


def _look_up(text: str, stub: StubLines) -> Iterator[Blame | None]:
    """For each instruction that the text names. None if the recorded code has another in its place."""
    for place, mnemonic in dict.fromkeys(_INSTRUCTION.findall(text)):
        offset, chain = int(place, 16), stub.by_offset.get(int(place, 16), ())
        name = stub.instruction(offset) if chain else ""
        # An address may have moved since a verdict was kept, and a callee's branch has its target counted otherwise.
        may_differ = mnemonic in _BUILD_ADDRESSES or offset in stub.callees
        if name.split()[1:2] == [mnemonic] and (name in text or may_differ):
            yield make_blame(name if name in text else f"{place} {mnemonic}", chain)
        else:
            yield None


def find_changed(ran: Sequence[int], stub: StubLines, changes: Changes) -> Iterator[Blame]:
    """A changed call counts once, however much code it stands for."""
    seen = set()
    for offset in ran:
        chain = stub.by_offset.get(offset, ())
        depth = next((depth for depth, line in enumerate(chain) if changes.has(line)), None)
        if depth is not None and str(chain[depth]) not in seen:
            seen.add(str(chain[depth]))
            yield make_blame(stub.instruction(offset), chain[depth:])
