"""Asks the prover about a mutant that the stubs suite has not killed.

Only that suite tests the ABI and alignment, so a proof must not excuse a mutant that the suite has not tried.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.intrinsics import registry
from rvjdk.jvm import headers
from rvjdk.mutate.trials import DirectTrial, Mutant
from rvjdk.riscv.demands import Memory
from rvjdk.riscv.interpreter import Program
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.proof.attempt import Mutation, Question, Step, attempt
from rvjdk.suites.proof.programs import program_of
from rvjdk.suites.proof.verdicts import describe_extent
from rvjdk.suites.stubs import casejson

ORIGINAL, SPECIFICATION = "original", "specification"


@dataclass(frozen=True)
class Equal:
    """It meets the specification, or gives the very results of the original. `extent` names the lengths and VLENs."""

    against: str
    extent: str

    @property
    def reason(self) -> str:
        claim = "gives the original's results" if self.against == ORIGINAL else "meets the specification"
        return f"it {claim} {self.extent}"


@dataclass(frozen=True)
class Refuted:
    """Under QEMU, the original passes the case in `file` and the mutant fails it."""

    symptom: str
    file: Path


@dataclass(frozen=True)
class Open:
    reason: str


Finding = Equal | Refuted | Open


def examine(context: Context, trial: DirectTrial, mutant: Mutant) -> Finding:
    """`Equal` holds for the vector unit of each of its profiles."""
    units: dict[object, Profile] = {}
    for profile in mutant.profiles:
        units.setdefault(None if mutant.is_scalar else (profile.vlen, profile.halves_vl), profile)
    findings = [_examine_on(context, trial, mutant, profile) for profile in units.values()]
    proofs = [finding for finding in findings if isinstance(finding, Equal)]
    if len(proofs) < len(findings):
        setbacks = [finding for finding in findings if not isinstance(finding, Equal)]
        return next((finding for finding in setbacks if isinstance(finding, Refuted)), setbacks[0])
    against = ORIGINAL if all(proof.against == ORIGINAL for proof in proofs) else SPECIFICATION
    return Equal(against, "; ".join(dict.fromkeys(proof.extent for proof in proofs)))


def question_about(context: Context, mutant: Mutant, profile: Profile) -> Question:
    """Whether it meets the specification, as the plain check would ask of such a stub."""
    probe = context.probe(profile)
    original = program_of(probe, mutant.stub, profile)
    header = headers.size(context.target, probe.flags)
    return Question(registry.stubs()[mutant.stub], _mutated(original, mutant), header)


def _mutated(program: Program, mutant: Mutant) -> Program:
    own, *others = program.pieces
    return replace(program, pieces=(Memory(own.address, mutant.change.applied_to(own.contents)), *others))


def _examine_on(context: Context, trial: DirectTrial, mutant: Mutant, profile: Profile) -> Finding:
    """Equal code mostly gives the same terms, which needs no method. A specification may allow other results too."""
    original = program_of(context.probe(profile), mutant.stub, profile)
    mutation = Mutation(original, mutant.change.offset)
    question = replace(question_about(context, mutant, profile), is_thorough=True, mutation=mutation)
    questions = {ORIGINAL: replace(question, other=original)}
    if question.stub.has_spec:
        questions[SPECIFICATION] = question
    for against, one in questions.items():
        steps = attempt(one)
        if not (setbacks := [step for step in steps if step.obstacle]):
            return Equal(against, describe_extent(one.stub, steps, None if mutant.is_scalar else profile.vlen))
        if refuted := _confirmed(context, trial, mutant, profile, setbacks):
            return refuted
    return Open(setbacks[0].obstacle + (", but QEMU does not confirm it" if setbacks[0].case else ""))


def _confirmed(
    context: Context, trial: DirectTrial, mutant: Mutant, profile: Profile, steps: Sequence[Step]
) -> Refuted | None:
    """Agnostic elements are unknown to a proof, so the same CPU may also fill them with ones."""
    stub = registry.stubs()[mutant.stub]
    found = [casejson.from_json(stub, step.case, "a counterexample") for step in steps if step.case]
    cases = [replace(case, seed=context.seed) for case in found]
    filled = profile if mutant.is_scalar else profile.filled
    for cpu in dict.fromkeys([profile, filled]) if cases else ():
        there = replace(mutant, profiles=(cpu,))
        if kill := trial.killing_case(there, cases):
            case, symptom = kill
            if cpu != profile:
                symptom += ", on a CPU that fills agnostic elements with ones"
            return Refuted(symptom, trial.saved(there, case, f"the mutant {mutant.change} fails it"))
    return None
