"""The table lookups of one stub, given what its description says about its arguments."""

import functools
import re

from rvjdk.intrinsics import Array, Int, Stub
from rvjdk.intrinsics.kit import oracle, selection
from rvjdk.intrinsics.kit.case import Pointer
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.intrinsics.kit.recipe import ALIGNED, Recipe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.riscv import isa
from rvjdk.riscv.analysis import indexing, lookups
from rvjdk.riscv.analysis.lookups import Lookup
from rvjdk.riscv.profiles.profile import VLENS

_CASES_COMPARED = 4


def find(stub: Stub, seed: int, code: StubCode, vlen: int, skipped: frozenset[int] = frozenset()) -> dict[int, Lookup]:
    # C2's code indexes the JVM's own structures, and cannot be stepped.
    if isinstance(stub, Inlined):
        return {}
    places, numbers = places_of_registers(stub), numbers_that_are_data(stub)
    data = {register: numbers[place] for register, place in places.items() if place in numbers}
    if not indexing.may_be_steered(code.code, code.entry, frozenset(data)):
        return {}
    arguments = lookups.Arguments(
        frozenset((n, one.values or range(-(1 << one.bits - 1), 1 << one.bits - 1)) for n, one in data.items()),
        frozenset(register for register, place in places.items() if place in constant_arrays(stub, seed)),
    )
    vlen = vlen if any(map(isa.depends_on_vlen, code.flow.instructions.values())) else VLENS[0]
    return lookups.find(code.code, code.address, code.entry, vlen, arguments, skipped)


def places_of_registers(stub: Stub) -> dict[int, int]:
    """By a register's number: which argument it holds."""
    names = stub.convention.arguments.split()[: len(stub.signature.parameters)]
    return {stub.convention.number(name): place for place, name in enumerate(names)}


@functools.cache
def constant_arrays(stub: Stub, seed: int) -> dict[int, int]:
    """The arguments that are tables, by their places, each with its size in bytes."""
    sizes = {
        place: array.bytes_for({})
        for place, array in enumerate(stub.signature.parameters)
        if isinstance(array, Array) and isinstance(array.size, int) and not (array.output or array.secret)
    }
    contents: dict[int, set[bytes]] = {place: set() for place in sizes}
    for salt in range(_CASES_COMPARED if sizes else 0):
        recipe = Recipe(stub.lengths[0], ALIGNED, "random", selection.plain_tags(stub), salt=salt)
        case = oracle.case_of(stub, recipe, seed)
        for place in sizes:
            pointer = case.calls[0][place]
            assert isinstance(pointer, Pointer)
            contents[place].add(bytes(case.memory()[pointer.buffer]))
    return {place: size for place, size in sizes.items() if len(contents[place]) == 1}


@functools.cache
def numbers_that_are_data(stub: Stub) -> dict[int, Int]:
    """By their places. The others give an array's size or start."""
    sizes = {name for array in stub.signature.arrays for name in re.findall(r"\w+", f"{array.size} {array.first}")}
    parameters = enumerate(stub.signature.parameters)
    return {place: number for place, number in parameters if isinstance(number, Int) and number.name not in sizes}
