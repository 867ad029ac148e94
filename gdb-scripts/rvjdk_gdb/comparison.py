"""Finds where two traces of one case part. This module does not need GDB.

Registers differ all the time without harm: in tails, in dead values and in addresses. So each difference carries the
instruction that first made it, and only one that reaches a store, a branch or the result is reported.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from rvjdk_gdb import operands
from rvjdk_gdb.decoder import Vtype
from rvjdk_gdb.elements import elements
from rvjdk_gdb.operands import Part
from rvjdk_gdb.tracefile import Step, Trace


@dataclass(frozen=True)
class _Origin:
    """Where a difference began. `reader` is the first instruction that used it."""

    number: int
    how: str
    values: tuple[str, str]
    reader: int | None = None


def compare(first: Trace, second: Trace, names: tuple[str, str]) -> str:
    if first.head["stub"] != second.head["stub"]:
        raise ValueError(f"these are traces of different stubs: {first.head['stub']} and {second.head['stub']}")
    width = max(map(len, names))
    ends = [" ".join([trace.end.instruction, *map("=".join, trace.end.changes.items())]) for trace in (first, second)]
    lines = _Replay(first, second, [name.ljust(width) for name in names]).run()
    if ends[0] == ends[1]:
        return "\n".join([*lines, f"Both calls end alike: {ends[0]}"])
    return "\n".join([*lines, "The calls end differently:", *(f"  {n:{width}}  {e}" for n, e in zip(names, ends))])


class _Replay:
    def __init__(self, first: Trace, second: Trace, names: list[str]) -> None:
        self._traces, self._names = (first, second), names
        self._states = [dict(trace.start.changes) for trace in self._traces]
        # A vector unit that only one CPU has cannot matter to code that both run.
        if not all("v0" in state for state in self._states):
            self._states = [{k: v for k, v in state.items() if not k.startswith("v")} for state in self._states]
        shifts = [a - b for a, b in zip(first.head["bases"], second.head["bases"])]
        self._shifts = {sign * shift % (1 << 64) for shift in (0, *shifts) for sign in (1, -1)}
        self._origins: dict[tuple[str, int], _Origin] = {}

    def run(self) -> list[str]:
        steps = list(zip(self._traces[0].steps, self._traces[1].steps))
        for number, (ours, theirs) in enumerate(steps):
            if _pattern(ours) != _pattern(theirs):
                pair = [f"  {name}  {step.place} {step.instruction}" for name, step in zip(self._names, (ours, theirs))]
                head = f"The two runs have different code from instruction {number + 1} on:"
                return [head, *pair, *self._source(0, [number]), *self._source(1, [number])]
            used = operands.parse_operands(ours.instruction, self._states[0])
            origin = self._read(used.reads, number)
            following = steps[number + 1] if number + 1 < len(steps) else (ours, ours)
            slot = self._stack_slot(ours)
            if used.is_branch and following[0].place != following[1].place and origin:
                return self._explain(origin, f"decides the branch {self._at(number)}", number)
            if used.is_store and origin and not slot:
                return self._explain(origin, f"is stored by {self._at(number)}", number)
            if slot and used.is_store:
                self._note(slot, origin)
            elif slot:
                origin = origin or self._origins.get(slot)
            self._write(used.writes, (ours, theirs), origin, number)
        if self._traces[0].head["returns_int"] and (origin := self._read([Part("a0")], len(steps) - 1)):
            return self._explain(origin, "reaches the result in a0")
        return [f"No live value differs in {len(steps)} instructions, apart from any that differed at the entry."]

    def _stack_slot(self, step: Step) -> tuple[str, int] | None:
        found = re.search(r"(-?\d+)\(sp\)", step.instruction)
        return ("stack", int(self._states[0]["sp"], 16) + int(found[1])) if found else None

    def _note(self, key: tuple[str, int], origin: _Origin | None) -> None:
        if origin:
            self._origins[key] = origin
        else:
            self._origins.pop(key, None)

    def _group(self, part: Part, state: dict[str, str]) -> bytes:
        first = int(part.register[1:])
        return bytes.fromhex("".join(state[f"v{number}"] for number in range(first, min(first + 8, 32))))[: part.span]

    def _key(self, part: Part, position: int) -> tuple[str, int]:
        if not part.is_vector:
            return part.register, 0
        register, byte = divmod(position, len(self._states[0]["v0"]) // 2)
        return f"v{int(part.register[1:]) + register}", byte

    def _differing(self, part: Part) -> set[int]:
        if not part.is_vector:
            ours, theirs = (int(state.get(part.register, "0"), 16) for state in self._states)
            return set() if (ours - theirs) % (1 << 64) in self._shifts else {0}
        last, groups = max(part.positions, default=-1), [self._group(part, state) for state in self._states]
        return {at for at, (a, b) in enumerate(zip(*groups)) if (a ^ b) & (part.last_bits if at == last else 0xFF)}

    def _read(self, parts: list[Part], number: int) -> _Origin | None:
        """The earliest origin of the differences that an instruction reads."""
        keys = [self._key(p, at) for p in parts for at in self._differing(p) if at in p.positions or not p.is_vector]
        origin = min((self._origins[key] for key in keys if key in self._origins), key=lambda o: o.number, default=None)
        return replace(origin, reader=number) if origin and origin.reader is None else origin

    def _write(self, parts: list[Part], steps: tuple[Step, Step], origin: _Origin | None, number: int) -> None:
        before = [dict(state) for state in self._states]
        # What merely passes on a difference from the entry, such as a saved register, is nobody's fault.
        inherits = any(
            self._differing(part)
            for part in operands.parse_operands(steps[0].instruction, before[0]).reads
            if not part.is_vector
        )
        for state, step in zip(self._states, steps):
            state.update({name: value for name, value in step.changes.items() if name in state})
        for part in parts:
            differing, values = self._differing(part), self._values(part)
            cause = origin
            if origin is None and not inherits and not self._stack_slot(steps[0]):
                cause = _Origin(number, f"gives {part.register} different values", values)
            for at in part.positions if part.is_vector else [0]:
                self._note(self._key(part, at), cause if at in differing else None)
            if part.is_vector:
                old, new = ([self._group(part, state) for state in states] for states in (before, self._states))
                idle = _Origin(
                    number, f"leaves different values in the tail or masked-off elements of {part.register}", values
                )
                for at in differing - part.positions:
                    if any(a[at] != b[at] for a, b in zip(old, new)):
                        self._note(self._key(part, at), idle)

    def _values(self, part: Part) -> tuple[str, str]:
        def shown(state: dict[str, str]) -> str:
            if not part.is_vector:
                return state.get(part.register, "")
            width = Vtype(int(state["vtype"], 16)).sew // 8
            return elements(self._group(part, state), width, max(part.positions, default=-1) // width + 1)

        return shown(self._states[0]), shown(self._states[1])

    def _at(self, number: int) -> str:
        step = self._traces[0].steps[number]
        return f"{step.place} {step.instruction}"

    def _explain(self, origin: _Origin, effect: str, last: int | None = None) -> list[str]:
        lines = [f"Live values part at {self._at(origin.number)}   (instruction {origin.number + 1} of the call)"]
        lines += [f"It {origin.how}:", *(f"  {name}  {value}" for name, value in zip(self._names, origin.values))]
        reader = "" if origin.reader is None else f"is read by {self._at(origin.reader)}, and "
        return [*lines, f"The difference {reader}{effect}.", *self._source(0, [origin.number, origin.reader, last])]

    def _source(self, side: int, numbers: list[int | None]) -> list[str]:
        trace = self._traces[side]
        steps = [trace.steps[number] for number in dict.fromkeys(numbers) if number is not None]
        return [
            f"  {step.place} {step.instruction} is from {line}" for step in steps if (line := trace.find_line(step))
        ]


def _pattern(step: Step) -> str:
    """An instruction without its numbers, which may be parts of an address."""
    return re.sub(r"[-+]?\b(0x[0-9a-f]+|\d+)\b", "", step.instruction)
