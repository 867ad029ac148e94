"""Vector loads and stores."""

import itertools

from rvjdk.riscv.decoder import Addressing, Extent
from rvjdk.riscv.interpreter.machine import Unsupported
from rvjdk.riscv.interpreter.vector import Vector
from rvjdk.terms import FALSE, TRUE, Term, constant


def access(vector: Vector) -> None:
    how, machine = vector.instruction.access, vector.machine
    assert how is not None
    role = "vs3" if how.is_store else "vd"
    place = vector.places[role]
    if place.extent in (Extent.WHOLE, Extent.MASK):
        _access_bytes(vector, role)
        return
    size = place.eew // 8
    starts = _element_addresses(vector, size * place.fields)
    if how.is_store:
        _store(vector, starts)
        return
    if vector.instruction.form.is_fault_only_first:
        # A CPU may then lower vl, or trap, or neither. Within bounds, vl is taken to stay.
        pairs = zip(starts, vector.active, strict=True)
        if not all(on is FALSE or machine.is_readable(start.data, size * place.fields) for start, on in pairs):
            raise Unsupported(f"{vector.instruction.mnemonic} reads outside the arguments")

    def load(address: Term, on: Term) -> Term:
        return constant(0, place.eew) if on is FALSE else machine.load(address, size, on)

    fields = [[*map(load, (one + field * size for one in starts), vector.active)] for field in range(place.fields)]
    for field, elements in enumerate(fields):
        vector.write(elements, field=field)


def _store(vector: Vector, starts: list[Term]) -> None:
    machine, place, name = vector.machine, vector.places["vs3"], vector.instruction.mnemonic
    size, fields = place.eew // 8, [vector.read("vs3", field=field) for field in range(place.fields)]
    rows = [row for row in zip(vector.active, starts, *fields, strict=True) if row[0] is not FALSE]
    addresses = [machine.number(row[1]) for row in rows]
    pairs = itertools.pairwise(sorted(addresses))
    if not name.startswith("vsox") and any(second - first < size * place.fields for first, second in pairs):
        raise Unsupported(f"{name} stores elements that overlap, in an order that the ISA leaves open")
    for address, (on, _, *elements) in zip(addresses, rows, strict=True):
        for field, element in enumerate(elements):
            machine.store_at(address + field * size, element, on)


def _element_addresses(vector: Vector, segment: int) -> list[Term]:
    how, x = vector.instruction.access, vector.machine.x
    assert how is not None
    if how.addressing is Addressing.INDEXED:
        return [x[how.base] + index.zext(64) for index in vector.read("vs2")]
    base = vector.machine.number(x[how.base])
    stride = vector.machine.number(x[how.second]) if how.addressing is Addressing.STRIDED else segment
    return [constant(base + number * stride, 64) for number in range(vector.vl)]


def _access_bytes(vector: Vector, role: str) -> None:
    """Whole registers, or a mask in whole bytes."""
    how, machine, place = vector.instruction.access, vector.machine, vector.places[role]
    assert how is not None
    base, is_mask = machine.number(machine.x[how.base]), place.extent is Extent.MASK
    size, total = (1, (vector.vl + 7) // 8) if is_mask else (how.width, place.size)
    for at in range(0, total, size):
        if how.is_store:
            machine.store_at(base + at, machine.vectors.read(place.start + at, size), TRUE)
        else:
            machine.vectors.write(place.start + at, machine.load_at(base + at, size))
    if total and not how.is_store:
        machine.vectors.forget(place.start + total, place.start + place.size)
