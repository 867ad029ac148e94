"""One call of a stub: its arguments by name, and its result."""

from __future__ import annotations

import re
from dataclasses import dataclass

import gdb

from rvjdk_gdb import stubs, target
from rvjdk_gdb.routines import ROUTINES, USUAL_REGISTERS, Argument, Routine
from rvjdk_gdb.stubs import Stub

ROW = 16
USUAL_BYTES = 64
_latest: dict[int, Call] = {}


def over_arguments(expression: str, routine: Routine | None, values: list[int] | None = None) -> str:
    """`expression` with each argument's name replaced: by its register, or by its value among `values`."""
    names = {argument.name: (n, argument) for n, argument in enumerate(routine.arguments if routine else [])}

    def replacement(word: re.Match[str]) -> str:
        if word[0] not in names:
            return word[0]
        n, argument = names[word[0]]
        source = f"${routine.registers[n]}" if routine and values is None else f"{(values or [])[n]:#x}"
        if argument.size:
            return f"((unsigned char *) {source})"
        return f"(({'int' if argument.bits == 32 else 'long'}) {source})"

    return re.sub(r"(?<![\w$.])[A-Za-z_]\w*", replacement, expression)


@dataclass(frozen=True)
class Call:
    stub: Stub
    values: list[int]
    return_address: int
    sp: int

    @property
    def routine(self) -> Routine | None:
        return ROUTINES.get(self.stub.name)

    def content(self, argument: Argument, limit: int | None = None) -> tuple[int, bytes]:
        """A buffer's size, and its first bytes."""
        assert self.routine is not None
        size = max(int(gdb.parse_and_eval(over_arguments(argument.size, self.routine, self.values))), 0)
        wanted = size if limit is None else min(size, limit)
        return size, target.read(self.values[self.routine.arguments.index(argument)], wanted) if wanted else b""

    def describe(self, limit: int = USUAL_BYTES, *, outputs_only: bool = False) -> str:
        if self.routine is None:
            return "" if outputs_only else "\n".join(f"  a{n} = {value:#x}" for n, value in enumerate(self.values))
        lines = []
        for argument, value in zip(self.routine.arguments, self.values):
            if argument.size and (argument.is_output or not outputs_only):
                lines += self._buffer(argument, value, limit)
            elif not outputs_only:
                lines.append(f"  {argument.name} = {signed(value, argument.bits)} ({value % (1 << argument.bits):#x})")
        return "\n".join(lines)

    def _buffer(self, argument: Argument, address: int, limit: int) -> list[str]:
        try:
            size, data = self.content(argument, limit)
        except gdb.MemoryError:
            return [f"  {argument.name} = {address:#x}, which cannot be read"]
        rows = [f"    {at:04x}  {data[at : at + ROW].hex(' ')}" for at in range(0, len(data), ROW)]
        if size > len(data):
            rows.append("    ...")
        return [f"  {argument.name} = {address:#x}, {size} bytes", *rows]

    def result(self) -> str:
        """To be called when the stub has just returned."""
        name = self.routine.result if self.routine else "a0"
        value, head = target.register(name), f"{self.stub.name} returned"
        if self.routine is None:
            head += f" with a0 = {value:#x}"
        elif bits := self.routine.result_bits:
            head += f" {signed(value, bits)} ({value % (1 << bits):#0{2 + bits // 4}x})"
            if signed(value, bits) % (1 << 64) != value:
                head += f", but {name} = {value:#018x} is not sign-extended"
        return "\n".join(filter(None, [head, self.describe(outputs_only=True)]))

    @property
    def has_returned(self) -> bool:
        return target.register("pc") == self.return_address


def signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def current() -> Call:
    """The call that this thread is in. Its arguments are only known if the thread has stopped at its entry."""
    target.require_running()
    pc, thread = target.register("pc"), gdb.selected_thread().global_num
    stub = stubs.at(pc)
    if stub is None:
        raise gdb.GdbError("This thread is not in a stub. `rvjdk break-stub NAME` stops in one.")
    if pc == stub.entry:
        names = ROUTINES[stub.name].registers if stub.name in ROUTINES else USUAL_REGISTERS
        values = [target.register(name) for name in names]
        _latest[thread] = Call(stub, values, target.register("ra"), target.register("sp"))
    if thread not in _latest or _latest[thread].stub != stub:
        raise gdb.GdbError(f"This thread did not stop at the entry of {stub.name}, so its arguments are gone.")
    return _latest[thread]


def finish() -> None:
    call, thread = current(), gdb.selected_thread()
    back = gdb.Breakpoint(f"*{call.return_address:#x}", internal=True)
    back.thread, back.silent = thread.global_num, True
    try:
        gdb.execute("continue")
    finally:
        back.delete()
    if gdb.selected_thread() != thread or not call.has_returned:
        raise gdb.GdbError(f"The program stopped before {call.stub.name} returned.")
    print(call.result())
