"""Chooses the calls to prove. A shape is a call's lengths, places and concrete arguments: all but its data.

Cases of rising length run on numbers, and the cheapest few that do all that any of them does are kept.
"""

import itertools
import math
from collections import Counter
from collections.abc import Hashable, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from rvjdk.base.log import swallowed
from rvjdk.intrinsics import Maker, Storage, Stub
from rvjdk.intrinsics.kit import selection, steering
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.recipe import ALIGNED, PATTERNS, Recipe
from rvjdk.riscv import interpreter
from rvjdk.riscv.decoder import Control
from rvjdk.riscv.interpreter import Machine, Program, Unsupported
from rvjdk.riscv.interpreter.machine import Fork
from rvjdk.suites.proof.symbols import SymbolicCall

SEED = 1
"""A proof is the same for every seed. This one draws its examples."""
_LONGEST, _MOST_WORK, _MODEST_WORK, _MOST_TAG_SETS = 1 << 14, 400_000, 3000, 12
_ODD_LAYOUTS = ("offset 1", "offset 2", "offset 3", "offset 4", "input at offset 1", "output at offset 1")
# A loop's second round takes at most twice the length of its first, and the next rung may lie a little beyond that.
_PATIENCE = 2.5
_ALIGNMENTS = (ALIGNED, *(f"offset {offset}" for offset in range(1, 8)))
_LEAST_STEPS, _BEYOND = 2, 8
_LONGEST_IF_QUICK = 300
"""It takes most vector loops through a round at VLEN 256. Longer calls would double the time of all proofs."""
_END_OF_PAGE = 0xFF0
_FEW_BLOCKS = 35
_HAS_BLOCKS, _IS_ALIGNED, _IS_ODD = "has a few blocks", "is aligned", "is not aligned"


class _Ran(NamedTuple):
    """With these tags, the instruction at `pc` ran."""

    tags: tuple[str, ...]
    pc: int


@dataclass(frozen=True)
class _Trial:
    """`features` has the address of each instruction that ran, and tuples for the rest of what it did."""

    recipe: Recipe
    features: frozenset[Hashable]
    work: int


class Survey:
    """Each of its three questions gives further recipes, the cheapest first."""

    def __init__(self, stub: Stub, program: Program, header: int, *, is_thorough: bool) -> None:
        self._is_thorough = is_thorough
        self._stub, self._program, self._header, self._tag_sets = stub, program, header, _tag_sets(stub)
        self._odd = _ODD_LAYOUTS if any(array.anywhere for array in stub.signature.arrays) else ()
        self._trials: dict[Recipe, _Trial] = {}
        self._seen: set[Hashable] = set()
        self._longest_vl: dict[int, int] = {}
        self._last_growth = 0
        """The longest call that gave some instruction a longer vl. Its loop's second round lies beyond that."""
        self._chosen: list[_Trial] = []

    def short_calls(self) -> list[Recipe]:
        """With each key size and mode: for each instruction that runs before a longer call stops reaching more."""
        for tags in self._tag_sets:
            self._climb(tags, 0, is_fine=False)
        shortest = self._choose({feature for feature in self._seen if isinstance(feature, int | _Ran)})
        # A vector loop runs all its instructions for a single byte, which would say nothing of its other lanes.
        blocks = self._recipe(self._stub.nearest_length(_FEW_BLOCKS), self._tag_sets[0], is_fine=False)
        self._try(blocks)
        return [*shortest, *self._choose({_HAS_BLOCKS}), *self._at_each_alignment(blocks)]

    def _at_each_alignment(self, odd: Recipe) -> list[Recipe]:
        """Only for code that takes another path where its data is aligned."""
        recipes = [odd._replace(layout=layout, places=()) for layout in _ALIGNMENTS]
        if not self._odd or not (one := self._try(odd)) or not (aligned := self._try(recipes[0])):
            return []
        is_alike = one.work == aligned.work and one.features ^ aligned.features <= {_IS_ALIGNED, _IS_ODD}
        return [] if is_alike else recipes

    def calls_reaching(self, addresses: Set[int]) -> list[Recipe]:
        """It stops soon after it finds some, since their proof may reach the rest by branching on data."""
        wanted, last_news = set(addresses).difference(*(one.features for one in self._chosen)), math.inf
        # Each rung has an odd number of steps, and some code runs only for an even one.
        even, rungs = 2 * self._stub.lengths.step, _ladder(self._stub, is_fine=False)
        # A wide loop starts near a power of two. A call just beyond that has half the data, and half the paths.
        lengths = sorted({*rungs, *map(self._stub.nearest_length, [even, *(rung + _BEYOND for rung in rungs)])})
        for length, tags in itertools.product(lengths, self._tag_sets if self._is_thorough else self._tag_sets[:1]):
            if not wanted or length > _PATIENCE * last_news or self._is_too_long(length):
                break
            if trial := self._try(self._recipe(length, tags, is_fine=False)):
                if wanted & trial.features:
                    wanted, last_news = wanted - trial.features, length
                if trial.work > _MOST_WORK // 2:
                    break
        return self._choose(self._seen & addresses)

    def calls_for_every_path(self) -> list[Recipe]:
        """They take each branch both ways and each loop more than once, and run all code in place if callers may."""
        for tags in self._tag_sets:
            lengths = [trial.recipe.length for trial in self._chosen if trial.recipe.tags == tags]
            self._climb(tags, max([*lengths, self._last_growth]), is_fine=True)
        for trial, layout in itertools.product(self._chosen, self._stub.shared_layouts):
            self._try(trial.recipe._replace(layout=layout))
        by_work = sorted(self._chosen, key=lambda trial: trial.work)
        modest = [trial for trial in by_work if trial.work <= _MODEST_WORK][-1:] or by_work[:1]
        for trial, layout in itertools.product(modest, self._odd):
            self._try(trial.recipe._replace(layout=layout))
        return self._choose(self._seen)

    def _choose(self, wanted: Set[Hashable]) -> list[Recipe]:
        more = _cover(list(self._trials.values()), set(wanted).difference(*(one.features for one in self._chosen)))
        self._chosen += more
        return [trial.recipe for trial in more]

    def _climb(self, tags: tuple[str, ...], last_news: int, *, is_fine: bool) -> None:
        last_news = max(last_news, self._stub.lengths.start, _LEAST_STEPS * self._stub.lengths.step)
        for length in _ladder(self._stub, is_fine=is_fine):
            if (length > _PATIENCE * last_news or self._is_too_long(length)) and self._trials:
                return
            known, longest = set(self._seen), dict(self._longest_vl)
            if trial := self._try(self._recipe(length, tags, is_fine=is_fine)):
                news = trial.features - known
                if has_grown := self._longest_vl != longest:
                    self._last_growth = max(self._last_growth, length)
                if (is_fine and (news or has_grown)) or any(isinstance(feature, _Ran) for feature in news):
                    last_news = max(last_news, length)
                if trial.work > _MOST_WORK // 2:
                    return

    def _is_too_long(self, length: int) -> bool:
        return not self._is_thorough and length > self._stub.nearest_length(_LONGEST_IF_QUICK)

    def _recipe(self, length: int, tags: tuple[str, ...], *, is_fine: bool) -> Recipe:
        layout = ALIGNED if is_fine or not self._odd else self._odd[0]
        recipe = (self._stub.own_recipes() or [Recipe(length, layout, "random", tags, salt=length)])[0]
        if is_fine or not (case := case_of(self._stub, recipe)):
            return recipe
        # A wrong mask of an address does no harm where the bits that it clears are clear already.
        loose = [buffer for buffer in case.buffers if buffer.storage == Storage.BYTES and buffer.place > 0]
        return recipe._replace(places=tuple((buffer.name, buffer.place | _END_OF_PAGE) for buffer in loose))

    def _try(self, recipe: Recipe) -> _Trial | None:
        if recipe not in self._trials and (case := case_of(self._stub, recipe)):
            machine = SymbolicCall(self._stub, case, self._header, keeps_data=True).machine(self._program)
            features, work = self._follow(machine)
            reached = [feature for feature in features if isinstance(feature, int)]
            if recipe.layout in self._stub.shared_layouts:
                features |= {(recipe.layout, pc) for pc in reached}
            features |= {_Ran(recipe.tags, pc) for pc in reached} | {
                _IS_ALIGNED if recipe.layout == ALIGNED else _IS_ODD
            }
            if recipe.length >= self._stub.nearest_length(_FEW_BLOCKS):
                features.add(_HAS_BLOCKS)
            self._trials[recipe] = _Trial(recipe, frozenset(features), work + case.length)
            self._seen |= features
        return self._trials.get(recipe)

    def _follow(self, machine: Machine) -> tuple[set[Hashable], int]:
        """A call that cannot be followed to its end counts with what it did until then. Its proof will say why."""
        features: set[Hashable] = set()
        runs: Counter[int] = Counter()
        work = 0
        try:
            while (pc := machine.pc) != interpreter.RETURN_ADDRESS and work < _MOST_WORK:
                runs[pc] += 1
                instruction = machine.program.instruction_at(pc)
                if not interpreter.step(machine) or instruction is None:
                    break
                work += 1 + (machine.vl if instruction.form.is_vector else 0)
                if instruction.control is Control.BRANCH:
                    features.add((pc, machine.pc))
                elif instruction.sets_vtype:
                    features.add((pc, "is vl full", machine.vl == machine.vtype.vlmax(machine.program.vlen)))
                    self._longest_vl[pc] = max(machine.vl, self._longest_vl.get(pc, 0))
        except (Fork, Unsupported) as error:
            swallowed(error)
        return features | runs.keys() | {(pc, "again") for pc, count in runs.items() if count > 1}, work


def case_of(stub: Stub, recipe: Recipe) -> Case | None:
    """None if its first call cannot be judged alone."""
    case = steering.legal_case(stub, Maker(recipe, SEED))
    is_judged_together = type(stub).after_last_call is not Stub.after_last_call
    return None if case is None or (len(case.calls) > 1 and is_judged_together) else case


def examples_for(stub: Stub, recipe: Recipe) -> list[Case]:
    """With extreme data, and with each value of the stub's axes. Some may have another shape."""
    recipes = [recipe._replace(pattern=pattern) for pattern in PATTERNS[1:]]
    for place in range(1, max(map(len, stub.axes), default=0)):
        for number, axis in enumerate(stub.axes):
            if place < len(axis):
                recipes.append(recipe._replace(tags=(*recipe.tags[:number], axis[place], *recipe.tags[number + 1 :])))
    return list(filter(None, (case_of(stub, one) for one in dict.fromkeys(recipes))))


def _tag_sets(stub: Stub) -> list[tuple[str, ...]]:
    """The combinations of those values of its axes that change more than the data, such as a key's size."""
    plain = Recipe(stub.nearest_length(64), ALIGNED, "random", selection.plain_tags(stub))
    if stub.own_recipes() or (case := case_of(stub, plain)) is None:
        return [plain.tags]
    call, axes = SymbolicCall(stub, case), []
    for place, axis in enumerate(stub.axes):
        others = {tag: plain._replace(tags=(*plain.tags[:place], tag, *plain.tags[place + 1 :])) for tag in axis[1:]}
        cases = {tag: case_of(stub, recipe) for tag, recipe in others.items()}
        axes.append([axis[0], *(tag for tag, other in cases.items() if other and call.values_in(other) is None)])
    combinations = list(itertools.product(*axes))
    if len(combinations) <= _MOST_TAG_SETS:
        return combinations
    # Each value comes twice, with other values of the other axes.
    picks = itertools.product(range(2), range(max(map(len, axes))))
    sets = (tuple(axis[(pick + turn * place) % len(axis)] for place, axis in enumerate(axes)) for turn, pick in picks)
    return list(dict.fromkeys(sets))


def _ladder(stub: Stub, *, is_fine: bool) -> list[int]:
    """One below a power of two leaves a remainder for each of a stub's smaller steps, and the power itself none."""
    step = stub.lengths.step
    wanted = [0, *((1 << power) - 1 for power in range(_LONGEST.bit_length()))]
    if is_fine:
        wanted += [step * count for count in range(10)]
        wanted += [factor << power for power in range(_LONGEST.bit_length() - 2) for factor in (2, 3)]
    return sorted({stub.nearest_length(length) for length in wanted})


def _cover(trials: Sequence[_Trial], wanted: set[Hashable]) -> list[_Trial]:
    """Each rare feature gets its cheapest trial, which mostly has the common ones too. The cheapest come first."""
    by_work = sorted(trials, key=lambda trial: trial.work)
    cheapest = {feature: trial for trial in reversed(by_work) for feature in trial.features & wanted}
    chosen, left = [], set(wanted)
    for trial in reversed(by_work):
        if any(cheapest[feature] is trial for feature in trial.features & left):
            chosen.append(trial)
            left -= trial.features
    return chosen[::-1]
