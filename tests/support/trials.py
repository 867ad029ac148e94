"""One random instruction on a random state, for the interpreter and for tests/data/programs/one_instruction.s."""

import functools
import random
from typing import NamedTuple

from instructions import number
from rvjdk.riscv.decoder import Addressing, Control, File, Vtype, decode
from rvjdk.riscv.demands import Memory
from rvjdk.riscv.interpreter import Machine, Program, step
from rvjdk.riscv.interpreter.machine import Fork
from rvjdk.riscv.interpreter.vector import why_refused
from rvjdk.terms import Op, below, constant, evaluate, simulate, variable
from rvjdk.terms.cells import Cells

TEXT = 0x2000_0000
NEXT = TEXT + 64
"""Each instruction ends here."""
FIELDS = {"code": 0, "pc": 8, "vl": 16, "vtype": 24, "vcsr": 32, "x": 64, "f": 320, "memory": 576, "v": 1600}
WINDOW = range(TEXT + 0x1000 + FIELDS["memory"], TEXT + 0x1000 + FIELDS["v"])
_REGISTERS = (0, 1, 2, 8, 9, 10, 15, 31)
_CSRS = (0x009, 0x00A, 0x00F, 0xC20, 0xC21, 0xC22)
VTYPES = [Vtype(raw) for raw in range(32) if Vtype(raw).is_portable]
_VTYPES_BY_SEW = {sew: [vtype for vtype in VTYPES if vtype.sew == sew] for sew in (8, 16, 32, 64)}
_REACH = 440


class Cpu(NamedTuple):
    vlen: int
    halves_vl: bool
    cache_block: int


@functools.cache
def _pool(sew):
    """Elements, of which half lie at an edge or are small."""
    chooser, half = random.Random(sew), 1 << sew - 1
    edges = [0, 1, 2, 3, 5, 7, sew - 1, sew, half - 1, half, half + 1, 2 * half - 2, 2 * half - 1]
    numbers = (chooser.choice([chooser.choice(edges), chooser.getrandbits(sew)]) for _ in range(80_000 // sew))
    return b"".join(one.to_bytes(sew // 8, "little") for one in numbers)


def _random_instruction(form, chooser):
    """None if the encoding is reserved, or is another form's."""
    word, spacing = form.match, chooser.choice((1, 2, 4, 8))
    for field, *_ in form.slots:
        value = chooser.choice((chooser.getrandbits(32), chooser.getrandbits(32), chooser.randint(-2, 4)))
        if field.role == "vm":
            value = chooser.getrandbits(1)
        elif field.file is File.V:
            value = chooser.randrange(0, chooser.choice((4 * spacing, 32)), spacing)
        elif field.file is File.CSR:
            value = chooser.choice(_CSRS)
        elif field.file is not None:
            value = chooser.choice(_REGISTERS)
        elif field.role == "target":
            value = chooser.choice((-40, -4, 8, 44)) - (0 if form.match & 3 == 3 else 2)
        elif field.role == "vtype":
            value = _random_vtype(chooser).raw
        word |= field.encoded(value)
    instruction = decode(word)
    return instruction if instruction and instruction.form is form else None


def _random_vtype(chooser, vtypes=VTYPES):
    return Vtype(chooser.choice(vtypes).raw | chooser.getrandbits(2) << 6)


def _random_vl(form, most, chooser):
    vl = chooser.choice((0, 1, most, most, most - 1, chooser.randint(0, most), chooser.randint(0, most)))
    return min(-(-vl // form.group_elements) * form.group_elements, most)


class Trial:
    """`before` is the state as QEMU gets it. `after` is the interpreter's, which has 0 where `unknown` has a 1."""

    def __init__(self, instruction, cpu, vtype, vl, chooser):
        self.instruction, self.cpu, self.vtype, self.vl = instruction, cpu, vtype, vl
        self._chooser, self._values = chooser, {}

    def __str__(self):
        return f"{self.instruction} with {self.vtype}, vl {self.vl}, VLEN {self.cpu.vlen}"

    def prepare(self):
        """False if the instruction's accesses cannot be kept within the window."""
        instruction, chooser, size = self.instruction, self._chooser, self.cpu.vlen // 8
        start, access = NEXT - instruction.length, instruction.access
        pieces = [Memory(start, instruction.word.to_bytes(instruction.length, "little"))]
        is_table = access and not access.is_store and chooser.random() < 0.3
        pieces += [Memory(WINDOW.start, self._bytes(len(WINDOW)))] if is_table else []
        machine = self._machine = Machine(Program(tuple(pieces), start, *self.cpu))
        machine.vl, machine.vtype = self.vl, self.vtype
        self._values |= {machine.vxrm: chooser.getrandbits(2), machine.vxsat: int(chooser.random() < 0.2)}
        self._values |= {word: chooser.getrandbits(64) for word in machine.x[5:] + machine.x[1:3] + machine.f}
        self._fill(machine.vectors, "v", range(0, 32 * size, size))
        if not is_table:
            self._fill(machine.memory, "memory", WINDOW[::32])
            machine.readable = machine.writable = [WINDOW]
        for operand in instruction.register_operands:
            if operand.register.file is File.X:
                value = chooser.choice((number(chooser), number(chooser), chooser.randrange(2 * self.vl + 3)))
                self._set_x(operand.register.number, value)
        if access:
            return self._aim(access)
        if instruction.control is not Control.NEXT and instruction.register("rs1"):
            return self._aim_jump()
        if instruction.sets_vtype:
            self._ask_for_vl()
        return True

    def run(self):
        """Takes the side of each fork that the values take."""
        machine = self._machine
        self.before, _ = self._image()
        while True:
            try:
                has_trapped = not step(machine)
                break
            except Fork as fork:
                machine.decided[fork.condition] = bool(evaluate([fork.condition], self._values)[0])
        assert len(machine.faults) == has_trapped, (str(self), machine.faults)
        machine.pc = 0 if has_trapped else machine.pc
        self.after, self.unknown = self._image()

    def _bytes(self, size):
        pool = _pool(self.vtype.sew)
        start = self._chooser.randrange(0, len(pool) - size, 8)
        return pool[start : start + size]

    def _fill(self, cells: Cells, name, addresses):
        data, size = self._bytes(len(addresses) * addresses.step), addresses.step
        share_known = self._chooser.choice((0, 0, 0, 0.5, 1))
        for at, address in enumerate(addresses):
            value = int.from_bytes(data[at * size : (at + 1) * size], "little")
            is_known = self._chooser.random() < share_known
            cells.write(
                address, constant(value, 8 * size) if is_known else self._variable(f"{name}{at}", 8 * size, value)
            )

    def _variable(self, name, width, value):
        word = variable(name, width)
        self._values[word] = value % (1 << width)
        return word

    def _set_x(self, register, value):
        """As a number, an unknown, or a narrower unknown that is extended."""
        name, signed = f"x{register}", value - (value >> 63 << 64)
        ways = [
            lambda: constant(value, 64),
            lambda: self._variable(name, 64, value),
            lambda: self._variable(name, max(value.bit_length(), 1), value).zext(64),
            lambda: self._variable(name, min(signed.bit_length() + 1, 64), value).sext(64),
        ]
        self._machine.set_x(register, self._chooser.choice(ways)())

    def _near(self, name, value, width):
        """`value` or the next number."""
        return self._variable(name, 1, self._chooser.getrandbits(1)).zext(width) + value

    def _aim_jump(self):
        instruction, chooser = self.instruction, self._chooser
        first, second = instruction.register("rs1"), instruction.register("rs2")
        if instruction.control is Control.BRANCH:
            if second and chooser.random() < 0.3:
                self._set_x(second.number, evaluate([self._machine.x[first.number]], self._values)[0])
        elif instruction.control is not Control.TRAP:
            target = NEXT + chooser.choice((-40, 8)) - (instruction.immediate("offset") or 0)
            self._machine.set_x(first.number, self._near("target", target, 64))
            return first.number != 0
        return True

    def _ask_for_vl(self):
        instruction, chooser = self.instruction, self._chooser
        source, raw = instruction.register("rs2"), instruction.immediate("vtype")
        vtype = _random_vtype(chooser) if source else Vtype(raw)
        if (asked := instruction.register("rs1")) and chooser.random() < 0.8:
            self._set_x(asked.number, chooser.randint(0, 5 * vtype.vlmax(self.cpu.vlen) // 2))
        if source:
            self._set_x(source.number, vtype.raw)

    def _aim(self, access):
        chooser, machine = self._chooser, self._machine
        base = WINDOW.start + 512 + chooser.randrange(64) - access.displacement
        machine.set_x(access.base, chooser.choice((constant(base, 64), self._near("base", base, 64))))
        if access.addressing not in (Addressing.STRIDED, Addressing.INDEXED):
            return access.base != 0
        layout = self.instruction.register_operands[0].layout
        segment = layout.count * layout.eew(self.vtype) // 8
        may_overlap = not access.is_store or self.instruction.mnemonic.startswith("vsox")
        if access.addressing is Addressing.INDEXED:
            return access.base != 0 and self._set_indexes(access, segment, may_overlap)
        strides = range(0 if may_overlap else segment, (_REACH - segment) // max(self.vl - 1, 1))
        if not strides or access.base in (0, access.second):
            return False
        machine.set_x(access.second, constant(chooser.choice(strides) * chooser.choice((1, -1)), 64))
        return True

    def _set_indexes(self, access, segment, may_overlap):
        chooser, width = self._chooser, 8 * access.width
        places = range(0, min((1 << width) - 1, _REACH - segment), 1 if may_overlap else segment + 1)
        if len(places) < self.vl:
            return False
        for at, index in enumerate(chooser.sample(places, self.vl)):
            word = self._near(f"index{at}", index, width) if at < 2 else constant(index, width)
            self._machine.vectors.write(access.second * self.cpu.vlen // 8 + at * access.width, word)
        return True

    def _image(self):
        """The state as one number, and which of its bits are unknown."""
        machine, size = self._machine, self.cpu.vlen // 8
        numbers = [self.instruction.word << 32 - 8 * self.instruction.length, machine.pc, machine.vl, machine.vtype.raw]
        words = [constant(one, 64) for one in numbers]
        words += [machine.vxsat, machine.vxrm.zext(255), *machine.x[:3], constant(0, 128), *machine.x[5:], *machine.f]
        words += [machine.memory.read(address, 32) for address in WINDOW[::32]]
        words += [machine.vectors.read(address, size) for address in range(0, 32 * size, size)]
        terms = below(word for word in words if word not in self._values)
        ones = {term: term.high for term in terms if term.op is Op.VARIABLE}
        columns = simulate(terms, [self._values, ones | self._values])
        assert all(term.low <= columns[term][0] <= term.high for term in terms), str(self)
        image = unknown = 0
        for word in reversed(words):
            low, high = columns.get(word) or (self._values[word],) * 2
            image, unknown = image << word.width | low, unknown << word.width | low ^ high
        return image, unknown


def random_trial(form, cpu, chooser, sew):
    """None if what was drawn is illegal, or does not fit."""
    instruction, vtype = _random_instruction(form, chooser), _random_vtype(chooser, _VTYPES_BY_SEW[sew])
    vl = _random_vl(form, vtype.vlmax(cpu.vlen), chooser)
    # Long vectors cost the most, and get a smaller share.
    if instruction is None or chooser.random() * vl > 12:
        return None
    if form.is_vector and why_refused(instruction.word, vl, vtype.raw, cpu.vlen):
        return None
    trial = Trial(instruction, cpu, vtype, vl, chooser)
    return trial if trial.prepare() else None
