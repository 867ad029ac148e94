"""Generated code in a form that stays the same when it, or anything that it refers to, moves."""

import bisect
import functools
import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from rvjdk.riscv import isa
from rvjdk.riscv.decoder import ZERO, Control, Instruction, Register, decode

Locate = Callable[[int], object]
"""Says what lies at an address, in terms that do not move. None for a number that is no address."""

_UNCOMPRESSED = {"beqz": "beq", "bnez": "bne", "j": "jal", "jr": "jalr", "li": "addi"}
_ADDS_LOWER_BITS = ("addi", "addiw", "slli")
_MOVPTR = ["lui", "lui", "slli", "add"]
_LONGER = 0b11111
_PADDING = (b"\x13\0\0\0", b"\x01\0", b"\0\0")


@dataclass(frozen=True)
class _Step:
    """One instruction, or all that build one number, since how many that takes depends on the number."""

    offset: int
    words: tuple[int, ...]
    value: int | None = None
    is_relative: bool = False
    """Whether `value` counts from the start of the code."""

    @property
    def last(self) -> Instruction | None:
        return decode(self.words[-1])


@dataclass(frozen=True)
class Reference:
    """A number that may be an address, with the offsets of the instructions that hold its bits."""

    offsets: tuple[int, ...]
    value: int
    is_relative: bool
    """Whether `value` counts from the start of the code."""
    is_jump: bool


@functools.lru_cache(maxsize=1024)
def references(code: bytes, entry: int) -> list[Reference]:
    """Each jump out of the code, and each number that is built from the pc or has more than 32 bits."""
    steps, found = _steps(code, entry), []
    offsets = [offset for offset, word in isa.control_flow(code, entry).instructions.items() if not _is_nop_word(word)]
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        distance = step.last.immediate("target") if step.last else None
        if distance is not None and not 0 <= step.offset + distance < len(code):
            found.append(Reference((step.offset,), step.offset + distance, is_relative=True, is_jump=True))
        elif step.value is not None and (step.is_relative or step.value >= 1 << 32):
            user, first = _user(step, following), bisect.bisect_left(offsets, step.offset)
            value = step.value + ((user.immediate("offset") or user.immediate() or 0) if user else 0)
            is_jump = user is not None and user.control is not Control.NEXT
            held_in = offsets[first : first + len(step.words) + bool(user)]
            found.append(Reference(tuple(held_in), value, step.is_relative, is_jump))
    return found


@functools.lru_cache(maxsize=1024)
def key_without(code: bytes, masked: tuple[Reference, ...]) -> str:
    """A key for every bit of `code` but the numbers in those instructions."""
    rest, operations = bytearray(code), []
    for offset in (offset for reference in masked for offset in reference.offsets):
        instruction = decode(isa.encoding_at(code, offset))
        assert instruction is not None
        # A load or a store that adds the lowest bits may name a vector or floating-point register.
        registers = [operand.register for operand in instruction.register_operands]
        operations.append(
            (offset, instruction.mnemonic, registers, instruction.word if instruction.form.is_vector else 0)
        )
        rest[offset : offset + instruction.length] = bytes(instruction.length)
    return hashlib.sha256(rest + repr(operations).encode()).hexdigest()


def without_addresses(
    code: bytes, address: int, entry: int, locate: Locate, base: Register | None = None
) -> list[object]:
    """What can be reached from `entry`, and the data in `code` that it refers to.

    Alignment is left out, and so are the offsets of loads and stores from `base`.
    """
    reader = _Reader(code, address, entry, locate, base)
    return reader.data(code) if _is_table(code, entry) else list(reader.items())


def position(code: bytes, entry: int, offset: int) -> tuple[str, int]:
    """Which instruction lies at `offset`, whatever room the padding and the addresses before it take."""
    if _is_table(code, entry) or offset not in isa.control_flow(code, entry).instructions:
        return "byte", offset
    return "step", bisect.bisect_left(_steps(code, entry), offset, key=lambda step: step.offset)


@functools.lru_cache(maxsize=1024)
def _is_table(code: bytes, entry: int) -> bool:
    """HotSpot lists some tables as stubs. An unknown instruction, such as a vendor's, would be 32 bits long."""
    words = isa.control_flow(code, entry).instructions.values()
    return any(decode(word) is None and (isa.length(word) == 2 or word & _LONGER == _LONGER) for word in words)


@dataclass(frozen=True)
class _Reader:
    code: bytes
    address: int
    entry: int
    locate: Locate
    base: Register | None

    def items(self) -> Iterator[object]:
        steps = _steps(self.code, self.entry)
        yield position(self.code, self.entry, self.entry)
        has_lowest_bits = False
        for number, (step, following) in enumerate(zip(steps, [*steps[1:], None], strict=True)):
            instruction = step.last
            distance = instruction.immediate("target") if instruction else None
            user = _user(step, following)
            place = self._built_by(step, user)
            if instruction is None:
                yield step.words
            elif distance is not None:
                yield _operation(instruction), self._place(self.address + step.offset + distance, None)
            elif destination := self._loaded_destination(steps[max(number - 2, 0) : number + 1]):
                yield ("jal", instruction.register("rd"), None, None), destination
            elif place is not None:
                yield instruction.register("rd"), place
            elif has_lowest_bits or (instruction.access and _source(instruction) == self.base):
                yield _operation(instruction)
            else:
                yield step.words
            has_lowest_bits = place is not None and user is not None

    def _loaded_destination(self, steps: Sequence[_Step]) -> object:
        """Compiled code calls with `auipc; ld; jalr`, and HotSpot makes the last a `jal` if the callee is near."""
        instructions = [step.last for step in steps if step.last]
        if list(map(_name, instructions)) != ["auipc", "ld", "jalr"] or _user(steps[0], steps[1]) is None:
            return None
        _, load, jump = instructions
        slot = (steps[0].value or 0) + (load.immediate("offset") or 0)
        if load.register("rd") != _source(jump) or jump.immediate("offset") or not 0 <= slot < len(self.code):
            return None
        return self.locate(int.from_bytes(self.code[slot : slot + 8], "little"))

    def _built_by(self, step: _Step, user: Instruction | None) -> object:
        if step.value is None:
            return None
        number = step.value + (self.address if step.is_relative else 0)
        if user is None:
            return self._place(number, None)
        lowest_bits = user.immediate("offset") or user.immediate() or 0
        is_scalar_access = user.access is not None and not user.form.is_vector
        return self._place(number + lowest_bits, user.access.width if user.access and is_scalar_access else None)

    def _place(self, number: int, width: int | None) -> object:
        offset, instructions = number - self.address, isa.control_flow(self.code, self.entry).instructions
        if not 0 <= offset < len(self.code):
            return self.locate(number)
        if offset in instructions:
            return position(self.code, self.entry, offset)
        if width:
            return self.data(self.code[offset : offset + width])
        end = next((start for start in instructions if start > offset), len(self.code))
        return self.data(_unpadded(self.code[offset:end]))

    def data(self, data: bytes) -> list[object]:
        words = [data[at : at + 8] for at in range(0, len(data), 8)]
        return [self.locate(int.from_bytes(word, "little")) or word for word in words]


def _unpadded(data: bytes) -> bytes:
    while data.endswith(_PADDING):
        data = data[: -next(len(filler) for filler in _PADDING if data.endswith(filler))]
    return data


@functools.lru_cache(maxsize=1024)
def _steps(code: bytes, entry: int) -> list[_Step]:
    words = isa.control_flow(code, entry).instructions
    decoded = {offset: decode(word) for offset, word in words.items()}
    distances = {offset: one.immediate("target") for offset, one in decoded.items() if one}
    targets = {entry, *(offset + distance for offset, distance in distances.items() if distance is not None)}
    steps: list[_Step] = []
    first_since_label = 0
    for offset, instruction in decoded.items():
        if offset in targets:
            first_since_label = len(steps)
        if instruction is None:
            steps.append(_Step(offset, (words[offset],)))
        elif _is_nop(instruction):
            continue
        elif len(steps) > first_since_label and _goes_on_building(steps[-1], instruction):
            steps[-1] = _with_lower_bits(steps[-1], instruction)
        else:
            steps.append(_first_step(offset, instruction))
            if len(steps) - first_since_label >= len(_MOVPTR) and (whole := _movptr(steps[-len(_MOVPTR) :])):
                steps[-len(_MOVPTR) :] = [whole]
    return steps


def _first_step(offset: int, instruction: Instruction) -> _Step:
    name, number = _name(instruction), instruction.immediate() or 0
    if name == "auipc":
        return _Step(offset, (instruction.word,), offset + number, is_relative=True)
    is_constant = name == "lui" or (name in ("addi", "addiw") and _source(instruction) in (None, ZERO))
    return _Step(offset, (instruction.word,), number if is_constant else None)


def _goes_on_building(step: _Step, instruction: Instruction) -> bool:
    if step.value is None or step.last is None or _name(instruction) not in _ADDS_LOWER_BITS:
        return False
    is_in_place = instruction.register("rd") == _source(instruction) == step.last.register("rd")
    return is_in_place and (not step.is_relative or _name(instruction) == "addi")


def _with_lower_bits(step: _Step, instruction: Instruction) -> _Step:
    value, name, number = step.value or 0, _name(instruction), instruction.immediate() or 0
    value = value << number if name == "slli" else value + number
    half = 1 << (31 if name == "addiw" else 63)
    return replace(step, words=(*step.words, instruction.word), value=(value + half) % (2 * half) - half)


def _movptr(steps: Sequence[_Step]) -> _Step | None:
    """HotSpot's `movptr2` builds the two halves of an address in two registers."""
    instructions = [step.last for step in steps if step.last and len(step.words) == 1]
    if list(map(_name, instructions)) != _MOVPTR:
        return None
    upper, lower, shift, add = instructions
    shifts_upper = upper.register("rd") == shift.register("rd") == _source(shift) == add.register("rs2")
    if not shifts_upper or not lower.register("rd") == add.register("rd") == _source(add):
        return None
    value = ((upper.immediate() or 0) << (shift.immediate() or 0)) + (lower.immediate() or 0)
    return _Step(steps[0].offset, tuple(step.words[0] for step in steps), value)


def _user(step: _Step, following: _Step | None) -> Instruction | None:
    """The next instruction, if it adds to the number. HotSpot leaves an address's lowest bits to a load or a jump."""
    if step.value is None or step.last is None or following is None or following.last is None:
        return None
    instruction = following.last
    adds = instruction.immediate("offset") is not None or _name(instruction) in ("jalr", "addi")
    is_next = following.value is None and _source(instruction) == step.last.register("rd")
    return instruction if adds and is_next else None


def _is_nop_word(word: int) -> bool:
    instruction = decode(word)
    return instruction is not None and _is_nop(instruction)


def _is_nop(instruction: Instruction) -> bool:
    """Also the instructions after a call in which HotSpot keeps the size of the code before it."""
    name, written = _name(instruction), instruction.register("rd")
    if name == "mv":
        return written == instruction.register("rs2")
    return name == "nop" or (name in ("addi", "addiw", "lui") and written == ZERO)


def _operation(instruction: Instruction) -> tuple[object, ...]:
    """Without its number, on which it depends whether the instruction is compressed."""
    registers = [instruction.register("rd"), _source(instruction), instruction.register("rs2")]
    return _name(instruction), *(None if register == ZERO else register for register in registers)


def _name(instruction: Instruction) -> str:
    name = instruction.mnemonic.removeprefix("c.")
    return _UNCOMPRESSED.get(name, name)


def _source(instruction: Instruction) -> Register | None:
    """A compressed instruction that works in place names only its destination."""
    is_in_place = instruction.mnemonic in ("c.addi", "c.addiw", "c.slli", "c.add")
    return instruction.register("rd" if is_in_place else "rs1")
