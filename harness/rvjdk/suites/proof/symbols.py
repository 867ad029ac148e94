"""A case's first call, with unknowns in place of its data. Its sizes, its overlaps and its places stay."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from rvjdk.intrinsics import AesKey, Array, Int, Pointer, Storage, Stub, Words
from rvjdk.intrinsics.kit import contract, oracle
from rvjdk.intrinsics.kit.case import AT_END, AT_START, Buffer, Case
from rvjdk.intrinsics.kit.signature import signed
from rvjdk.riscv.interpreter import RETURN_ADDRESS, Machine, Program
from rvjdk.riscv.round_keys import expand_key
from rvjdk.suites.stubs import ranges
from rvjdk.terms import Term, Values, constant, variable
from rvjdk.terms.cells import Cells

_FIRST_BUFFER, _BUFFER_DISTANCE, _PAGE = 0x6000_0000_0000, 1 << 24, 4096
_STACK = range(0x7000_0000_0000, 0x7000_0001_0000)


class Element(NamedTuple):
    """One of a buffer's, as its array has them. `offset` is in bytes."""

    label: str
    buffer: str
    offset: int
    word: Term


class SymbolicCall:
    """`header` is the size of an array's header. With `keeps_data`, all arguments are as in the case."""

    def __init__(self, stub: Stub, case: Case, header: int = 16, *, keeps_data: bool = False) -> None:
        self.stub, self.case, self._signature = stub, replace(case, calls=case.calls[:1]), stub.signature
        self._call, self._contents = case.calls[0], _contents(case)
        everything = {parameter.name for parameter in stub.signature.parameters}
        self._given_as_numbers = {*stub.concrete, *stub.signature.sizes}
        self._concrete = everything if keeps_data else self._given_as_numbers
        self._numbers = oracle.numbers_of(stub.signature, self._call)
        self.addresses = {
            buffer.name: _FIRST_BUFFER + number * _BUFFER_DISTANCE + _offset(buffer, header)
            for number, buffer in enumerate(case.buffers)
        }
        self.words = {
            number.name: self._word(number) for number in stub.signature.parameters if isinstance(number, Int)
        }
        self.elements = [element for buffer in case.buffers for element in self._elements_of(buffer)]

    @property
    def shape(self) -> str:
        """In words: the numbers that are concrete, and where each array starts within 16 bytes."""
        parts, holders = [], dict[str, str]()
        for parameter, value in zip(self._signature.parameters, self._call, strict=True):
            if isinstance(parameter, Array) and isinstance(value, Pointer):
                span, address = self._span(parameter, value), self.addresses[value.buffer] + value.offset
                place = f" at {address % 16} mod 16" if parameter.anywhere else ""
                if (first := holders.setdefault(value.buffer, parameter.name)) != parameter.name:
                    place += f", sharing memory with {first}"
                parts.append(f"{parameter.name}[{len(span) // _width(parameter)}]{place}")
            elif parameter.name in self._concrete:
                parts.append(f"{parameter.name} = {value}")
        return "; ".join(parts)

    def machine(self, program: Program) -> Machine:
        """At the stub's entry."""
        machine = Machine(program)
        machine.x[1], machine.x[2] = constant(RETURN_ADDRESS, 64), constant(_STACK.stop, 64)
        machine.stack = _STACK
        registers = contract.registers_of(self.stub.convention)
        for register, parameter, value in zip(registers, self._signature.parameters, self._call, strict=False):
            if isinstance(value, Pointer):
                machine.x[register] = constant(self.addresses[value.buffer] + value.offset, 64)
            else:
                machine.x[register] = self.words[parameter.name].sext(64)
        for element in self.elements:
            machine.memory.write(self.addresses[element.buffer] + element.offset, element.word)
        for buffer in self.case.buffers:
            if buffer.storage == Storage.AES_KEY:
                length = constant(len(self._contents[buffer.name]) // 4, 32)
                machine.memory.write(self.addresses[buffer.name] - 4, length)
        for allowed in ranges.of_call(self._signature, self.case, self._call):
            (machine.writable if allowed.is_for_stores else machine.readable).append(self._addresses_of(allowed))
        return machine

    def memory(self) -> Cells:
        """Before the call."""
        return self.machine(Program((), 0)).memory

    def arguments(self, cells: Cells, after: Cells | None = None) -> list[Any]:
        """As a specification gets them."""
        arguments: list[Any] = []
        for parameter, value in zip(self._signature.parameters, self._call, strict=True):
            if isinstance(parameter, Array):
                assert isinstance(value, Pointer)
                span, width = self._span(parameter, value), _width(parameter)
                address = self.addresses[value.buffer] + span.start
                arguments.append(Words(cells, address, len(span) // width, 8 * width, after))
            else:
                arguments.append(value if parameter.name in self._given_as_numbers else self.words[parameter.name])
        return arguments

    def values_in(self, case: Case) -> dict[Term, int] | None:
        """The unknowns' values in another case. None if that differs in more than those, and in its places."""
        contents = _contents(case)
        if any(len(contents.get(name, b"")) != len(own) for name, own in self._contents.items()):
            return None
        pairs = []
        for parameter, own, other in zip(self._signature.parameters, self._call, case.calls[0], strict=True):
            if isinstance(other, int):
                pairs.append((self.words[parameter.name], other % (1 << self.words[parameter.name].width)))
            elif own != other:
                return None
        for _, buffer, offset, word in self.elements:
            pairs.append((word, int.from_bytes(contents[buffer][offset : offset + word.width // 8], "little")))
        values = {}
        for word, value in pairs:
            if word.args:
                values[word.args[0]] = signed(value, word.width)
            elif not word.is_constant:
                values[word] = value
            elif word.data != value:
                return None
        return values

    @property
    def round_keys(self) -> Values:
        """No case can have others than those of some key."""
        own = self.values_in(self.case)
        assert own is not None
        keys = {buffer.name for buffer in self.case.buffers if buffer.storage == Storage.AES_KEY}
        return {one.word: own[one.word] for one in self.elements if one.buffer in keys and one.word in own}

    def case_with(self, values: Values) -> Case:
        """What `values` leaves open is as in the first case. An AES key is taken from its first round keys."""
        own = self.values_in(self.case)
        assert own is not None

        def value_of(word: Term) -> int:
            unknown = word.args[0] if word.args else word
            return int(word.data if word.is_constant else values.get(unknown, own[unknown])) % (1 << word.width)

        contents = {name: bytearray(content) for name, content in self._contents.items()}
        for _, buffer, offset, word in self.elements:
            contents[buffer][offset : offset + word.width // 8] = value_of(word).to_bytes(word.width // 8, "little")
        buffers = [replace(one, pieces=[_stored(one, contents[one.name])]) for one in self.case.buffers]
        call = tuple(
            signed(value_of(self.words[parameter.name]), parameter.bits) if isinstance(parameter, Int) else value
            for parameter, value in zip(self._signature.parameters, self._call, strict=True)
        )
        return replace(self.case, buffers=buffers, calls=[call])

    def _addresses_of(self, allowed: ranges.Range) -> range:
        """By the rules of the audit, as `allow_range` in guest/runner.c has them."""
        base, start, end = self.addresses[allowed.buffer], allowed.start, allowed.end
        if allowed.is_for_stores:
            return range(base + start, base + end)
        storage = next(buffer.storage for buffer in self.case.buffers if buffer.name == allowed.buffer)
        if storage != Storage.BYTES:
            start, end = -4 if storage == Storage.AES_KEY else 0, len(self._contents[allowed.buffer])
        return range(base + start & -8, base + end + 7 & -8)

    def _word(self, number: Int) -> Term:
        if number.name in self._concrete:
            return constant(self._numbers[number.name], number.bits)
        return variable(number.name, number.bits, number.values)

    def _span(self, array: Array, pointer: Pointer) -> range:
        """Its bytes in its buffer."""
        start = pointer.offset + array.width * self._numbers.get(array.first, 0)
        end = len(self._contents[pointer.buffer])
        return range(start, end if isinstance(array, AesKey) else min(start + array.bytes_for(self._numbers), end))

    def _elements_of(self, buffer: Buffer) -> Iterator[Element]:
        """Where two arrays overlap, the first gives the unknowns. Bytes of no array are unknown too."""
        content, free = self._contents[buffer.name], set(range(len(self._contents[buffer.name])))
        for array, pointer in zip(self._signature.parameters, self._call, strict=True):
            if not (isinstance(array, Array) and isinstance(pointer, Pointer) and pointer.buffer == buffer.name):
                continue
            span, size = self._span(array, pointer), _width(array)
            for index, offset in enumerate(span[: len(span) // size * size : size]):
                if free.issuperset(own := range(offset, offset + size)):
                    free.difference_update(own)
                    label, number = f"{array.name}[{index}]", int.from_bytes(content[offset : offset + size], "little")
                    word = constant(number, 8 * size) if array.name in self._concrete else _unknown(array, index, label)
                    yield Element(label, buffer.name, offset, word)
        for offset in sorted(free):
            label = f"byte {offset} of {buffer.name}"
            is_kept = self._concrete.issuperset(array.name for array in self._signature.arrays)
            yield Element(label, buffer.name, offset, constant(content[offset], 8) if is_kept else variable(label, 8))


def _unknown(array: Array, index: int, name: str) -> Term:
    values = array.values_at(index) if array.values is not None else None
    return variable(name, 8 * _width(array), values, array.bits_at(index))


def _width(array: Array) -> int:
    return 4 if isinstance(array, AesKey) else array.width


def _contents(case: Case) -> dict[str, bytes]:
    """As the stub sees them."""
    memory = case.memory()
    return {
        one.name: expand_key(bytes(memory[one.name])) if one.storage == Storage.AES_KEY else bytes(memory[one.name])
        for one in case.buffers
    }


def _stored(buffer: Buffer, content: bytearray) -> bytes:
    if buffer.storage != Storage.AES_KEY:
        return bytes(content)
    return b"".join(content[at : at + 4][::-1] for at in range(0, len(content) // 4 - 28, 4))


def _offset(buffer: Buffer, header: int) -> int:
    """Within a page, as `lay_out` in guest/runner.c has it."""
    offset = {AT_END: -oracle.size_in_guest(buffer) % _PAGE, AT_START: 0}.get(buffer.place, buffer.place)
    if buffer.storage == Storage.BYTES:
        return offset
    phase = 0 if buffer.storage in (Storage.LONGS, Storage.LONG_OBJECT) else header % 8
    return phase if buffer.place == AT_START else (offset - phase) // 8 * 8 + phase
