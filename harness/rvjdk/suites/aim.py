"""Aims legal cases at code that has not run: at the lengths, alignments and values that its branches compare with."""

import itertools
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rvjdk.intrinsics import AesKey, Array, Int, Maker, Pointer, Storage, Stub
from rvjdk.intrinsics.kit import contract, selection, steering
from rvjdk.intrinsics.kit.case import Buffer, Case
from rvjdk.intrinsics.kit.recipe import ALIGNED, GUARD_AFTER, GUARD_BEFORE, PATTERNS, Recipe
from rvjdk.intrinsics.kit.signature import round_key_bytes
from rvjdk.intrinsics.kit.steering import Field
from rvjdk.riscv.analysis import decisions, reachability, semantics
from rvjdk.riscv.analysis.decisions import Decision, Input, Path, Tracked, apply, tracked
from rvjdk.riscv.decoder import Control
from rvjdk.suites.coverage import Coverage

_STEPS_OF_A_CALL, _STEPS_IN_ALL = 12_000, 150_000
_MOST_QUESTIONS, _MOST_QUESTIONS_OF_AN_EDGE = 60, 6
_SEED_LENGTHS = (143, 16, 799, 2319)
_BYTES_OF_NEIGHBOURS = 2 << 20
_PAGE, _FIRST_BUFFER, _BUFFER_DISTANCE = 4096, 1 << 40, 8 << 20
_LENGTH = Input("the index in `lengths`", 32)


class _Place(NamedTuple):
    """The name of the input that says where in a page a buffer starts."""

    buffer: str


def find_recipes(coverage: Coverage, wanted: set[int], seed: int, header: int) -> list[Recipe]:
    """Each is likely to reach some of the `wanted` offsets. `header` is the size of an array's header."""
    return _Search(coverage, set(wanted), seed, header).run() if wanted else []


def with_neighbours(stub: Stub, recipes: Iterable[Recipe], seed: int) -> list[Recipe]:
    """One case says little about a path. These mostly keep what was aimed at, and vary the rest."""
    chooser, found = random.Random(seed), []
    for recipe in recipes:
        others = [recipe._replace(layout=layout, places=()) for layout in (GUARD_AFTER, GUARD_BEFORE)]
        others += [recipe._replace(pattern=pattern) for pattern in PATTERNS[1:]]
        others += [
            recipe._replace(tags=(*recipe.tags[:place], tag, *recipe.tags[place + 1 :]))
            for place, axis in enumerate(stub.axes)
            for tag in axis
        ]
        for distance in (-1, 1, 2, 3, 7, 17, 65, 4096):
            others.append(recipe._replace(length=stub.nearest_length(recipe.length + distance * stub.lengths.step)))
        others += [recipe._replace(salt=chooser.getrandbits(30)) for _ in range(8)]
        chooser.shuffle(others)
        others = others[: _BYTES_OF_NEIGHBOURS // (recipe.length + 1) + 2]
        found += [recipe, *(other for other in others if steering.legal_case(stub, Maker(other, seed)))]
    return list(dict.fromkeys(found))


@dataclass
class _Search:
    """It follows a call on the host, turns a decision towards the wanted code, and goes on from the new call."""

    coverage: Coverage
    wanted: set[int]
    seed: int
    header: int

    def __post_init__(self) -> None:
        self._stub, self._graph = self.coverage.stub, self.coverage.graph
        self._visited: set[int] = set()
        self._questions: list[tuple[int, int]] = []

    def run(self) -> list[Recipe]:
        found, steps = [], 0
        pending = [(recipe, False) for recipe in _seeds(self._stub)]
        while pending and self.wanted and steps < _STEPS_IN_ALL:
            recipe, is_aimed = pending.pop(0)
            if (case := steering.legal_case(self._stub, Maker(recipe, self.seed))) is None:
                continue
            call = _Call(self._stub, recipe, case, self.header)
            address, vlen = self.coverage.routine.address, self.coverage.vlen
            path = decisions.follow(self._graph, address, call.registers(), call.load, vlen, _STEPS_OF_A_CALL)
            steps += path.steps
            # The decision may come after a loop that is too long to follow here.
            if path.visited & self.wanted or (is_aimed and path.steps == _STEPS_OF_A_CALL):
                found.append(recipe)
            self.wanted -= path.visited
            self._visited |= path.visited
            pending[:0] = [(turned, True) for turned in self._turned(call, path)]
        return list(dict.fromkeys(found))

    def _turned(self, call: "_Call", path: Path) -> Iterator[Recipe]:
        # z3 is slow to load, and most checks never need it.
        from rvjdk.riscv.analysis import inversion

        promising = reachability.leading_to(self._graph, self.wanted) - self._visited
        firsts = {decision.offset: number for number, decision in reversed(list(enumerate(path.decisions)))}
        lasts = {decision.offset: number for number, decision in enumerate(path.decisions)}
        for number in sorted({*firsts.values(), *lasts.values()}):
            decision = path.decisions[number]
            others = [offset for offset in self._graph.successors[decision.offset] if offset in promising]
            edge = decision.offset, min(others, key=lambda offset: (offset not in self.wanted, offset), default=0)
            is_spent = self._questions.count(edge) == _MOST_QUESTIONS_OF_AN_EDGE
            if not others or is_spent or len(self._questions) == _MOST_QUESTIONS:
                continue
            self._questions.append(edge)
            assert decision.value.formula is not None
            goal = decision.value.formula, self._value_for(decision, edge[1])
            if values := inversion.solve(*goal, path.decisions[:number], call.limits, call.old):
                yield call.recipe_for(values)

    def _value_for(self, decision: Decision, target: int) -> int:
        if self._graph.instructions[decision.offset].control is Control.BRANCH:
            return 1 - decision.value.number
        return self.coverage.routine.address + target


def _seeds(stub: Stub) -> list[Recipe]:
    """A few lengths, and each tag, since a decision may lie on the path of one key size alone."""
    if own := stub.own_recipes():
        return own[:1]
    plain, lengths = selection.plain_tags(stub), [stub.nearest_length(length) for length in _SEED_LENGTHS]
    found = [Recipe(length, ALIGNED, "random", plain, salt=salt) for salt, length in enumerate(lengths)]
    for place, axis in enumerate(stub.axes):
        found += [found[0]._replace(tags=(*plain[:place], tag, *plain[place + 1 :])) for tag in axis[1:]]
    return found


class _Call:
    """A case's first call, with an input for each thing that its recipe can change."""

    def __init__(self, stub: Stub, recipe: Recipe, case: Case, header: int) -> None:
        self._stub, self._recipe, self._case, self._header = stub, recipe, case, header
        self._memory = case.memory()
        self._limits = {_LENGTH: range(len(stub.lengths))}
        self.old: dict[Input, int] = {}
        self._starts = {buffer.name: self._start_of(number, buffer) for number, buffer in enumerate(case.buffers)}

    def limits(self, one: Input) -> range:
        return self._limits.get(one, range(1 << one.bits))

    def _input(self, name: Field | _Place, bits: int, number: int, limits: range | None = None) -> Tracked:
        value = tracked(name, bits, number)
        self.old[Input(name, bits)] = value.number
        if limits:
            self._limits[Input(name, bits)] = limits
        return value

    def _arrays_in(self, buffer: str) -> list[tuple[Array, Pointer]]:
        pairs = zip(self._stub.signature.parameters, self._case.calls[0], strict=True)
        return [(p, v) for p, v in pairs if isinstance(p, Array) and isinstance(v, Pointer) and v.buffer == buffer]

    def _start_of(self, number: int, buffer: Buffer) -> Tracked:
        """As guest/runner.c lays it out."""
        step, skipped = 8, self._header
        if buffer.storage == Storage.BYTES:
            step, skipped = max((array.width for array, _ in self._arrays_in(buffer.name)), default=1), 0
        elif buffer.storage in (Storage.ARRAY, Storage.LONGS):
            skipped = self._header % 8 if buffer.storage == Storage.ARRAY else 0
        place = self._input(_Place(buffer.name), 12, max(buffer.place, 0) // step * step, range(0, _PAGE, step))
        start = apply("add", place, Tracked(_FIRST_BUFFER + number * _BUFFER_DISTANCE + skipped))
        assert start is not None
        return start

    def registers(self) -> dict[int, Tracked]:
        found, slopes = {}, self._slopes()
        index = tracked(*_LENGTH, self._stub.lengths.index(self._recipe.length))
        signature, registers = self._stub.signature, contract.registers_of(self._stub.convention)
        for place, (parameter, given) in enumerate(zip(signature.parameters, self._case.calls[0], strict=True)):
            if isinstance(given, Pointer):
                value = apply("add", self._starts[given.buffer], _constant(given.offset))
            elif place in slopes:
                rest = _constant(int(given) - slopes[place] * index.number)
                value = apply("add", apply("mul", index, _constant(slopes[place])), rest)
            else:
                assert isinstance(parameter, Int)
                field, limits = Field(place, 0, parameter.bits // 8), contract.legal_values(signature, parameter)
                value = apply("sext", self._input(field, parameter.bits, int(given), limits), Tracked(parameter.bits))
            assert value is not None
            found[registers[place]] = value
        return found

    def _slopes(self) -> dict[int, int]:
        """For each argument that follows the length: by how much it grows from one of `lengths` to the next."""
        lengths, index = self._stub.lengths, self._stub.lengths.index(self._recipe.length)
        # Some lengths must be even.
        step = 2 if index + 4 < len(lengths) else -2
        if index + 2 * step < 0:
            return {}
        recipes = [self._recipe._replace(length=lengths[index + n * step]) for n in (1, 2)]
        others = [steering.legal_case(self._stub, Maker(recipe, self._case.seed)) for recipe in recipes]
        calls = [case.calls[0] for case in (self._case, *others) if case]
        slopes = {}
        for place, values in enumerate(zip(*calls, strict=True) if all(others) else ()):
            numbers = [value for value in values if isinstance(value, int)]
            rises = {after - before for before, after in itertools.pairwise(numbers)}
            if len(rises) == 1 and (rise := rises.pop()) and rise % step == 0:
                slopes[place] = rise // step
        return slopes

    def load(self, address: int, width: int) -> Tracked | None:
        number = (address - _FIRST_BUFFER + _PAGE) // _BUFFER_DISTANCE
        if not 0 <= number < len(self._case.buffers):
            return None
        name = self._case.buffers[number].name
        start, content = address - self._starts[name].number, self._memory[name]
        places: Iterable[int] = range(start, start + width)
        if any(isinstance(array, AesKey) for array, _ in self._arrays_in(name)):
            if (start, width) == (-4, 4):
                return Tracked(round_key_bytes(len(content)) // 4)
            # The first round keys are the key, as big-endian ints.
            places = [place ^ 3 for place in places]
        if start < 0 or start + width > len(content):
            return None
        value: Tracked | None = Tracked(0)
        for shift, place in enumerate(places):
            byte = self._input(Field(name, place, 1), 8, content[place])
            value = apply("or", value, apply("sll", byte, Tracked(8 * shift)))
        # However many bytes it has, a load is a small step.
        return value and value._replace(size=2)

    def recipe_for(self, values: dict[Input, int]) -> Recipe:
        recipe = self._recipe
        if _LENGTH in values:
            recipe = recipe._replace(length=self._stub.lengths[values[_LENGTH]])
        places = {one.name.buffer: value for one, value in values.items() if isinstance(one.name, _Place)}
        recipe = recipe._replace(places=tuple((dict(recipe.places) | places).items()))
        fields = {one.name: value for one, value in values.items() if isinstance(one.name, Field)}
        for field, value in self._as_words(fields).items():
            recipe = steering.steer(self._stub, recipe, self._case.seed, field, value)
        return recipe

    def _as_words(self, fields: dict[Field, int]) -> dict[Field, int]:
        """A whole word is easier to find among the draws than a byte."""
        words = {}
        for field, value in fields.items():
            if isinstance(field.owner, int):
                words[field] = value
                continue
            content = self._memory[field.owner]
            start = field.start // 8 * 8
            word = Field(field.owner, start, min(8, len(content) - start))
            old = words.get(word, int.from_bytes(content[start : start + 8], "little"))
            shift = 8 * (field.start - start)
            words[word] = old & ~(0xFF << shift) | value << shift
        return words


def _constant(number: int) -> Tracked:
    return Tracked(number & semantics.ONES)
