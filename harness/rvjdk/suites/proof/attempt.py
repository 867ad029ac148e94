"""Proves one variant of a stub at each of its shapes, within limits of time and memory. It needs no emulator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from rvjdk.base import ui
from rvjdk.base.confined import Limits, run_confined
from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit import mistakes, oracle
from rvjdk.intrinsics.kit.recipe import Recipe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.prover import decision
from rvjdk.prover.goal import Counterexample, Undecided
from rvjdk.riscv.interpreter import Program, Unsupported
from rvjdk.suites import aim
from rvjdk.suites.coverage import Coverage, Surroundings
from rvjdk.suites.proof import divergence, goals, shapes, vetting
from rvjdk.suites.proof.symbols import SymbolicCall
from rvjdk.suites.stubs import casejson
from rvjdk.terms.term import forget_all

QUICK_LIMITS, THOROUGH_LIMITS = Limits(30, 1900), Limits(180, 1900)
_MOST_SETBACKS_IF_THOROUGH, _MOST_UNDECIDED_PATHS, _MOST_UNREACHED_SHOWN = 3, 3, 3


class Mutation(NamedTuple):
    """A mutant's calls include those that `original` needs. They must run the instruction at `offset`, not all."""

    original: Program
    offset: int


@dataclass(frozen=True)
class Question:
    """With `other`, the stub must equal that code, and needs no specification. `header` is an array's, in bytes."""

    stub: Stub
    program: Program
    header: int = 16
    is_thorough: bool = False
    other: Program | None = None
    mutation: Mutation | None = None


@dataclass(frozen=True)
class Step:
    """What became of one shape. It is proved unless it has an `obstacle`."""

    length: int | None
    """None for what is about no one shape."""
    shape: str
    obstacle: str = ""
    case: dict[str, Any] | None = None
    """A counterexample, as a case file has it. Nothing has run it yet."""
    offset: int | None = None
    """Of the instruction that the obstacle is about."""
    is_limit: bool = False
    unreached: int = 0
    """The instructions that the calls of a quick proof leave out."""


def attempt(question: Question) -> list[Step]:
    """There is at least one. The stub is proved if none has an obstacle."""
    if not question.stub.has_spec and question.other is None:
        return [Step(None, "", "it has no specification")]
    limits = THOROUGH_LIMITS if question.is_thorough else QUICK_LIMITS
    steps, exceeded = run_confined(lambda: _Attempt(question).steps(), limits)
    if exceeded:
        steps.append(Step(None, "", f"its proof needs more than {exceeded}", is_limit=True))
    return steps or [Step(None, "", "no case of it is a call that can be judged alone")]


class _Attempt:
    def __init__(self, question: Question) -> None:
        self._question, self._stub, self._own = question, question.stub, question.program.pieces[0]
        self._reached: set[int] = set()
        self._tried: set[Recipe] = set()
        self._setbacks = 0
        self._unexamined: dict[int, str] | None = None

    def steps(self) -> Iterator[Step]:
        yield from self._prove_calls_for(self._question.program)
        if mutation := self._question.mutation:
            if not self._setbacks:
                yield from self._prove_calls_for(mutation.original)
            if not self._setbacks and self._own.address + mutation.offset not in self._reached:
                yield Step(None, "", "no call that was proved runs the changed instruction")
        elif not self._setbacks and (names := list(self._unreached().values())):
            if self._question.is_thorough:
                yield Step(None, "", f"no call that was proved reaches {ui.listed(names, _MOST_UNREACHED_SHOWN)}")
            else:
                yield Step(None, "", unreached=len(names))

    def _prove_calls_for(self, program: Program) -> Iterator[Step]:
        header = self._question.header
        survey = shapes.Survey(self._stub, program, header, is_thorough=self._question.is_thorough)
        yield from self._prove_all(survey.short_calls())
        while recipes := survey.calls_reaching({self._own.address + offset for offset in self._unreached()}):
            yield from self._prove_all(recipes)
        if not self._question.is_thorough:
            return
        if unreached := self._unreached():
            yield from self._prove_all(aim.find_recipes(self._coverage(), set(unreached), shapes.SEED, header))
        if self._goes_on():
            yield from self._prove_all(survey.calls_for_every_path())

    def _goes_on(self) -> bool:
        """After a setback another shape may yet be refuted, or show another fault."""
        return self._setbacks < (_MOST_SETBACKS_IF_THOROUGH if self._question.is_thorough else 1)

    def _unreached(self) -> dict[int, str]:
        """By offset: the instructions that no path has run, although nothing excuses that."""
        if not self._reached or not self._goes_on():
            return {}
        if self._unexamined is None:
            self._unexamined = dict(self._coverage().reach("").unexamined)
        return {at: name for at, name in self._unexamined.items() if self._own.address + at not in self._reached}

    def _coverage(self) -> Coverage:
        program = self._question.program
        code = StubCode("", self._own.address, self._own.contents, program.entry - self._own.address)
        callees = Surroundings({piece.address: piece.contents for piece in program.pieces[1:]})
        return Coverage(self._stub, code, callees, frozenset(pc - code.address for pc in self._reached), program.vlen)

    def _prove_all(self, recipes: Sequence[Recipe]) -> Iterator[Step]:
        for recipe in recipes:
            if not self._goes_on():
                return
            if recipe not in self._tried and (case := shapes.case_of(self._stub, recipe)):
                self._tried.add(recipe)
                forget_all()
                if mistakes.is_users(self._stub) and self._question.other is None:
                    vetting.require_agreement_with_model(self._stub, case)
                step = self._prove(SymbolicCall(self._stub, case, self._question.header), recipe)
                self._setbacks += bool(step.obstacle)
                yield step

    def _prove(self, call: SymbolicCall, recipe: Recipe) -> Step:
        program, other = self._question.program, self._question.other
        examples, step = shapes.examples_for(self._stub, recipe), Step(recipe.length, call.shape)
        paths = (
            goals.against_code(call, program, other, examples) if other else goals.against_spec(call, program, examples)
        )
        seen, doubts = 0, []
        try:
            for path in paths:
                self._reached.update(pc for pc, _ in path.end.trail[seen:] if pc)
                seen = len(path.end.trail)
                answer = decision.decide(path.goal, is_thorough=self._question.is_thorough and not self._setbacks)
                if isinstance(answer, Counterexample):
                    return self._refuted(step, call, path, answer)
                # A rare path leaves the search few inputs to choose, so another may still be refuted.
                if isinstance(answer, Undecided):
                    doubts.append(answer.reason)
                    if len(doubts) == _MOST_UNDECIDED_PATHS:
                        break
        except Unsupported as error:
            offset = None if error.pc is None else error.pc - self._own.address
            return replace(step, obstacle=str(error), offset=offset)
        if doubts:
            return replace(step, obstacle=doubts[0])
        return step if seen else replace(step, obstacle="its precondition allows no call")

    def _refuted(self, step: Step, call: SymbolicCall, path: goals.PathGoal, found: Counterexample) -> Step:
        case = replace(call.case_with(found.values), label=f"{call.shape}, with data that the prover found")
        if not oracle.is_legal(self._stub, case):
            return replace(step, obstacle=f"{found.claim.label} is wrong for arguments that no caller passes")
        offset = divergence.find_instruction(path, found)
        obstacle = f"the prover has a counterexample for {found.claim.label}"
        return replace(step, obstacle=obstacle, case=casejson.to_json(case), offset=offset)
