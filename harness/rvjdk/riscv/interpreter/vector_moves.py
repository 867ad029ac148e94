"""Vector instructions that set vl, or that move elements without changing them."""

from collections.abc import Mapping

from rvjdk.riscv.decoder import ZERO, Vtype
from rvjdk.riscv.interpreter.machine import Unsupported, element_at
from rvjdk.riscv.interpreter.vector import Vector, VectorHandler, named
from rvjdk.terms import constant, ite


def _set_vl(vector: Vector) -> None:
    machine, instruction = vector.machine, vector.instruction
    source, vlen = instruction.register("rs2"), machine.program.vlen
    vtype = Vtype(machine.number(machine.x[source.number]) if source else instruction.immediate("vtype") or 0)
    if not vtype.is_portable:
        raise Unsupported("it asks for a vtype that a CPU need not have")
    most = vtype.vlmax(vlen)
    if instruction.register("rs1") != ZERO:
        asked = vector.scalar()
        wanted = 2 * most if machine.choose(asked >= 2 * most) else machine.number(asked)
        vl = (wanted + 1) // 2 if wanted > most and machine.program.halves_vl else min(wanted, most)
    elif instruction.register("rd") != ZERO:
        vl = most
    elif machine.vtype.is_reserved or most != vector.vlmax:
        raise Unsupported("it keeps vl and changes VLMAX, which is reserved")
    else:
        vl = machine.vl
    machine.vl, machine.vtype = vl, vtype
    vector.set_x(constant(vl, 64))


def _move_whole(vector: Vector) -> None:
    source, target, cells = vector.places["vs2"], vector.places["vd"], vector.machine.vectors
    size = vector.sew // 8
    for at in range(0, source.size, size):
        cells.write(target.start + at, cells.read(source.start + at, size))


def _gather(vector: Vector) -> None:
    source = vector.read("vs2", vector.vlmax)
    indexes = vector.read("vs1") if "vs1" in vector.places else [vector.scalar()] * vector.vl
    vector.write([element_at(source, index) for index in indexes])


def _distance(vector: Vector) -> int:
    distance = vector.scalar()
    return vector.vlmax if vector.machine.choose(distance >= vector.vlmax) else vector.machine.number(distance)


def _slide_up(vector: Vector) -> None:
    distance = _distance(vector)
    vector.write(vector.read("vs2", max(vector.vl - distance, 0)), first=distance)


def _slide_down(vector: Vector) -> None:
    distance = _distance(vector)
    moved = vector.read("vs2", min(distance + vector.vl, vector.vlmax))[distance:]
    vector.write(moved + [constant(0, vector.sew)] * (vector.vl - len(moved)))


def _compress(vector: Vector) -> None:
    chosen = [vector.machine.choose(bit) for bit in vector.read("vs1")]
    vector.write_unmasked([element for element, is_on in zip(vector.read("vs2"), chosen, strict=True) if is_on])


def _merge(vector: Vector) -> None:
    vector.write(list(map(ite, vector.read("v0"), vector.second(), vector.read("vs2"))))


HANDLERS: Mapping[str, VectorHandler] = {
    **dict.fromkeys(("vsetvli", "vsetivli", "vsetvl"), _set_vl),
    **dict.fromkeys(named("vmv1r", "vmv2r", "vmv4r", "vmv8r"), _move_whole),
    **dict.fromkeys(named("vrgather", "vrgatherei16"), _gather),
    **dict.fromkeys(named("vslideup"), _slide_up),
    **dict.fromkeys(named("vslidedown"), _slide_down),
    **dict.fromkeys(named("vmerge"), _merge),
    **dict.fromkeys(("vmv.v.v", "vmv.v.x", "vmv.v.i"), lambda vector: vector.write(vector.second())),
    "vmv.s.x": lambda vector: vector.write(vector.second()[:1]),
    "vmv.x.s": lambda vector: vector.set_x(vector.read("vs2", 1)[0].sext(64)),
    "vslide1up.vx": lambda vector: vector.write([*vector.second()[:1], *vector.read("vs2")[:-1]]),
    "vslide1down.vx": lambda vector: vector.write([*vector.read("vs2")[1:], *vector.second()[:1]]),
    "vcompress.vm": _compress,
    "vid.v": lambda vector: vector.write([constant(number, vector.sew) for number in range(vector.vl)]),
}
