"""From what the guest recorded about a case to the faults that it shows."""

import signal
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from rvjdk.results import Kind
from rvjdk.riscv import disassembly, isa
from rvjdk.suites.stubs import pool
from rvjdk.suites.stubs.case import Case, Memory, Observed, Storage, signed32
from rvjdk.suites.stubs.contracts.base import Contract
from rvjdk.suites.stubs.wire import HANG, Happening, Incident, Record

# In the order of the bits that guest/call.c sets.
_REGISTERS = {
    **{0: "the caller's stack frame", 1: "the rounding mode", 2: "sp", 3: "gp", 4: "tp", 8: "s0", 9: "s1"},
    **{18 + n: f"s{2 + n}" for n in range(10)},
    **{40: "fs0", 41: "fs1"},
    **{50 + n: f"fs{2 + n}" for n in range(10)},
}


@dataclass(frozen=True)
class Fault:
    """`symptom` is the same for all cases that fail in the same way; `detail` belongs to one case."""

    kind: Kind
    symptom: str
    detail: str


def is_usual(contract: Contract, record: Record, answer: tuple[list[int], int]) -> bool:
    """The quick test, against the answer computed once for the seed. Whatever fails it gets a closer look."""
    has_right_values = not contract.returns_int or list(record.values) == answer[0]
    return not record.incidents and has_right_values and zlib.crc32(record.outputs) == answer[1]


def faults(contract: Contract, case: Case, record: Record, code: bytes) -> Iterator[Fault]:
    for incident in record.incidents:
        yield _of_incident(case, incident, code)
    if len(record.values) < len(case.calls):
        return
    got = Observed(list(record.values) if contract.returns_int else [], _memory(case, record.outputs))
    for value in got.values:
        if value != signed32(value):
            symptom = "int result is zero-extended" if value >> 32 == 0 else "int result has garbage in its upper half"
            yield Fault(Kind.ABI, symptom, f"a0: expected {signed32(value) % 2**64:016x}, got {value % 2**64:016x}")
            break
    expected = contract.expected(case, got)
    for right, value in zip(expected.values, got.values, strict=True):
        if right != signed32(value):
            yield Fault(Kind.WRONG_RESULT, "wrong result", f"expected {right % 2**32:08x}, got {value % 2**32:08x}")
            return
    for name, content in expected.memory.items():
        if content != got.memory[name]:
            symptom = contract.diagnose(case, got) or f"wrong {name}"
            yield Fault(Kind.WRONG_RESULT, symptom, hex_difference(name, bytes(content), bytes(got.memory[name])))
            return


def faults_in_code(code: bytes) -> Iterator[Fault]:
    """What no call under QEMU shows."""
    instructions = isa.control_flow(code).instructions
    reads_vl = any(map(isa.reads_vl, instructions.values()))
    for offset, word in instructions.items():
        # A stub's frame puts sp right again, but a signal handler would use it meanwhile.
        if isa.spoils_stack_pointer(word):
            yield Fault(Kind.ABI, "uses sp as a scratch register", f"at {disassembly.instruction(code, offset)}")
        # A CPU may cut such a load short even where nothing faults.
        if isa.is_fault_only_first(word) and not reads_vl:
            place = f"at {disassembly.instruction(code, offset)}"
            yield Fault(Kind.ABI, "never reads the vl that a fault-only-first load leaves", place)


def hex_difference(name: str, expected: bytes, got: bytes) -> str:
    """The first row of 16 bytes that differs, side by side."""
    row = next(at for at in range(0, max(len(expected), len(got)), 16) if expected[at : at + 16] != got[at : at + 16])
    return f"{name} from byte {row}: expected {expected[row : row + 16].hex()}, got {got[row : row + 16].hex()}"


def _memory(case: Case, outputs: bytes) -> Memory:
    memory, at = Memory(), 0
    for buffer in case.buffers:
        if buffer.writable:
            size = pool.size_of(buffer.pieces)
            memory[buffer.name] = bytearray(outputs[at : at + size])
            at += size
    return memory


def _of_incident(case: Case, incident: Incident, code: bytes) -> Fault:
    if incident.happening == Happening.CLOBBERED:
        names = ", ".join(name for bit, name in _REGISTERS.items() if incident.code >> bit & 1)
        return Fault(Kind.ABI, f"does not preserve {names}", "")
    if incident.happening == Happening.DAMAGED:
        return Fault(Kind.OUT_OF_BOUNDS, *_trespass("writes", case, incident))
    at = disassembly.instruction(code, incident.pc)
    if incident.happening == Happening.MISALIGNED:
        name = case.buffers[incident.buffer].name if incident.buffer >= 0 else "its own data"
        place = f"{name}{incident.where:+d}" if incident.buffer >= 0 else f"address {incident.where:#x}"
        return Fault(Kind.MISALIGNED, f"misaligned {at.split()[1]} on {name}", f"{at} touches {place}")
    if incident.code == HANG:
        return Fault(Kind.HANG, "never returns", f"stopped at {at}")
    if incident.code == signal.SIGILL:
        return Fault(Kind.ILLEGAL_INSTRUCTION, "illegal instruction", f"at {at}")
    if incident.code == signal.SIGSEGV and incident.buffer >= 0:
        symptom, detail = _trespass("reaches", case, incident)
        return Fault(Kind.OUT_OF_BOUNDS, symptom, f"{at} {detail}")
    return Fault(Kind.CRASH, signal.Signals(incident.code).name, f"at {at}, address {incident.where % 2**64:#x}")


def _trespass(verb: str, case: Case, incident: Incident) -> tuple[str, str]:
    buffer = case.buffers[incident.buffer]
    size = pool.size_of(buffer.pieces)
    if buffer.storage == Storage.AES_KEY:
        size = 16 * (size // 4 + 7)
    side = (
        "before the start of" if incident.where < 0 else "past the end of" if incident.where >= size else "to read-only"
    )
    return f"{verb} {side} {buffer.name}", f"{verb} byte {incident.where} of {buffer.name}, which has {size}"
