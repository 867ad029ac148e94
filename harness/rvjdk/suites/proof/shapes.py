"""Chooses the calls to prove. A shape is a call's lengths, places and concrete arguments: all but its data.

Cases of rising length run on numbers, and the cheapest few that do all that any of them does are kept.
"""

import itertools
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from rvjdk.base.log import swallowed
from rvjdk.intrinsics import Maker, Stub
from rvjdk.intrinsics.kit import selection, steering
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.recipe import ALIGNED, PATTERNS, Recipe
from rvjdk.riscv import interpreter
from rvjdk.riscv.decoder import Control
from rvjdk.riscv.interpreter import Machine, Program, Unsupported
from rvjdk.riscv.interpreter.machine import Fork
from rvjdk.riscv.interpreter.vector import vlmax
from rvjdk.suites.proof.symbols import SymbolicCall

SEED = 1
"""A proof is the same for every seed. This one draws its examples."""
_LONGEST, _MOST_WORK, _MOST_TAG_SETS = 1 << 14, 400_000, 12
_ODD_LAYOUTS = ("offset 1", "offset 2", "offset 4", "offset 7", "input at offset 1", "output at offset 4")
# The lengths stop rising when they are so many times the last that showed something new, and at least so many steps.
_PATIENCE, _LEAST_STEPS = 4, 4


@dataclass(frozen=True)
class _Trial:
    """`features` has the address of each instruction that ran, and tuples for the rest of what it did."""

    recipe: Recipe
    features: frozenset[Hashable]
    work: int
    gaps: dict[Hashable, int]
    """Numbers that fall as a longer call comes nearer to doing something new."""


def choose_recipes(stub: Stub, program: Program, header: int, *, is_thorough: bool) -> list[Recipe]:
    """They run every instruction. Thorough ones also take each branch both ways, and each loop more than once."""
    tag_sets, layouts = _tag_sets(stub), _layouts(stub)
    survey = _Survey(stub, program, header)
    quick = survey.climb(zip(tag_sets, itertools.cycle(layouts[-1:] + layouts[:-1])), _ladder(stub, is_fine=False))
    chosen = _cover(quick, {one for trial in quick for one in trial.features if isinstance(one, int)})
    if is_thorough:
        count = max(len(tag_sets), len(layouts))
        tracks = itertools.islice(zip(itertools.cycle(tag_sets), itertools.cycle(layouts)), count)
        trials = [*quick, *survey.climb(tracks, _ladder(stub, is_fine=True))]
        done = {one for trial in chosen for one in trial.features}
        chosen += _cover(trials, {one for trial in trials for one in trial.features} - done)
    return [trial.recipe for trial in chosen]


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
    return [tuple(axis[number % len(axis)] for axis in axes) for number in range(max(map(len, axes)))]


def _layouts(stub: Stub) -> list[str]:
    can_be_odd = any(array.anywhere for array in stub.signature.arrays)
    return [ALIGNED, *stub.shared_layouts, *(reversed(_ODD_LAYOUTS) if can_be_odd else ())]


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


@dataclass(frozen=True)
class _Survey:
    stub: Stub
    program: Program
    header: int

    def climb(self, tracks: Iterable[tuple[tuple[str, ...], str]], lengths: Sequence[int]) -> list[_Trial]:
        """For each pair of tags and a layout, the trials of rising length."""
        if own := self.stub.own_recipes():
            return list(filter(None, map(self._try, own[:1])))
        return [trial for number, track in enumerate(tracks) for trial in self._climb(number, *track, lengths)]

    def _climb(self, number: int, tags: tuple[str, ...], layout: str, lengths: Sequence[int]) -> Iterator[_Trial]:
        seen: set[Hashable] = set()
        least: dict[Hashable, int] = {}
        last_news = _LEAST_STEPS * self.stub.lengths.step
        for salt, length in enumerate(lengths, 100 * number):
            if seen and length > _PATIENCE * last_news:
                return
            if (trial := self._try(Recipe(length, layout, "random", tags, salt=salt))) is None:
                continue
            yield trial
            is_new = not trial.features <= seen
            seen |= trial.features
            nearer = {key: gap for key, gap in trial.gaps.items() if key not in seen and gap < least.get(key, 1 << 64)}
            least |= nearer
            if is_new or nearer:
                last_news = max(last_news, length)
            if trial.work > _MOST_WORK // 2:
                return

    def _try(self, recipe: Recipe) -> _Trial | None:
        if (case := case_of(self.stub, recipe)) is None:
            return None
        machine = SymbolicCall(self.stub, case, self.header, keeps_data=True).machine(self.program)
        features, gaps, work = _follow(machine)
        features.add(("tags", recipe.tags))
        if recipe.layout in self.stub.shared_layouts:
            features |= {(recipe.layout, one) for one in features if isinstance(one, int)}
        return _Trial(recipe, frozenset({*features, ("layout", recipe.layout)}), work + case.length, gaps)


def _follow(machine: Machine) -> tuple[set[Hashable], dict[Hashable, int], int]:
    """A call that cannot be followed to its end counts with what it did until then. Its proof will say why."""
    features: set[Hashable] = set()
    gaps: dict[Hashable, int] = {}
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
                compared = [machine.x[operand.register.number] for operand in instruction.register_operands]
                other = sum(pc + (distance or 0) for distance in instruction.successors) - machine.pc
                if all(word.is_constant for word in compared):
                    gap = abs(compared[0].signed.data - sum(word.signed.data for word in compared[1:]))
                    gaps[pc, other] = min(gap, gaps.get((pc, other), gap))
            elif instruction.sets_vtype:
                is_full = machine.vl == vlmax(machine.vtype, machine.program.vlen)
                features.add((pc, "a full vl" if is_full else "a shorter vl"))
                gaps[pc, "a full vl"] = min(-machine.vl, gaps.get((pc, "a full vl"), 0))
    except (Fork, Unsupported) as error:
        swallowed(error)
    return features | runs.keys() | {(pc, "again") for pc, count in runs.items() if count > 1}, gaps, work
