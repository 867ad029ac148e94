"""The figures in docs/figures.md: no mutant that `stubs` kills by a wrong result at a proved length may be proved.

Usage: [SEED=N] .venv/bin/python benchmarks/proof_soundness.py [proofs] [methods]

The mutants are those of `mutation_rates.py campaign`. After that script, the same SEED reuses its verdicts.
"""

import functools
import resource
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mutation_rates import CAMPAIGN, COUNT, CPUS, SEED, mutate
from stopwatch import OUT, chosen, print_table

from rvjdk.base.confined import Limits, run_confined
from rvjdk.intrinsics import registry
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.mutate import campaign, survivors
from rvjdk.mutate.trials import Mutant
from rvjdk.prover import decision, sampling
from rvjdk.results import Kind
from rvjdk.riscv.profiles import Catalog, Profile
from rvjdk.suites.context import Context
from rvjdk.suites.proof import goals
from rvjdk.suites.proof.attempt import Question, Step, attempt
from rvjdk.suites.proof.symbols import SymbolicCall
from rvjdk.suites.stubs import batch, casejson, execution

ANSWERS = ("counterexample", "undecided", "proved", "proved, yet wrong at a proved length")
METHOD_LIMITS, MOST_FOR_METHODS = Limits(3, 1900), 200
KEPT, DROPPED, OUT_OF_TIME = "not proved", "proved", "met the limit"


class Asked(NamedTuple):
    """The prover's last answer about a mutant."""

    mutant: Mutant
    question: Question
    steps: Sequence[Step]
    answer: str


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def killed_mutants(context: Context) -> Iterator[Mutant]:
    """Those that give a wrong result, whatever else they do."""
    entries, _ = mutate(CAMPAIGN, CPUS, "--stub", "crypto", "--count", COUNT)
    plan = campaign.Campaign(context, "stubs", Catalog().select(CPUS, []), 1)
    for mutant, entry in zip(campaign.chosen(plan, registry.select(["crypto"]), COUNT), entries, strict=True):
        if (mutant.stub, str(mutant.change)) != (entry["routine"], entry["change"]):
            sys.exit(f"mutants.json has {entry['change']} in place of {mutant.change}")
        if entry["outcome"] == "killed" and entry["reason"].startswith(Kind.WRONG_RESULT):
            yield mutant


def wrong_lengths(context: Context, mutant: Mutant, profile: Profile) -> set[int]:
    whole = replace(batch.standard(mutant.stub, context.seed), change=(mutant.change.offset, mutant.change.code))
    with tempfile.TemporaryDirectory(dir=context.logs) as folder:
        run = execution.execute(context, profile, [whole], Path(folder))[mutant.stub]
    groups = [group for group in run.faults.values() if group.fault.kind == Kind.WRONG_RESULT]
    cases = [whole.case(number)[1] for group in groups for number in group.numbers]
    # A case that is split into updates has calls of other lengths than its own.
    return {case.length for case in cases if len(case.calls) == 1}


def ask(context: Context, mutant: Mutant) -> Asked:
    """A wrong result may show on only one of its CPUs, so a proof on the first does not end the search."""
    for profile in mutant.profiles:
        question = survivors.question_about(context, mutant, profile)
        steps = attempt(question)
        if any(step.obstacle for step in steps):
            return Asked(mutant, question, steps, ANSWERS[0 if any(step.case for step in steps) else 1])
        if wrong_lengths(context, mutant, profile) & {step.length for step in steps}:
            return Asked(mutant, question, steps, ANSWERS[3])
    return Asked(mutant, question, steps, ANSWERS[2])


@functools.cache
def answers() -> list[Asked]:
    context = Context.start(TargetSpec(jdk="patched"), (OUT / "soundness").resolve(), seed=int(SEED), timeout=1800)
    killed = list(killed_mutants(context))
    started = cpu_seconds()
    asked = [ask(context, mutant) for mutant in killed]
    print(f"seed {SEED}: {len(asked)} mutants with a wrong result, in {cpu_seconds() - started:.0f} CPU-s")
    return asked


def proofs() -> bool:
    """The plain check's proof of each killed mutant, against its specification."""
    counts = Counter(one.answer for one in answers())
    print_table(["mutants", *ANSWERS], [[counts.total(), *(counts[answer] for answer in ANSWERS)]])
    for one in answers():
        if one.answer in ANSWERS[2:]:
            lengths = sorted({step.length for step in one.steps if step.length is not None})
            print(f"{one.answer}: {one.mutant.stub} {one.mutant.change}, at {lengths}")
    return not any(one.answer == ANSWERS[3] for one in answers())


def methods_on_false_claim(asked: Asked) -> Iterator[str]:
    """The last claim that the counterexample breaks goes to the methods by itself."""
    stub, program = asked.question.stub, asked.question.program
    case = casejson.from_json(stub, next(step.case for step in asked.steps if step.case), "a counterexample")
    call = SymbolicCall(stub, case, asked.question.header)
    for path in goals.against_spec(call, program):
        goal = replace(path.goal, claims=path.goal.claims[::-1])
        if found := sampling.first_failure(goal, sampling.samples_of(goal, 2)):
            yield OUT_OF_TIME
            blind = replace(goal, claims=(found.claim,), examples=())
            yield KEPT if decision.apply_methods(blind).claims else DROPPED
            return


def methods() -> bool:
    """Trial on numbers refutes nearly all mutants before a method sees them, so here the methods get no such help."""
    refuted = [one for one in answers() if one.answer == ANSWERS[0]]
    counts, started = Counter[str](), cpu_seconds()
    for one in refuted[:MOST_FOR_METHODS]:
        said = run_confined(functools.partial(methods_on_false_claim, one), METHOD_LIMITS).items
        counts.update(said[-1:])
        if DROPPED in said:
            print(f"a false claim is proved: {one.mutant.stub} {one.mutant.change}")
    outcomes = (KEPT, OUT_OF_TIME, DROPPED)
    row = [counts.total(), *(counts[outcome] for outcome in outcomes), f"{cpu_seconds() - started:.0f}"]
    print_table(["false claims", *outcomes, "CPU-seconds"], [row])
    return not counts[DROPPED]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (proofs, methods)}
    unsound = [name for name in chosen(parts) if not parts[name]()]
    sys.exit("something wrong is proved" if unsound else 0)
