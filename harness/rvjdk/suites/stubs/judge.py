"""From what the guest recorded about a case to the faults that it shows."""

import signal
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from rvjdk.base import ui
from rvjdk.intrinsics import Intrinsic
from rvjdk.intrinsics.kit import oracle
from rvjdk.intrinsics.kit.case import Case, Observed
from rvjdk.intrinsics.kit.signature import signed
from rvjdk.jvm.stubmap import StubCode
from rvjdk.results import Kind
from rvjdk.riscv import disassembly, isa, legality
from rvjdk.riscv.decoder.registers import NAMES, File
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.stubs import callsite
from rvjdk.suites.stubs.wire import HANG, Happening, Incident, Place, Record

AUDITED_KINDS = (Kind.MISALIGNED, Kind.OUT_OF_BOUNDS, Kind.TORN_ELEMENT)
"""All that the address audit can find."""
_FARTHEST_CALLEE = 1 << 20
_ZERO_EXTENDED = "int result is zero-extended"
# In the order of the bits that guest/call.c sets.
_REGISTERS = {
    **{32 * file + number: name for file in (File.X, File.F) for number, name in NAMES[file].items()},
    **{0: "the caller's stack frame", 1: "the rounding mode"},
}
_STRAY_PLACES = {
    Place.BELOW_SP: ("below sp", "a signal can overwrite that at any time"),
    Place.ABOVE_FRAME: ("its caller's frame", "no argument lies there"),
    Place.IN_OWN_CODE: ("its own code blob", "all threads share that"),
    Place.ELSEWHERE: ("static memory", "it is neither an argument nor the frame, so all threads share it"),
}


@dataclass(frozen=True)
class Fault:
    """`symptom` is the same for all cases that fail in the same way; `detail` belongs to one case."""

    kind: Kind
    symptom: str
    detail: str
    sites: tuple[str, ...] = ()
    hits_guard_page: bool = False
    """Such a case is the best to keep, since GDB stops at its instruction."""


def one_for_each_symptom(found: Iterable[Fault]) -> list[Fault]:
    by_symptom: dict[str, list[Fault]] = {}
    for fault in found:
        by_symptom.setdefault(fault.symptom, []).append(fault)
    return [replace(own[0], sites=tuple(site for one in own for site in one.sites)) for own in by_symptom.values()]


def faults(stub: Intrinsic, case: Case, record: Record, code: StubCode, profile: Profile) -> Iterator[Fault]:
    for incident in record.incidents:
        if incident.happening == Happening.AT_CALL_SITE:
            yield from (Fault(*fault) for fault in callsite.read_faults(incident.code))
        else:
            yield of_incident(case, incident, code, profile)
    if len(record.values) < len(case.calls):
        return
    values = returned(stub, record)
    if unextended := first_unextended(values, record):
        value, register = unextended
        symptom = _ZERO_EXTENDED if register >> 32 == 0 else "int result has garbage in its upper half"
        yield Fault(Kind.ABI, symptom, f"a0: expected {value % 2**64:016x}, got {register % 2**64:016x}")
    if difference := oracle.difference(stub, case, Observed(values, case.written(record.outputs))):
        yield Fault(Kind.WRONG_RESULT, *difference)


def returned(stub: Intrinsic, record: Record) -> list[int]:
    """The calls' results, as Java has them."""
    returns = stub.signature.returns
    return [signed(value, returns.bits) for value in record.values] if returns else []


def first_unextended(values: list[int], record: Record) -> tuple[int, int] | None:
    """The first of those `values` that differs from its whole register, with that."""
    for value, register in zip(values, record.values, strict=False):
        if value != register:
            return value, register
    return None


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


def is_misaligned_trap(incident: Incident) -> bool:
    """guest/call.c gives the instruction of no other SIGBUS."""
    return incident.happening == Happening.FAULT and incident.code == signal.SIGBUS and bool(incident.instruction)


def of_incident(case: Case, incident: Incident, code: StubCode, profile: Profile) -> Fault:
    if incident.happening == Happening.CLOBBERED:
        names = ", ".join(name for bit, name in _REGISTERS.items() if incident.code >> bit & 1)
        return Fault(Kind.ABI, f"does not preserve {names}", "")
    if incident.happening == Happening.DAMAGED:
        return Fault(Kind.OUT_OF_BOUNDS, *_trespass("writes", case, incident))
    at = code.instruction(incident.pc)
    if not 0 <= incident.pc < len(code.code) and incident.instruction and incident.code != HANG:
        # The distance to C++ code differs from run to run.
        place = f"{incident.pc:+#x}" if abs(incident.pc) < _FARTHEST_CALLEE else "elsewhere:"
        at = f"{place} {disassembly.of_word(incident.instruction)}"
    if incident.happening == Happening.MISALIGNED or is_misaligned_trap(incident):
        name, place = _touched(case, incident)
        return Fault(Kind.MISALIGNED, f"misaligned {at.split()[1]} on {name}", f"{at} touches {place}", (at,))
    if incident.happening in (Happening.STRAY, Happening.TORN):
        fault = _stray(case, incident, at) if incident.happening == Happening.STRAY else _torn(case, incident, at)
        if 0 <= incident.pc < len(code.code):
            return fault
        return replace(fault, detail=f"{fault.detail}\nthe stub gets there by {code.instruction(incident.exit)}")
    if incident.code == HANG:
        return Fault(Kind.HANG, "never returns", f"stopped at {at}")
    if incident.code == signal.SIGILL:
        state = legality.VectorState(incident.vl, incident.vtype, incident.vstart, 8 * incident.vlenb)
        reason = legality.why_illegal(incident.instruction, state if state.vlen else None, profile.extensions)
        return Fault(Kind.ILLEGAL_INSTRUCTION, "illegal instruction", f"at {at}: {reason}" if reason else f"at {at}")
    if incident.code == signal.SIGSEGV and incident.buffer >= 0:
        symptom, detail = _trespass("reaches", case, incident)
        return Fault(Kind.OUT_OF_BOUNDS, symptom, f"{at} {detail}", hits_guard_page=True)
    return Fault(Kind.CRASH, signal.Signals(incident.code).name, f"at {at}, address {incident.where % 2**64:#x}")


def _touched(case: Case, incident: Incident) -> tuple[str, str]:
    if incident.buffer < 0:
        return "its own data", f"address {incident.where:#x}"
    name = case.buffers[incident.buffer].name
    return name, f"{name}{incident.where:+d}"


def _torn(case: Case, incident: Incident, at: str) -> Fault:
    name, place = _touched(case, incident)
    verb, size = "writes" if incident.is_store else "reads", ui.counted(incident.width, "byte")
    detail = f"{at} {verb} {size} at a time from {place}, where other threads must see whole units of {incident.unit}"
    return Fault(Kind.TORN_ELEMENT, f"{verb} part of an element of {name}", detail, (at,))


def _stray(case: Case, incident: Incident, at: str) -> Fault:
    if incident.place != Place.NEAR_ARGUMENT:
        place, reason = _STRAY_PLACES[Place(incident.place)]
        symptom = f"{'writes' if incident.is_store else 'reads'} {place}"
        return Fault(Kind.OUT_OF_BOUNDS, symptom, f"{at} {symptom}: {reason}", (at,))
    # In the words of a canary and of a guard page, which see some of the same accesses.
    verb, buffer = "writes" if incident.is_store else "reaches", case.buffers[incident.buffer]
    symptom, detail = _trespass(verb, case, incident)
    if 0 <= incident.where < oracle.size_in_guest(buffer) and (buffer.writable or not incident.is_store):
        symptom, detail = f"{verb} outside its range of {buffer.name}", f"{detail}, outside this call's range"
    return Fault(Kind.OUT_OF_BOUNDS, symptom, f"{at} {detail}", (at,))


def _trespass(verb: str, case: Case, incident: Incident) -> tuple[str, str]:
    buffer = case.buffers[incident.buffer]
    size = oracle.size_in_guest(buffer)
    side = (
        "before the start of" if incident.where < 0 else "past the end of" if incident.where >= size else "to read-only"
    )
    return f"{verb} {side} {buffer.name}", f"{verb} byte {incident.where} of {buffer.name}, which has {size}"
