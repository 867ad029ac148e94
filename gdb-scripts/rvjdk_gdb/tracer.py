"""Steps through one call of a stub, and writes each instruction with the registers that it changed."""

from __future__ import annotations

import contextlib
import functools
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import gdb

from rvjdk_gdb import calls, lines, stubs, target, tracefile, vectors
from rvjdk_gdb.tracefile import INTEGER_REGISTERS, Step

USUAL_LIMIT = 100_000


def trace(file: Path, limit: int) -> None:
    call = calls.current()
    if target.register("pc") != call.stub.entry:
        raise gdb.GdbError(f"A trace starts at a stub's entry, and this thread is inside {call.stub.name}.")
    has_vectors, arguments = vectors.are_available(), call.routine.arguments if call.routine else []
    bases = [call.stub.start, call.sp, target.address_of("JNI_CreateJavaVM")]
    bases += [value for argument, value in zip(arguments, call.values) if argument.size]
    head = {"format": tracefile.FORMAT, "stub": call.stub.name, "bases": bases}
    head["returns_int"] = bool(call.routine and call.routine.result_bits)
    head["lines"] = tracefile.index_lines(stubs.chains_of(call.stub))
    disassemble = functools.cache(target.instruction)
    with file.open("w") as out, _stepping_alone():
        state = _integers()
        if has_vectors:
            state |= _vectors(range(32))
        out.write(json.dumps(head) + "\n" + Step(tracefile.START, "", state).line())
        count, ending = 0, ""
        while not ending:
            pc, count = target.register("pc"), count + 1
            gdb.execute("stepi", to_string=True)
            text = disassemble(pc)
            now = _integers()
            if has_vectors and text.startswith("v"):
                now |= _vectors(_may_change(text))
            changes = {name: value for name, value in now.items() if state[name] != value}
            state |= changes
            out.write(Step(f"{pc - call.stub.start:+#x}", text, changes).line())
            if call.has_returned:
                ending = "returned"
            elif target.register("pc") == pc:
                ending = "faulted"
            elif count >= limit:
                ending = "stopped"
        out.write(Step(tracefile.END, ending, _outputs(call) if ending == "returned" else {}).line())
    print(f"Traced {count} instructions to {file}{'' if has_vectors else ', without vector registers'}.")
    if ending == "returned":
        print(call.result())
    else:
        print(
            f"The call {ending} at {pc - call.stub.start:+#x} {text}",
            *lines.describe_chain(stubs.chain_at(pc)),
            sep="\n",
        )


def _integers() -> dict[str, str]:
    frame = gdb.newest_frame()
    return {name: f"{int(frame.read_register(name)) % (1 << 64):#x}" for name in INTEGER_REGISTERS}


def _vectors(numbers: range) -> dict[str, str]:
    settings = {name: f"{target.register(name):#x}" for name in ("vl", "vtype")}
    return settings | {f"v{number}": vectors.read(number).hex() for number in numbers}


def _may_change(instruction: str) -> range:
    """No instruction writes more than eight registers from its first operand on. Each read is a round trip."""
    first = re.match(r"\S+ v(\d+)", instruction)
    return range(int(first[1]), min(int(first[1]) + 8, 32)) if first else range(0)


def _outputs(call: calls.Call) -> dict[str, str]:
    """The result, and a checksum of each output buffer."""
    if call.routine is None:
        return {}
    outputs = [argument for argument in call.routine.arguments if argument.is_output]
    found = {argument.name: f"crc:{zlib.crc32(call.content(argument)[1]):08x}" for argument in outputs}
    if call.routine.result_bits:
        found["result"] = f"{target.register('a0'):#x}"
    return found


@contextlib.contextmanager
def _stepping_alone() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for name in ("scheduler-locking", "suppress-cli-notifications"):
            with contextlib.suppress(RuntimeError):
                before = gdb.parameter(name)
                if isinstance(before, bool):
                    before = "on" if before else "off"
                gdb.execute(f"set {name} on")
                stack.callback(gdb.execute, f"set {name} {before or 'off'}")
        yield
