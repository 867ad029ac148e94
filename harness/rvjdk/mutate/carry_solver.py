"""Asks the solver for inputs on which a carry mutant differs from the original, by changing one array of a legal case.

What it finds is only a candidate. It counts once the original passes it under QEMU and the mutant fails it.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import z3

from rvjdk.intrinsics import AesKey, Array, Pointer, Stub
from rvjdk.intrinsics.kit import oracle
from rvjdk.intrinsics.kit.case import Case
from rvjdk.mutate.concolic import Call, Shadowed
from rvjdk.mutate.proofs import FIRST_ARGUMENT
from rvjdk.mutate.trials import Mutant
from rvjdk.riscv.analysis import semantics, symbolic
from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.analysis.symbolic import Formula, Word
from rvjdk.riscv.decoder import Control, File, Instruction, Register, decode

_MOST_CASES_RUN, _MOST_LENGTHS, _MOST_CANDIDATES = 40, 8, 2
_MOST_ABOUT_A_WORD, _MOST_ABOUT_AN_ARRAY = 16, 8
_EFFORT = 2_000_000
_LARGEST_ARRAY = 256
_WORD = 8
Question = Callable[[], Case | None]


def candidates(stub: Stub, mutant: Mutant, cases: Sequence[Case]) -> list[Case]:
    """`cases` are legal. A bit that is the same in all of them stays so, in case a rule is not declared."""
    arrays = [array for array in stub.signature.arrays if not isinstance(array, AesKey)]
    single = [case for case in cases if len(case.calls) == 1]
    variable = {array: _variable_bits(stub, array, single) for array in arrays}

    def questions(*, of_one_word: bool) -> Iterator[Question]:
        for case, held, array in itertools.product(_in_turn(single), (0, 1), arrays):
            yield from _Questions(stub, mutant, case, array, variable[array]).asked(held, of_one_word=of_one_word)

    easiest_first = itertools.chain(
        itertools.islice(questions(of_one_word=True), _MOST_ABOUT_A_WORD),
        itertools.islice(questions(of_one_word=False), _MOST_ABOUT_AN_ARRAY),
    )
    answers = (question() for question in easiest_first)
    return list(itertools.islice((case for case in answers if case and oracle.is_legal(stub, case)), _MOST_CANDIDATES))


def _in_turn(cases: Sequence[Case]) -> list[Case]:
    """Short ones are easier to solve, but the shortest may never reach the mutant. So the lengths take turns."""
    lengths = sorted({case.length for case in cases})[:_MOST_LENGTHS]
    turns = itertools.zip_longest(*([case for case in cases if case.length == length] for length in lengths))
    return [case for turn in turns for case in turn if case][:_MOST_CASES_RUN]


def _view(stub: Stub, array: Array, case: Case, memory: dict[str, bytearray]) -> Any:
    return oracle.viewed(stub.signature, case.calls[0], memory)[stub.signature.parameters.index(array)]


def _variable_bits(stub: Stub, array: Array, cases: Sequence[Case]) -> list[int]:
    """For each element. In an array of varying size they are the same for all."""
    contents = [_view(stub, array, case, case.memory())[:_LARGEST_ARRAY].tolist() for case in cases]
    if isinstance(array.size, int) and not array.may_be_shorter:
        columns = [list(column) for column in zip(*contents, strict=True)]
    else:
        columns = [[element for content in contents for element in content]]
    masks = [functools.reduce(operator.or_, (element ^ column[0] for element in column), 0) for column in columns]
    return [mask % (1 << 8 * array.width) for mask in masks]


class _Questions:
    """About one array of one case."""

    def __init__(self, stub: Stub, mutant: Mutant, case: Case, array: Array, variable_bits: list[int]) -> None:
        self._stub, self._mutant, self._case, self._array = stub, mutant, case, array
        self._memory = case.memory()
        self._starts = {name: number << 32 for number, name in enumerate(self._memory, 1)}
        self._old = _view(stub, array, case, self._memory)
        count = len(self._old) if len(self._old) <= _LARGEST_ARRAY else 0
        self._elements = [z3.BitVec(f"element {index}", 8 * array.width) for index in range(count)]
        self._legal: list[Formula] = []
        for index, (element, free) in enumerate(zip(self._elements, itertools.cycle(variable_bits), strict=False)):
            values = array.values_at(index)
            self._legal.append((element ^ self._old[index]) & ~(free & array.bits_at(index)) == 0)
            self._legal.append(z3.ULE(element - values[0], values[-1] - values[0]))

    def asked(self, held: int, *, of_one_word: bool) -> Iterator[Question]:
        """About the last time that the call passes the mutant, if it does."""
        graph, change = _graph(self._mutant.original.code, self._mutant.original.entry), self._mutant.change
        old, new = graph.instructions[change.offset], decode(change.word)
        if new is None or old.form.is_vector or not self._elements:
            return
        call, passes = self._call(graph, held), []
        for offset in call.steps():
            if offset == change.offset:
                a, b = _outcome(call, old, old), _outcome(call, new, old)
                if a.formula is not None or b.formula is not None:
                    passes.append((len(call.conditions), len(call.loaded), a.word != b.word))
        for conditions, loads, differs in passes[-1:]:
            kept = self._all_but_the_last_word(call.loaded[:loads]) if of_one_word else []
            yield functools.partial(self._answer, [*kept, *self._legal, *call.conditions[:conditions], differs])

    def _all_but_the_last_word(self, loaded: Sequence[int]) -> list[Formula]:
        """Keeps the elements as they are, except those that were loaded last."""
        first, width = self._address(), self._array.width
        own = [place - first for place in loaded if 0 <= place - first < len(self._elements) * width]
        free = {place // width for place in own[-_WORD:]}
        return [element == self._old[index] for index, element in enumerate(self._elements) if index not in free]

    def _call(self, graph: Graph, held: int) -> Call:
        starts, width = self._starts, self._array.width
        registers = {
            register: starts[value.buffer] + value.offset if isinstance(value, Pointer) else int(value) & semantics.ONES
            for register, value in enumerate(self._case.calls[0], FIRST_ARGUMENT)
        }
        call = Call(graph, registers, {starts[name]: bytes(content) for name, content in self._memory.items()}, held)
        for index, element in enumerate(self._elements):
            call.shadow(self._address() + index * width, width, z3.ZeroExt(64 - 8 * width, element))
        return call

    def _address(self) -> int:
        name, start = self._place()
        return self._starts[name] + start

    def _place(self) -> tuple[str, int]:
        """The array's buffer, and where it starts there."""
        arguments = dict(zip((each.name for each in self._stub.signature.parameters), self._case.calls[0], strict=True))
        pointer, first = arguments[self._array.name], arguments.get(self._array.first, 0)
        assert isinstance(pointer, Pointer)
        assert isinstance(first, int)
        return pointer.buffer, pointer.offset + self._array.width * first

    def _answer(self, formulas: list[Formula]) -> Case | None:
        solver = symbolic.solver(formulas, _EFFORT)
        if solver.check() != z3.sat:
            return None
        (name, start), memory = self._place(), self._case.memory()
        content = b"".join(_bytes(solver.model(), element) for element in self._elements)
        memory[name][start : start + len(content)] = content
        buffers = [replace(buffer, pieces=[bytes(memory[buffer.name])]) for buffer in self._case.buffers]
        label = f"{self._case.length} bytes, found by the solver for a carry ({self._mutant.change.before})"
        return replace(self._case, label=label, buffers=buffers)


_graph = functools.lru_cache(maxsize=1)(Graph)


def _bytes(model: Any, element: Word) -> bytes:
    return int(model.eval(element, model_completion=True).as_long()).to_bytes(element.size() // 8, "little")


def _outcome(call: Call, instruction: Instruction, original: Instruction) -> Shadowed:
    """Whether it jumps, in the place of a branch; or else what it leaves in the original's destination."""
    if instruction.control is Control.BRANCH:
        return call.value(semantics.condition(instruction))
    if original.control is Control.BRANCH:
        return Shadowed(int(instruction.control is Control.JUMP))
    term = semantics.result(instruction) if semantics.destination(instruction) else None
    return call.value(Register(File.X, semantics.destination(original)) if term is None else term)
