"""Executes a stub's instructions on the values of a dry run, and logs what decides its path and its addresses."""

import enum
import functools
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from rvjdk.riscv import isa
from rvjdk.riscv.analysis import semantics
from rvjdk.riscv.analysis.semantics import ONES, signed
from rvjdk.riscv.decoder import VL, Access, Addressing, Control, File, Instruction, Vtype, decode
from rvjdk.riscv.dryrun import values, vectors
from rvjdk.riscv.dryrun.values import UNKNOWN, most

# The state is x0 to x31, v0 to v31, vl and vtype.
_RA, _SP, _V0, _VL, _VTYPE = 1, 2, 32, 64, 65
VECTOR_SETTINGS = 1 << _VL | 1 << _VTYPE
_VLENB = 0xC22
_CALLER = 2
_ZONE_BITS, _FIRST_ZONE, _STACK = 44, 16, 15
_STACK_SIZE = 1 << 16
_SMALL = ~511
_SHORT = 4096
"""What a stub stores into a buffer of up to this size, it gets back."""
_MOST_INSTRUCTIONS = 400_000
SLACK = 128 << 10
"""How far beside a buffer an access may lie. Real calls find what is nearer."""


class End(enum.Enum):
    RETURNED = enum.auto()
    STRAYED = enum.auto()
    """An access lies far outside its buffer."""
    ENDLESS = enum.auto()
    LOST = enum.auto()
    """It left the known code, reached a trap, or has loops that cannot be skipped."""


class Stop(Exception):
    def __init__(self, end: End, pc: int) -> None:
        self.end, self.pc = end, pc


class Exhausted(Exception):
    """The dry run has used up its instructions."""


class Event(enum.Enum):
    """What the number that is logged with it means."""

    BLOCK = enum.auto()
    """Nothing."""
    COMPARISON = enum.auto()
    """A difference. While its sign stays the same, so does the path."""
    ACCESS = enum.auto()
    """An address."""


class Site(NamedTuple):
    event: Event
    pc: int
    detail: int = 0
    """The size of an access, or whether a branch was taken."""


_Step = Callable[["Machine"], None]


class Block(NamedTuple):
    """`reads` has a bit for each part of the state that it reads before it writes it."""

    site: Site
    steps: Sequence[tuple[int, _Step]]
    last: Instruction
    last_pc: int
    reads: int
    writes: int


@dataclass
class Program:
    """`routines` has code by its address."""

    routines: Mapping[int, bytes]
    vlen: int
    cache_block: int
    blocks: dict[int, Block] = field(default_factory=dict)

    def instruction(self, pc: int) -> Instruction:
        for start, code in self.routines.items():
            if 0 <= pc - start < len(code) and (found := decode(isa.encoding_at(code, pc - start))):
                return found
        raise Stop(End.LOST, pc)

    def pointer_at(self, address: int) -> int:
        """C2's code keeps the address of a stub that it calls among its own constants."""
        for start, code in self.routines.items():
            if 0 <= address - start < len(code):
                word = int.from_bytes(code[address - start :][:8], "little")
                return word if any(0 <= word - other < len(c) for other, c in self.routines.items()) else UNKNOWN
        return UNKNOWN

    def block(self, start: int) -> Block:
        if start not in self.blocks:
            steps, pc, reads, writes = [], start, 0, 0
            while True:
                instruction = self.instruction(pc)
                step, read, written = _compile(instruction.word)
                reads, writes = reads | read & ~writes, writes | written
                if instruction.control is not Control.NEXT:
                    break
                steps.append((pc, step))
                pc += instruction.length
            self.blocks[start] = Block(Site(Event.BLOCK, start), steps, instruction, pc, reads, writes)
        return self.blocks[start]


def buffer_address(number: int) -> int:
    return (_FIRST_ZONE + number << _ZONE_BITS) + (1 << _ZONE_BITS - 1)


def buffer_number(address: int) -> int:
    return (address >> _ZONE_BITS) - _FIRST_ZONE


class Machine:
    """A branch on data goes on to the next instruction, unless it is one of `taken`."""

    def __init__(self, program: Program, entry: int, buffers: Sequence[range], taken: Set[int]) -> None:
        self.program, self.pc, self.buffers, self.taken = program, entry, buffers, taken
        self.state = [UNKNOWN] * (_VTYPE + 1)
        self.state[0], self.state[_RA], self.state[_SP] = 0, _CALLER, _STACK << _ZONE_BITS
        self.memory: dict[tuple[int, int], int] = {}
        """By address and width."""
        self.sites: list[Site] = []
        self.numbers: list[int] = []
        self.overflows: list[tuple[int, bool]] = []
        """The instructions whose result did not fit, each with True. Where that is only a bound's, with False."""
        self.guesses: dict[int, None] = {}
        """The branches on data."""
        self.is_blind = False
        """Whether data has decided an address in a buffer."""
        self._budget = _MOST_INSTRUCTIONS

    def log(self, event: Event, detail: int, number: int) -> None:
        self.sites.append(Site(event, self.pc, detail))
        self.numbers.append(number)

    def run_block(self) -> bool:
        """Returns whether it ended with a jump backwards."""
        block = self.program.block(self.pc)
        self._budget -= len(block.steps) + 1
        if self._budget < 0:
            raise Exhausted
        self.sites.append(block.site)
        self.numbers.append(0)
        for self.pc, step in block.steps:
            step(self)
        self.pc = block.last_pc
        self.pc = self._successor(block.last)
        if self.pc == _CALLER:
            raise Stop(End.RETURNED, block.last_pc)
        return self.pc <= block.last_pc

    def _successor(self, last: Instruction) -> int:
        following, distance = self.pc + last.length, last.immediate("target")
        if last.control is Control.TRAP:
            raise Stop(End.LOST, self.pc)
        first, second, _ = _sources(last.word)
        if last.control is Control.BRANCH:
            is_taken = self._decide(semantics.name(last), self.state[first], self.state[second])
            if is_taken is None:
                is_taken = self._guess(first, second)
            return self.pc + (distance or 0) if is_taken else following
        target = self.state[first] + (last.immediate("offset") or 0) if distance is None else self.pc + distance
        if link := semantics.destination(last):
            self.state[link] = following
        return target

    def _decide(self, name: str, a: int, b: int) -> bool | None:
        if a < 0 or b < 0:
            is_below = b > most(a) and (name.endswith("u") or b >> 63 == 0)
            return name.startswith(("blt", "bne")) if is_below else None
        difference = a - b if name.endswith("u") else signed(a) - signed(b)
        is_taken = {"beq": difference == 0, "bne": difference != 0, "blt": difference < 0, "bge": difference >= 0}
        self.log(Event.COMPARISON, is_taken[name[:3]], difference)
        return is_taken[name[:3]]

    def _guess(self, *compared: int) -> bool:
        self.guesses[self.pc] = None
        # A sum that is compared may be reduced on the path that is not followed.
        for register in compared:
            if self.state[register] < 0:
                self.state[register] = UNKNOWN
        return self.pc in self.taken

    def put(self, destination: int, value: int, does_overflow: bool = False) -> None:
        if destination:
            self.state[destination] = value
        if does_overflow:
            self.overflows.append((self.pc, value >= 0))

    def is_pointer(self, value: int) -> bool:
        return 0 <= buffer_number(most(value)) < len(self.buffers)

    def touch(self, address: int, size: int) -> bool:
        """Returns whether `memory` keeps what is stored there."""
        if not 0 <= (number := buffer_number(address)) < len(self.buffers):
            return abs(address - self.state[_SP]) < _STACK_SIZE
        buffer = self.buffers[number]
        if size and not buffer.start - SLACK <= address <= buffer.stop + SLACK - size:
            self.log(Event.ACCESS, size, address)
            raise Stop(End.STRAYED, self.pc)
        if size:
            self.log(Event.ACCESS, size, address)
        return len(buffer) <= _SHORT

    def forget(self, address: int, size: int) -> None:
        for place in [place for place in self.memory if address - place[1] < place[0] < address + size]:
            del self.memory[place]


@functools.cache
def _sources(word: int) -> tuple[int, int, int]:
    """Two registers, and a constant that is added to the second, which is then x0."""
    instruction = decode(word)
    assert instruction is not None
    first, second = semantics.sources(instruction)
    numbers = [0 if isinstance(one, int | semantics.Term) else one.number for one in (first, second)]
    return numbers[0], numbers[1], second if isinstance(second, int) else 0


def _slot(instruction: Instruction, *roles: str) -> int:
    for register in filter(None, map(instruction.register, roles)):
        if register.file in (File.X, File.V):
            return register.number + (_V0 if register.file is File.V else 0)
    return 0


@functools.cache
def _compile(word: int) -> tuple[_Step, int, int]:
    """With the parts of the state that it reads and writes."""
    instruction = decode(word)
    assert instruction is not None
    reads = writes = 0
    for operand in instruction.register_operands:
        if operand.register.file in (File.X, File.V):
            bit = 1 << _slot(instruction, operand.role)
            reads, writes = reads | bit * operand.is_read, writes | bit * operand.is_written
    return _step(instruction, _slot(instruction, "rd", "vd") if writes else 0), reads, writes


def _step(instruction: Instruction, destination: int) -> _Step:
    if instruction.access:
        return functools.partial(_access_vector if instruction.form.is_vector else _access, instruction, destination)
    if instruction.sets_vtype:
        return functools.partial(_set_vtype, instruction, destination)
    if instruction.form.is_vector:
        return _vector_arithmetic(instruction, destination)
    if instruction.mnemonic == "auipc":
        return lambda machine: machine.put(destination, machine.pc + (instruction.immediate() or 0))
    if (csr := instruction.register("csr")) == VL:
        return lambda machine: machine.put(destination, machine.state[_VL])
    if csr and csr.number == _VLENB:
        return lambda machine: machine.put(destination, machine.program.vlen // 8)
    if (compute := values.computation(instruction)) is None:
        return lambda machine: machine.put(destination, UNKNOWN)
    first, second, constant = _sources(instruction.word)
    is_choice = semantics.name(instruction).startswith(("min", "max"))
    is_sum = semantics.name(instruction) in ("add", "sh1add")
    last = [0, 0, *compute(0, 0)]

    def step(machine: Machine) -> None:
        a, b = machine.state[first], machine.state[second] + constant
        if is_choice and a >= 0 and b >= 0:
            machine.log(Event.COMPARISON, a < b, signed(a) - signed(b))
        # A search that moves on by an entry of a table is taken to move as far as it can.
        if is_sum and _SMALL <= min(a, b) < 0 and machine.is_pointer(max(a, b)):
            a, b = most(a), most(b)
        # Data has the same bounds in each round of a loop.
        old_a, old_b, value, does_overflow = last
        if a != old_a or b != old_b:
            value, does_overflow = compute(a, b)
            last[:] = a, b, value, does_overflow
        machine.put(destination, value, bool(does_overflow))

    return step


def _access(instruction: Instruction, destination: int, machine: Machine) -> None:
    access = instruction.access
    assert access is not None
    base, width = machine.state[access.base], access.width
    address, mask = base + access.displacement & ONES, (1 << 8 * width) - 1
    if access.addressing is Addressing.CACHE_BLOCK:
        width = machine.program.cache_block
    machine.is_blind |= base < 0 and machine.is_pointer(base)
    is_kept = base >= 0 and machine.touch(address, width)
    if is_kept and access.is_store:
        machine.forget(address, width)
        if semantics.is_store(instruction) and (value := machine.state[_sources(instruction.word)[1]]) != UNKNOWN:
            machine.memory[address, width], does_overflow = values.apply("and", value, mask)
            machine.put(0, value, does_overflow)
    if semantics.is_load(instruction):
        operation, operand = semantics.extension(instruction)
        word = machine.memory.get((address, width), UNKNOWN) if base >= 0 else UNKNOWN
        if width == 8 and base >= 0 and not is_kept:
            word = machine.program.pointer_at(address)
        machine.put(destination, word if width == 8 else values.apply(operation, word, operand)[0])
    else:
        machine.put(destination, UNKNOWN)


def _access_vector(instruction: Instruction, destination: int, machine: Machine) -> None:
    access = instruction.access
    assert access is not None
    start, size = _extent(instruction, access, machine)
    if start >= 0 and size >= 0 and machine.touch(start, size) and access.is_store:
        machine.forget(start, size)
    is_plain = access.addressing is Addressing.UNIT_STRIDE
    machine.put(destination, ~((1 << 8 * access.width) - 1) if is_plain else UNKNOWN)


def _extent(instruction: Instruction, access: Access, machine: Machine) -> tuple[int, int]:
    """The first address and the size. One of them is negative if it is not known."""
    base, vl, fields = machine.state[access.base], machine.state[_VL], (instruction.word >> 29) + 1
    if access.addressing is Addressing.WHOLE_REGISTER:
        return base, fields * machine.program.vlen // 8
    if instruction.mnemonic in ("vlm.v", "vsm.v"):
        return base, (vl + 7) // 8 if vl >= 0 else UNKNOWN
    if access.addressing is Addressing.UNIT_STRIDE:
        return base, vl * fields * access.width
    if access.addressing is Addressing.INDEXED or min(base, vl - 1, machine.state[access.second]) < 0:
        return base, UNKNOWN
    distance = (vl - 1) * signed(machine.state[access.second])
    return base + min(distance, 0), abs(distance) + fields * access.width


@functools.cache
def _elements(vtype: int, vlen: int) -> int:
    return Vtype(vtype).vlmax(vlen)


def _set_vtype(instruction: Instruction, destination: int, machine: Machine) -> None:
    state, source, vtype = machine.state, _slot(instruction, "rs1"), instruction.immediate("vtype")
    state[_VTYPE] = state[_slot(instruction, "rs2")] if vtype is None else vtype
    if state[_VTYPE] < 0:
        raise Stop(End.LOST, machine.pc)
    longest, wanted = _elements(state[_VTYPE], machine.program.vlen), instruction.immediate()
    if wanted is None:
        wanted = state[source] if source else ONES if destination else state[_VL]
    if wanted >= 0 and source:
        machine.log(Event.COMPARISON, wanted < longest, wanted - longest)
    state[_VL] = min(wanted, longest) if wanted >= 0 else ~longest
    machine.put(destination, state[_VL])


def _vector_arithmetic(instruction: Instruction, destination: int) -> _Step:
    first, second = _slot(instruction, "vs2"), _slot(instruction, "vs1", "rs1")
    mnemonic, constant = instruction.mnemonic, (instruction.immediate() or 0) & ONES

    def step(machine: Machine) -> None:
        state = machine.state
        sew, vl = Vtype(most(state[_VTYPE]) & 0xFF).sew, most(state[_VL])
        result = vectors.compute(mnemonic, sew, vl, state[destination], state[first], state[second] + constant)
        machine.put(destination, *result)

    return step
