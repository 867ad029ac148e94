"""A vector instruction's operands, as lists of elements, and the rules for masks and tails."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rvjdk.riscv import legality
from rvjdk.riscv.decoder import Extent, Instruction, Vtype, all_forms
from rvjdk.riscv.interpreter.machine import Machine
from rvjdk.terms import FALSE, TRUE, Term, concat, constant, ite


class Place(NamedTuple):
    """Where an operand lies among the registers' bytes. `size` is that of one field's group, with all its tail."""

    start: int
    size: int
    eew: int
    extent: Extent
    fields: int
    is_agnostic: bool = False
    """Of a destination that overlaps a source with another EEW: the ISA then ignores `tu` and `mu`."""

    def overlaps(self, other: "Place") -> bool:
        return -other.size * other.fields < other.start - self.start < self.size * self.fields


class Vector:
    """One instruction, about to run. A handler reads all that it needs, and then writes."""

    def __init__(self, machine: Machine, instruction: Instruction) -> None:
        self.machine, self.instruction, self.vl, self.sew = machine, instruction, machine.vl, machine.vtype.sew
        self.places = _places(instruction, machine.vtype.raw, machine.program.vlen)

    @property
    def vlmax(self) -> int:
        return self.machine.vtype.vlmax(self.machine.program.vlen)

    def read(self, role: str, count: int | None = None, *, width: int = 0, field: int = 0) -> list[Term]:
        """Its first `count` elements, or else vl. `width` replaces its EEW, for element groups."""
        place, count = self.places[role], self.vl if count is None else count
        read, start = self.machine.vectors.read, place.start + field * place.size
        if place.extent is Extent.MASK:
            return [bit for at in range(start, start + (count + 7) // 8) for bit in read(at, 1).split(1)][:count]
        size = (width or place.eew) // 8
        return [read(at, size) for at in range(start, start + count * size, size)]

    def scalar(self) -> Term:
        """The register or the immediate, in 64 bits."""
        if (register := self.instruction.register("rs1")) is not None:
            return self.machine.x[register.number]
        return constant(self.instruction.immediate() or 0, 64)

    def second(self) -> list[Term]:
        """vs1, or the scalar in each element."""
        return self.read("vs1") if "vs1" in self.places else [self.scalar().bits(0, self.sew)] * self.vl

    @functools.cached_property
    def active(self) -> list[Term]:
        """A condition for each element below vl."""
        return self.read("vm") if "vm" in self.places else [TRUE] * self.vl

    def set_x(self, value: Term) -> None:
        register = self.instruction.register("rd")
        assert register is not None
        self.machine.set_x(register.number, value)

    def write(self, elements: Sequence[Term], *, field: int = 0, first: int = 0) -> None:
        """The body of vd, from element `first` on, under the mask. With a vl of 0, not even the tail changes."""
        if self.vl and "vm" in self.places:
            kept = self.read("vd", field=field)
            if self.machine.vtype.is_mask_agnostic or self.places["vd"].is_agnostic:
                kept = [self.machine.unknown(one.width) for one in kept]
            elements = list(map(ite, self.active[first:], elements, kept[first:]))
        self.write_unmasked(elements, field=field, first=first)

    def write_unmasked(self, elements: Sequence[Term], *, field: int = 0, first: int = 0) -> None:
        """What follows `elements`, or vl if there are none from `first` on, is the tail."""
        if not self.vl:
            return
        place, cells = self.places["vd"], self.machine.vectors
        start = place.start + field * place.size
        address = start + min(first, self.vl) * place.eew // 8
        if place.extent is Extent.MASK:
            padded = [*elements, *(self.machine.unknown(1) for _ in range(-len(elements) % 8))]
            elements = [concat(padded[at : at + 8]) for at in range(0, len(padded), 8)]
        for element in elements:
            cells.write(address, element)
            address += element.width // 8
        if place.extent is Extent.MASK or place.is_agnostic or self.machine.vtype.is_tail_agnostic:
            cells.forget(address, start + place.size)

    def masked_off(self, bits: Sequence[Term]) -> list[Term]:
        return [ite(on, bit, FALSE) for on, bit in zip(self.active, bits, strict=True)]


VectorHandler = Callable[[Vector], None]


def named(*names: str) -> list[str]:
    """The mnemonics that have one of these before their dot."""
    return [mnemonic for name in names for mnemonic in _mnemonics()[name]]


@functools.cache
def _mnemonics() -> dict[str, list[str]]:
    by_name: dict[str, list[str]] = {}
    for form in all_forms().values():
        if form.is_vector:
            by_name.setdefault(form.mnemonic.partition(".")[0], []).append(form.mnemonic)
    return by_name


@functools.lru_cache(maxsize=1 << 14)
def why_refused(word: int, vl: int, vtype: int, vlen: int) -> str:
    """Even by a CPU that has every extension."""
    return legality.why_illegal(word, legality.VectorState(vl, vtype, 0, vlen), _all_extensions())


@functools.cache
def _all_extensions() -> frozenset[str]:
    return frozenset(name for form in all_forms().values() for name in form.extensions)


@functools.lru_cache(maxsize=1 << 14)
def _places(instruction: Instruction, raw: int, vlen: int) -> dict[str, Place]:
    vtype = Vtype(0) if Vtype(raw).is_reserved else Vtype(raw)
    places = {}
    for operand in instruction.register_operands:
        if layout := operand.layout:
            size = layout.group_size(vtype) * vlen // 8
            start, count = operand.register.number * vlen // 8, 1 if layout.extent is Extent.WHOLE else layout.count
            places[operand.role] = Place(start, size, layout.eew(vtype), layout.extent, count)
    if (vd := places.get("vd")) and any(other.eew != vd.eew and other.overlaps(vd) for other in places.values()):
        places["vd"] = vd._replace(is_agnostic=True)
    return places
