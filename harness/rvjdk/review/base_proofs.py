"""Proves a changed stub equal to the base's code, where no proof against a specification has decided it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from rvjdk.base import ui
from rvjdk.intrinsics import Stub, registry
from rvjdk.jvm import headers
from rvjdk.report.model import Report
from rvjdk.request import Request
from rvjdk.results import Result
from rvjdk.review import checks, figure_cache
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.stubs import casejson


class BaseProof(NamedTuple):
    """It holds if it has an `extent`, which is as a result's `proved`. Otherwise `obstacle` says why not."""

    stub: str
    profile: Profile
    extent: str = ""
    obstacle: str = ""
    is_refuted: bool = False


@dataclass
class BaseProofs:
    made: list[BaseProof] = field(default_factory=list)
    heads: list[Report] = field(default_factory=list)
    """Of the cases on which the two sides differ."""
    bases: list[Report] = field(default_factory=list)


def prove_equal(
    request: Request,
    sides: tuple[Context, Context],
    places: Mapping[str, Sequence[Profile]],
    results: Sequence[Result],
    folder: Path,
) -> BaseProofs:
    """`results` are the new JDK's."""
    found = BaseProofs()
    for name, profile in undecided_places(places, results):
        base, head = (side.with_library([name]) for side in sides)
        is_refuted = any(proof.is_refuted for proof in found.made if proof.stub == name)
        if not is_refuted and all(name in side.early_probe(profile).stubs for side in (base, head)):
            with ui.progress(f"Proving {name} equal to the base's code on {profile.name}"):
                found.made.append(_prove(found, request, (base, head), profile, registry.stubs()[name], folder))
    return found


def undecided_places(
    places: Mapping[str, Sequence[Profile]], results: Sequence[Result]
) -> Iterator[tuple[str, Profile]]:
    """The suite takes no routine of the library, since none has a specification."""
    undecided = {(result.routine, result.profile) for result in results if result.is_undecided}
    for name, profiles in places.items():
        yield from ((name, cpu) for cpu in profiles if registry.is_library(name) or (name, cpu.name) in undecided)


def _prove(
    found: BaseProofs, request: Request, sides: tuple[Context, Context], profile: Profile, stub: Stub, folder: Path
) -> BaseProof:
    # The prover and z3 are slow to load.
    from rvjdk.suites.proof import verdicts
    from rvjdk.suites.proof.attempt import Question, Step, attempt
    from rvjdk.suites.proof.programs import program_of

    base, head = sides
    old, new = base.early_probe(profile), head.early_probe(profile)
    program, other = program_of(new, stub.name, profile), program_of(old, stub.name, profile)
    question = Question(stub, program, headers.size(head.target, new.flags), is_thorough=True, other=other)
    asked = "equal to", base.target.jdk.identity, stub.name, registry.key_of(stub.name)
    steps = figure_cache.measure_once(head, profile, asked, list[Step], lambda: attempt(question))
    for step in (step for step in steps if step.case):
        case = replace(casejson.from_json(stub, step.case, "a counterexample"), seed=request.seed)
        suffix = f"proof-{len(found.heads) + 1}"
        found.heads.append(checks.replay(request, head, profile, stub.name, case, folder / f"head-{suffix}"))
        if any(result.is_fault for result in found.heads[-1].results):
            found.bases.append(checks.replay(request, base, profile, stub.name, case, folder / f"base-{suffix}"))
            return BaseProof(stub.name, profile, is_refuted=True)
        obstacle = f"the two differ for {step.shape}, where the new code is right too"
        return BaseProof(stub.name, profile, obstacle=obstacle)
    has_vectors = any(verdicts.uses_vectors(probe, stub.name) for probe in (old, new))
    result = verdicts.verdict_without_fault(stub, steps, new.stubs[stub.name], profile.vlen if has_vectors else None)
    return BaseProof(stub.name, profile, result.proved, "" if result.proved else result.detail)
