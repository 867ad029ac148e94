"""From what the guest recorded about a case to the faults that it shows."""

import signal
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from rvjdk.intrinsics import Intrinsic
from rvjdk.intrinsics.kit import oracle, pool
from rvjdk.intrinsics.kit.case import Case, Observed, Storage
from rvjdk.intrinsics.kit.signature import round_key_bytes, signed
from rvjdk.jvm.stubmap import StubCode
from rvjdk.results import Kind
from rvjdk.riscv import disassembly, isa, legality
from rvjdk.riscv.decoder.registers import NAMES, File
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.stubs.wire import HANG, Happening, Incident, Record

ZERO_EXTENDED = "int result is zero-extended"
# In the order of the bits that guest/call.c sets.
_REGISTERS = {
    **{32 * file + number: name for file in (File.X, File.F) for number, name in NAMES[file].items()},
    **{0: "the caller's stack frame", 1: "the rounding mode"},
}


@dataclass(frozen=True)
class Fault:
    """`symptom` is the same for all cases that fail in the same way; `detail` belongs to one case."""

    kind: Kind
    symptom: str
    detail: str
    sites: tuple[str, ...] = ()


def one_for_each_symptom(found: Iterable[Fault]) -> list[Fault]:
    merged: dict[str, Fault] = {}
    for fault in found:
        first = merged.setdefault(fault.symptom, replace(fault, sites=()))
        merged[fault.symptom] = replace(first, sites=first.sites + fault.sites)
    return list(merged.values())


def is_usual(stub: Intrinsic, record: Record, answer: tuple[list[int], int]) -> bool:
    """The quick test, against the answer computed once for the seed. Whatever fails it gets a closer look."""
    has_right_values = not stub.signature.returns or list(record.values) == answer[0]
    return not record.incidents and has_right_values and zlib.crc32(record.outputs) == answer[1]


def is_only_zero_extended(stub: Intrinsic, record: Record, answer: tuple[list[int], int]) -> bool:
    """Released JDKs do that in half of all cases, which are not worth making one by one."""
    values = [signed(value, 32) if value >> 32 == 0 else value for value in record.values]
    is_int = stub.signature.returns is not None and stub.signature.returns.bits == 32
    return is_int and not record.incidents and values == answer[0] and zlib.crc32(record.outputs) == answer[1]


def faults(stub: Intrinsic, case: Case, record: Record, code: StubCode, profile: Profile) -> Iterator[Fault]:
    for incident in record.incidents:
        yield of_incident(case, incident, code, profile)
    if len(record.values) < len(case.calls):
        return
    returns = stub.signature.returns
    values = [signed(value, returns.bits) for value in record.values] if returns else []
    for value, register in zip(values, record.values, strict=False):
        if value != register:
            symptom = ZERO_EXTENDED if register >> 32 == 0 else "int result has garbage in its upper half"
            yield Fault(Kind.ABI, symptom, f"a0: expected {value % 2**64:016x}, got {register % 2**64:016x}")
            break
    if difference := oracle.difference(stub, case, Observed(values, case.written(record.outputs))):
        yield Fault(Kind.WRONG_RESULT, *difference)


def faults_in_code(code: StubCode) -> Iterator[Fault]:
    """What no call under QEMU shows."""
    instructions = code.flow.instructions
    reads_vl = any(map(isa.reads_vl, instructions.values()))
    for offset, word in instructions.items():
        # A stub's frame puts sp right again, but a signal handler would use it meanwhile.
        if isa.spoils_stack_pointer(word):
            yield Fault(Kind.ABI, "uses sp as a scratch register", f"at {code.instruction(offset)}")
        # A CPU may cut such a load short even where nothing faults.
        if isa.is_fault_only_first(word) and not reads_vl:
            yield Fault(
                Kind.ABI, "never reads the vl that a fault-only-first load leaves", f"at {code.instruction(offset)}"
            )


def of_incident(case: Case, incident: Incident, code: StubCode, profile: Profile) -> Fault:
    if incident.happening == Happening.CLOBBERED:
        names = ", ".join(name for bit, name in _REGISTERS.items() if incident.code >> bit & 1)
        return Fault(Kind.ABI, f"does not preserve {names}", "")
    if incident.happening == Happening.DAMAGED:
        return Fault(Kind.OUT_OF_BOUNDS, *_trespass("writes", case, incident))
    at = code.instruction(incident.pc)
    if not 0 <= incident.pc < len(code.code) and incident.instruction and incident.code != HANG:
        at = f"elsewhere: {disassembly.of_word(incident.instruction)}"
    if incident.happening == Happening.MISALIGNED:
        name = case.buffers[incident.buffer].name if incident.buffer >= 0 else "its own data"
        place = f"{name}{incident.where:+d}" if incident.buffer >= 0 else f"address {incident.where:#x}"
        return Fault(Kind.MISALIGNED, f"misaligned {at.split()[1]} on {name}", f"{at} touches {place}", (at,))
    if incident.code == HANG:
        return Fault(Kind.HANG, "never returns", f"stopped at {at}")
    if incident.code == signal.SIGILL:
        state = legality.VectorState(incident.vl, incident.vtype, incident.vstart, 8 * incident.vlenb)
        reason = legality.why_illegal(incident.instruction, state if state.vlen else None, profile.extensions)
        return Fault(Kind.ILLEGAL_INSTRUCTION, "illegal instruction", f"at {at}: {reason}" if reason else f"at {at}")
    if incident.code == signal.SIGSEGV and incident.buffer >= 0:
        symptom, detail = _trespass("reaches", case, incident)
        return Fault(Kind.OUT_OF_BOUNDS, symptom, f"{at} {detail}")
    return Fault(Kind.CRASH, signal.Signals(incident.code).name, f"at {at}, address {incident.where % 2**64:#x}")


def _trespass(verb: str, case: Case, incident: Incident) -> tuple[str, str]:
    buffer = case.buffers[incident.buffer]
    size = pool.size_of(buffer.pieces)
    if buffer.storage == Storage.AES_KEY:
        size = round_key_bytes(size)
    side = (
        "before the start of" if incident.where < 0 else "past the end of" if incident.where >= size else "to read-only"
    )
    return f"{verb} {side} {buffer.name}", f"{verb} byte {incident.where} of {buffer.name}, which has {size}"
