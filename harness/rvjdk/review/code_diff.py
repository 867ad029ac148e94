"""A changed stub on one profile, before and after: its code, and the instructions that one call takes."""

import difflib
import functools
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from rvjdk.base import cache
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import swallowed
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit.recipe import ALIGNED, Recipe
from rvjdk.jvm import lines
from rvjdk.jvm.stubmap import StubCode
from rvjdk.review import figure_cache
from rvjdk.review.excerpt import Row
from rvjdk.riscv import disassembly
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.stubs import batch, execution
from rvjdk.suites.timing import steps

_Calls = dict[str, list[tuple[int, int]]]
_LENGTH = 1024
_MOST_LISTINGS = 8
_SAME = "@@ the instructions are the same; a table or a callee differs @@"
_JUMP = re.compile(r"(?m)^((?:b(?:eq|ne|lt|ge|gt|le)\w*|j|jal) (?:\w+,)*)0x([0-9a-f]+)$")


@dataclass(frozen=True)
class Measure:
    """Each pair has the base's value and the new one, or None where that JDK lacks the stub or cannot run it."""

    stub: str
    profile: str
    sizes: tuple[int | None, int | None]
    length: int
    executed: tuple[int | None, int | None]
    rows: list[Row]
    times: dict[int, int] = field(default_factory=dict)
    """How often each instruction of the new code ran in that call, by offset."""
    chains: Mapping[int, lines.Chain] = field(default_factory=dict)

    @property
    def diff(self) -> list[str]:
        return [row.text for row in self.rows]


class _Unfinished(HarnessError):
    """A call that failed may not fail again, so these are not kept."""

    def __init__(self, calls: _Calls) -> None:
        super().__init__("a stub did not finish the call whose instructions are counted")
        self.calls = calls


def code_of(context: Context, profile: Profile, stub: str) -> StubCode | None:
    return context.early_probe(profile).stubs.get(stub)


def differs(base: Context, head: Context, profile: Profile, stub: str) -> bool:
    """Also in its tables or callees, and not just in its addresses, wherever both sides have a closure."""
    old, new = (side.early_probe(profile).closures.get(stub) for side in (base, head))
    return old.key != new.key if old and new else bytes_of(base, profile, stub) != bytes_of(head, profile, stub)


def bytes_of(context: Context, profile: Profile, stub: str) -> bytes | None:
    code = code_of(context, profile, stub)
    return code.code if code else None


def measure_stubs(base: Context, head: Context, profile: Profile, stubs: Sequence[str]) -> list[Measure]:
    before, after = (executed(side, profile, stubs) for side in (base, head))
    measures = []
    for stub in stubs:
        code, ran = code_of(head, profile, stub), after.get(stub, [])
        measure = of_code(stub, profile, code_of(base, profile, stub), code)
        counts = len(before.get(stub, [])) or None, len(ran) or None
        times = Counter(at - ran[0][0] + code.entry for at, _ in ran) if code else {}
        measures.append(replace(measure, length=recipe(stub).length, executed=counts, times=dict(times)))
    return measures


def add_lines(head: Context, measures: Sequence[Measure], places: Mapping[str, Sequence[Profile]]) -> list[Measure]:
    """To those that the page lists."""
    shown, found = choose_listings(measures), []
    for one in measures:
        profile = next(cpu for cpu in places[one.stub] if cpu.name == one.profile)
        code = code_of(head, profile, one.stub) if one in shown else None
        found.append(replace(one, chains=dict(lines.lines_of(head.target, profile, one.stub, code))) if code else one)
    return found


def choose_listings(measures: Sequence[Measure]) -> list[Measure]:
    """One for each of the first stubs."""
    return list({measure.stub: measure for measure in measures}.values())[:_MOST_LISTINGS]


def of_code(stub: str, profile: Profile, old: StubCode | None, new: StubCode | None) -> Measure:
    before, after = (len(code.flow.instructions) if code else None for code in (old, new))
    return Measure(stub, profile.name, (before, after), 0, (None, None), diff_rows(old, new) or [Row(_SAME)])


def diff_rows(old: StubCode | None, new: StubCode | None) -> list[Row]:
    """Without addresses and branch distances, which differ all over when one instruction is added."""
    old_rows, new_rows = (_rows(code) if code else [] for code in (old, new))
    before, after = ([row.text for row in rows] for rows in (old_rows, new_rows))
    old_words, new_words = ([re.sub(r"\bL\d+\b", "L", line) for line in side] for side in (before, after))
    matcher = difflib.SequenceMatcher(None, old_words, new_words, autojunk=len(after) > 4000)
    if not any(matcher.get_grouped_opcodes()):
        # Only a branch's target differs.
        matcher.set_seqs(before, after)
    shown = []
    for group in matcher.get_grouped_opcodes():
        shown.append(Row(f"@@ line {group[0][3] + 1} @@"))
        for action, old_start, old_end, start, end in group:
            if action != "equal":
                shown += [Row(f"-{line}") for line in before[old_start:old_end]]
            shown += [Row(f"{' ' if action == 'equal' else '+'}{row.text}", row.offset) for row in new_rows[start:end]]
    return shown


def _rows(code: StubCode) -> list[Row]:
    texts = disassembly.without_addresses(code.code, code.entry)
    targets = sorted({int(jump[2], 16) for jump in _JUMP.finditer("\n".join(texts.values()))} & texts.keys())
    labels = {offset: f"L{number}" for number, offset in enumerate(targets, 1)}
    constants = code.code[: min(texts)]
    rows = [Row(f"  .data {constants[at : at + 16].hex()}") for at in range(0, len(constants), 16)]
    for offset, text in texts.items():
        rows += [Row(f"{labels[offset]}:")] if offset in labels else []
        rows.append(Row("  " + _JUMP.sub(lambda jump: jump[1] + labels.get(int(jump[2], 16), "outside"), text), offset))
    return rows


def recipe(name: str) -> Recipe:
    stub = registry.stubs()[name]
    return Recipe(stub.nearest_length(_LENGTH), ALIGNED, "random", tuple(axis[0] for axis in stub.axes))


def executed(context: Context, profile: Profile, stubs: Sequence[str]) -> _Calls:
    """The address and encoding of each instruction in one call.

    The checks report a stub that cannot finish this call, and a JVM that cannot make it.
    """
    found = context.early_probe(profile)
    present = [name for name in stubs if name in found.stubs]
    question = "direct call", present, [registry.key_of(name) for name in present]
    try:
        measure = functools.partial(_step_through, context, profile, present)
        return figure_cache.measure_once(context, profile, question, _Calls, measure) if present else {}
    except HarnessError as error:
        swallowed(error)
        return error.calls if isinstance(error, _Unfinished) else {}


def _step_through(context: Context, profile: Profile, stubs: Sequence[str]) -> _Calls:
    folder = context.logs / f"counts-{cache.key_of(profile.spec, stubs)}"
    found = context.early_probe(profile)
    work = []
    for stub in (registry.stubs()[name] for name in stubs):
        one = batch.custom(stub, batch.of_recipes(stub, [recipe(stub.name)], context.seed), folder)
        work.append(replace(one, mode=batch.Mode.STEPPED))
    runs = execution.execute(replace(context, probes={profile: found}), profile, work, folder)
    calls = {
        name: [(at, word) for at, word, _ in steps.parsed(run.records[0].steps) if at != steps.NEW_CALL]
        for name, run in runs.items()
        if run.records and not run.faults
    }
    if len(calls) < len(stubs):
        raise _Unfinished(calls)
    return calls
