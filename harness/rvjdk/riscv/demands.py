"""What a routine's instructions ask of a CPU, whether they run or not, and which of that a CPU does not give."""

import enum
import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from rvjdk.riscv import isa, legality
from rvjdk.riscv.analysis import semantics
from rvjdk.riscv.decoder import ZERO, Control, File, Instruction, Register, Vtype, decode
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles import extensions as table
from rvjdk.riscv.profiles.profile import VLENS

_ANYWHERE = 1 << 60
"""Where a routine is taken to lie, so that its demands do not depend on its place. No real address is near."""
_VILL = 1 << 63
_VLENB = Register(File.CSR, 0xC22)
_EVERY_EXTENSION = frozenset(table.EXTENSIONS)


@dataclass(frozen=True)
class Demand:
    """The first of `count` instructions that need the same. `offset` counts from the start of the routine."""

    offset: int
    word: int
    vtypes: tuple[int, ...] = ()
    """All under which it can be reached; none if one of them is not known."""
    asks_vlen: bool = False
    """Whether the routine may choose its path by VLEN when it runs."""
    count: int = 1


@dataclass(frozen=True)
class Memory:
    address: int = 0
    contents: bytes = b""

    def word_at(self, address: int) -> int | None:
        offset = address - self.address
        return isa.encoding_at(self.contents, offset) if 0 <= offset < len(self.contents) else None


def find_demands(code: bytes, address: int, entry: int, code_cache: Memory) -> tuple[Demand, ...]:
    """Of the routine at `address`, and of all that it calls or jumps to in `code_cache`."""
    own, exits = _of_routine(code, entry)
    if not exits:
        return own
    callees = _Walk(code_cache)
    callees.follow(target - _ANYWHERE + address if target > _ANYWHERE // 2 else target for target in exits)
    outside = (demand for demand in callees.demands(address) if not 0 <= demand.offset < len(code))
    return (*own, *_merged(outside))


def why_unmet(demand: Demand, profile: Profile) -> str:
    """Empty if the CPU can run it. An instruction that one of its vtypes allows may be reached only with that one."""
    if isa.length(demand.word) == 2 and "c" not in profile.extensions:
        return "a compressed instruction needs C, which this CPU lacks"
    vlen = VLENS[-1] if demand.asks_vlen else profile.vlen
    return _why_illegal(demand.word, demand.vtypes, vlen, profile.extensions)


def extensions_of(demands: Iterable[Demand]) -> list[tuple[str, ...]]:
    """What they need, in a form that can be compared."""
    forms = (instruction.form for demand in demands if (instruction := decode(demand.word)))
    return sorted({(*form.extensions, form.also_needs) for form in forms})


@functools.lru_cache(maxsize=1 << 16)
def _why_illegal(word: int, vtypes: tuple[int, ...], vlen: int, extensions: frozenset[str]) -> str:
    if not vtypes:
        return legality.why_illegal(word, None, extensions)
    reasons = [legality.why_illegal(word, legality.VectorState(0, vtype, 0, vlen), extensions) for vtype in vtypes]
    return reasons[0] if all(reasons) else ""


@functools.lru_cache(maxsize=4096)
def _of_routine(code: bytes, entry: int) -> tuple[tuple[Demand, ...], tuple[int, ...]]:
    walk = _Walk(Memory(_ANYWHERE, code))
    walk.follow([_ANYWHERE + entry])
    return _merged(walk.demands(_ANYWHERE)), tuple(sorted(walk.exits))


def _merged(demands: Iterable[Demand]) -> tuple[Demand, ...]:
    alike: dict[object, list[Demand]] = {}
    for demand in demands:
        alike.setdefault(_need(demand.word, demand.vtypes), []).append(demand)
    return tuple(replace(own[0], count=len(own)) for own in alike.values())


@functools.lru_cache(maxsize=1 << 16)
def _need(word: int, vtypes: tuple[int, ...]) -> object:
    """Equal for two instructions that the same CPUs refuse."""
    instruction = decode(word)
    assert instruction is not None
    form = instruction.form
    if _why_illegal(word, vtypes, VLENS[-1], _EVERY_EXTENSION):
        return word, vtypes
    minds_vtype = form.group_elements > 1 or form.float_scale
    return (form.mnemonic, vtypes) if minds_vtype else (form.extensions, form.also_needs)


class _Source(enum.Enum):
    """What a value that is not known was made from."""

    VLEN = enum.auto()
    LABEL = enum.auto()


_Values = dict[Register, int | _Source]


@dataclass
class _Walk:
    """Follows every branch, so it never takes a table for code. It tracks constants, which give the calls' targets."""

    memory: Memory
    vtypes: dict[int, set[int | None]] = field(default_factory=dict)
    """By an instruction's address."""
    exits: set[int] = field(default_factory=set)
    asks_vlen: bool = False
    reads_own_table: bool = False

    def demands(self, origin: int) -> Iterator[Demand]:
        for address, seen in sorted(self.vtypes.items()):
            word = self.memory.word_at(address) or 0
            instruction = decode(word)
            # Zeros that pad the code decode as a compressed trap.
            if instruction and instruction.control is not Control.TRAP:
                known = sorted(vtype for vtype in seen if vtype is not None) if instruction.uses_vtype else []
                vtypes = tuple(known) if len(known) == len(seen) else ()
                yield Demand(address - origin, word, vtypes, self.asks_vlen)

    def follow(self, entries: Iterable[int]) -> None:
        pending: list[tuple[int, int | None, _Values]] = [(entry, None, {}) for entry in entries]
        while pending:
            address, vtype, values = pending.pop()
            if (word := self.memory.word_at(address)) is None:
                self.exits.add(address)
            elif vtype not in self.vtypes.setdefault(address, set()):
                self.vtypes[address].add(vtype)
                pending += self._step(address, word, vtype, values)

    def _step(
        self, address: int, word: int, vtype: int | None, values: _Values
    ) -> Iterator[tuple[int, int | None, _Values]]:
        following = address + isa.length(word)
        if (instruction := decode(word)) is None:
            # A vendor's instruction would have 32 bits.
            if isa.length(word) == 4:
                yield following, vtype, {}
            return
        sources = [0 if register == ZERO else values.get(register) for register in _registers(word)[0]]
        if instruction.control is Control.NEXT:
            self._compute(instruction, address, sources, values)
            yield following, _vtype_set_by(instruction) if instruction.sets_vtype else vtype, values
            return
        if instruction.control is Control.BRANCH:
            self.asks_vlen |= _Source.VLEN in sources
            yield following, vtype, dict(values)
        elif instruction.control is Control.CALL:
            yield following, None, {}
        elif instruction.control is not Control.JUMP:
            return
        yield from ((target, vtype, dict(values)) for target in self._targets(instruction, address, sources))

    def _targets(self, instruction: Instruction, address: int, sources: list[int | _Source | None]) -> Iterator[int]:
        if (distance := instruction.immediate("target")) is not None:
            yield address + distance
        elif isinstance(sources[0], int):
            yield sources[0] + (instruction.immediate("offset") or 0)
        elif sources[0] is _Source.LABEL and not self.reads_own_table:
            # A computed jump goes into the unrolled loop, or the row of jumps, that follows it.
            address += instruction.length
            yield address
            while _is_plain_jump(self.memory.word_at(address)) and _is_plain_jump(self.memory.word_at(address + 4)):
                address += 4
                yield address

    def _compute(
        self, instruction: Instruction, address: int, sources: list[int | _Source | None], values: _Values
    ) -> None:
        has_label = any(
            source is _Source.LABEL or (isinstance(source, int) and self.memory.word_at(source) is not None)
            for source in sources
        )
        numbers = [source for source in sources if isinstance(source, int)]
        result: int | _Source | None = None
        if instruction.access:
            self.reads_own_table |= has_label
        elif instruction.sets_vtype or (_Source.VLEN in sources and None not in sources):
            result = _Source.VLEN
        elif len(numbers) == len(sources):
            result = _constant(instruction, address, numbers)
        elif has_label:
            result = _Source.LABEL
        self.asks_vlen |= instruction.mnemonic.startswith("csr") and instruction.register("csr") == _VLENB
        for register in _registers(instruction.word)[1]:
            if result is None:
                values.pop(register, None)
            else:
                values[register] = result


@functools.lru_cache(maxsize=1 << 16)
def _registers(word: int) -> tuple[list[Register], list[Register]]:
    """The integer registers that it reads, and those that it writes."""
    instruction = decode(word)
    assert instruction is not None
    operands = [operand for operand in instruction.register_operands if operand.register.file is File.X]
    return [each.register for each in operands if each.is_read], [each.register for each in operands if each.is_written]


def _constant(instruction: Instruction, address: int, sources: list[int]) -> int | None:
    """For the instructions with which HotSpot builds an address."""
    name = instruction.mnemonic.removeprefix("c.")
    if name == "auipc":
        return address + (instruction.immediate() or 0)
    if (
        name not in ("lui", "li", "mv", "add", "addi", "addiw", "slli")
        or (term := semantics.result(instruction)) is None
    ):
        return None
    numbers = (register.number for register in _registers(instruction.word)[0])
    return semantics.signed(semantics.concrete(term, dict(zip(numbers, sources, strict=True)).__getitem__))


def _vtype_set_by(instruction: Instruction) -> int | None:
    if (raw := instruction.immediate("vtype")) is None:
        return None
    vtype = Vtype(raw)
    return _VILL if vtype.is_reserved or vtype.sew > 64 * vtype.lmul else raw


def _is_plain_jump(word: int | None) -> bool:
    instruction = decode(word) if word else None
    return instruction is not None and instruction.mnemonic == "jal" and instruction.control is Control.JUMP
