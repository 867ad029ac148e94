"""Whether two pieces of generated code differ only in the addresses that they hold."""

from collections.abc import Iterator, Mapping, Sequence

from rvjdk.riscv import isa
from rvjdk.riscv.decoder import Instruction, Register, decode

_LOWER_BITS = ("addi", "addiw", "slli")
_BUILDS_ON_THEM = (*_LOWER_BITS, "add")
# Where libjvm.so and the code cache lie. A mask or a limit is nearly always smaller or larger.
_ADDRESSES = range(1 << 32, 1 << 47)
_Step = tuple[int, list[Instruction]]


def is_only_moved(old: bytes, new: bytes, entry: int = 0) -> bool:
    """A constant that could be an address counts as one. Data is not compared."""
    return list(_without_addresses(old, entry)) == list(_without_addresses(new, entry))


def _without_addresses(code: bytes, entry: int) -> Iterator[object]:
    words = isa.control_flow(code, entry).instructions
    steps = _steps({offset: decode(words[offset]) for offset in sorted(words)})
    numbers = {offset: number for number, (offset, _) in enumerate(steps)}
    addresses: set[Register | None] = set()
    for number, (offset, run) in enumerate(steps):
        if not run:
            yield words[offset]
            continue
        first, name, written = run[0], _name(run[0]), run[0].register("rd")
        starts_address, uses_address = _starts_address(steps, number), _source(first) in addresses
        if (distance := first.immediate("target")) is not None:
            yield name, first.register_operands, numbers.get(offset + distance)
        elif starts_address or uses_address:
            yield name, [operand.register for operand in first.register_operands]
        else:
            yield [instruction.word for instruction in run]
        addresses.discard(written)
        if written and (starts_address or (uses_address and name in _BUILDS_ON_THEM)):
            addresses.add(written)


def _steps(decoded: Mapping[int, Instruction | None]) -> list[_Step]:
    """The instructions that build one number are one step, since how many it takes depends on its value."""
    distances = {offset: one.immediate("target") for offset, one in decoded.items() if one}
    targets = {offset + distance for offset, distance in distances.items() if distance is not None}
    steps: list[_Step] = []
    building: Register | None = None
    for offset, one in decoded.items():
        is_in_place = one is not None and building is not None and one.register("rd") == _source(one) == building
        if one and is_in_place and _name(one) in _LOWER_BITS and offset not in targets:
            steps[-1][1].append(one)
        else:
            steps.append((offset, [one] if one else []))
            building = one.register("rd") if one and _name(one) == "lui" else None
    return steps


def _starts_address(steps: Sequence[_Step], number: int) -> bool:
    run = steps[number][1]
    if _name(run[0]) != "lui":
        return _name(run[0]) == "auipc"
    # HotSpot's `movptr` builds the two halves of an address apart.
    around = [_name(own[0]) if own else "" for _, own in steps[max(number - 1, 0) : number + 4]]
    return "lui lui slli add" in " ".join(around) or _value(run) in _ADDRESSES


def _value(run: Sequence[Instruction]) -> int:
    value = 0
    for one in run:
        number = one.immediate() or 0
        value = value << number if _name(one) == "slli" else value + number
    return value


def _name(instruction: Instruction) -> str:
    return instruction.mnemonic.removeprefix("c.")


def _source(instruction: Instruction) -> Register | None:
    """A compressed instruction that works in place names only its destination."""
    is_in_place = instruction.length == 2 and _name(instruction) in _BUILDS_ON_THEM
    return instruction.register("rd" if is_in_place else "rs1")
