"""Chooses the mutants, tries them, and keeps each outcome as it comes."""

import functools
import itertools
import json
import random
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import msgspec

from rvjdk.base import cache, resources, ui, userfiles
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit.case import Case
from rvjdk.mutate import carries, carry_solver, operators, proofs, survivors
from rvjdk.mutate.trials import DirectTrial, JavaTrial, Mutant, StubFails
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait

_QUICK_TO_A_JVM, _THOROUGH_TO_A_JVM, _CASES_TO_AIM_FROM = 100, 10, 400
Outcomes = dict[str, dict[str, Any]]


class Equivalence(msgspec.Struct):
    """Says why the survivors of these stubs whose change matches cannot be told from the original."""

    stubs: list[str]
    change: re.Pattern[str]
    reason: str


class _EquivalentsFile(msgspec.Struct):
    equivalent: list[Any] = []


@dataclass(frozen=True)
class Campaign:
    context: Context
    suite: str
    profiles: Sequence[Profile]
    workers: int
    of_carries: bool = False


def equivalences(path: Path) -> list[Equivalence]:
    file, found = userfiles.read_toml(path, _EquivalentsFile), []
    for count, raw in enumerate(file.content.equivalent, 1):
        with file.blamed(*["[[equivalent]]"] * count):
            entry = userfiles.table(raw, Equivalence)
            if not (entry.stubs and entry.change.pattern and entry.reason.strip()):
                raise BadInput("an entry needs stubs, a change and a reason")
            found.append(Equivalence(registry.select(entry.stubs), entry.change, " ".join(entry.reason.split())))
    return found


def chosen(campaign: Campaign, stubs: Sequence[str], count: int | None) -> list[Mutant]:
    """The stubs take turns, and so do each one's variants. A larger count only adds mutants; None gives them all."""

    probe = campaign.context.probe

    def of_variant(stub: str, variant: str) -> Iterator[Mutant]:
        profiles = tuple(profile for profile in campaign.profiles if probe(profile).variants.get(stub) == variant)
        chooser, original = (
            random.Random(f"{campaign.context.seed} {stub} {profiles[0].spec}"),
            probe(profiles[0]).stubs[stub],
        )
        if campaign.of_carries:
            changes = iter(carries.changes(original.code, original.entry))
        else:
            changes = operators.shuffled(original.code, chooser, original.entry)
        return (Mutant(stub, variant, original, change, profiles) for change in changes)

    def of_stub(stub: str) -> Iterator[Mutant]:
        variants = dict.fromkeys(probe(profile).variants.get(stub) for profile in campaign.profiles)
        return _in_turn([of_variant(stub, variant) for variant in variants if variant])

    return list(itertools.islice(_in_turn([of_stub(stub) for stub in stubs]), count))


def _in_turn(sources: list[Iterator[Mutant]]) -> Iterator[Mutant]:
    return (mutant for turn in itertools.zip_longest(*sources) for mutant in turn if mutant)


def run(campaign: Campaign, mutants: Sequence[Mutant], outcomes: Outcomes, journal: Path) -> None:
    """Add the outcome of each mutant that has none to `outcomes`, and to the journal."""
    with ui.progress(f"Trying {ui.counted(len(mutants), 'mutant')}", len(mutants)) as update:

        def record(mutant: Mutant, outcome: dict[str, Any]) -> None:
            outcomes[mutant.key] = outcome
            with journal.open("a") as stream:
                stream.write(json.dumps([mutant.key, outcome]) + "\n")
            update(sum(mutant.key in outcomes for mutant in mutants))

        Judging(campaign, [mutant for mutant in mutants if mutant.key not in outcomes], record).run()


class Judging:
    """Takes mutants through ever more costly steps, until one of them decides."""

    def __init__(
        self, campaign: Campaign, mutants: Sequence[Mutant], record: Callable[[Mutant, dict[str, Any]], None]
    ) -> None:
        self._campaign, self._record = campaign, record
        self._seconds = dict.fromkeys(mutants, 0.0)
        """The time spent so far on each mutant that is still open."""
        self._direct = functools.cache(lambda stub: DirectTrial(campaign.context, stub))
        self._java = functools.cache(lambda stub: JavaTrial(campaign.context, campaign.suite, stub))

    def run(self) -> None:
        if has_trait(self._campaign.suite, Trait.CALLS_DIRECTLY):
            self._require_passes()
            self._try(lambda group: self._direct(group[0].stub).quick_kills(group), _QUICK_TO_A_JVM)
            self._prove(tries_hard=False)
            self._try(lambda group: self._direct(group[0].stub).thorough_kills(group), _THOROUGH_TO_A_JVM)
        else:
            self._prove(tries_hard=False)
            self._try(lambda group: self._java(group[0].stub).kills(group), 1)
        if self._campaign.of_carries:
            self._prove(tries_hard=True)
            self._aim()
        self._ask_prover()

    def _require_passes(self) -> None:
        """Each variant must pass as it is, even if a few of its cases would kill all its mutants."""
        variants = dict.fromkeys((self._direct(mutant.stub), mutant.profiles[0]) for mutant in self._open())
        with ThreadPool(self._campaign.workers) as pool:
            pool.starmap(DirectTrial.require_pass, variants, chunksize=1)

    def _decide(self, mutant: Mutant, **outcome: str) -> None:
        self._record(mutant, {"by": "", **outcome, "seconds": round(self._seconds.pop(mutant), 2)})

    def _open(self) -> list[Mutant]:
        return sorted(self._seconds, key=lambda mutant: (mutant.stub, mutant.variant))

    def _try(self, kills: Callable[[list[Mutant]], Iterator[tuple[Mutant, str]]], together: int) -> None:
        def try_stub(mutants: list[Mutant]) -> None:
            variants = [list(own) for _, own in itertools.groupby(mutants, lambda mutant: mutant.variant)]
            groups = [own[at : at + together] for own in variants for at in range(0, len(own), together)]
            while groups:
                group, started = groups.pop(0), time.monotonic()
                try:
                    killers = list(kills(group))
                except HarnessError as error:
                    # A mutant can wreck the harness's own state. That is no kill, and must not cost the others.
                    if group[1:]:
                        groups += [group[: len(group) // 2], group[len(group) // 2 :]]
                    else:
                        ui.notice(f"not judged: {group[0].stub} {group[0].change}: {error}")
                        del self._seconds[group[0]]
                    continue
                for mutant in group:
                    self._seconds[mutant] += (time.monotonic() - started) / len(group)
                for mutant, killer in killers:
                    if killer:
                        self._decide(mutant, by=killer)

        by_stub = [list(own) for _, own in itertools.groupby(self._open(), lambda mutant: mutant.stub)]
        with ThreadPool(self._campaign.workers) as pool:
            list(pool.imap_unordered(try_stub, by_stub))

    def _prove(self, *, tries_hard: bool) -> None:
        for mutant in self._open():
            started = time.monotonic()
            proof = proofs.proof_of(mutant, tries_hard=tries_hard)
            self._seconds[mutant] += time.monotonic() - started
            if proof:
                self._decide(mutant, proof=proof.method, reason=proof.reason)

    def _aim(self) -> None:
        """A case that was found for one mutant often kills the next too."""
        found: dict[str, list[Case]] = {}
        for mutant in self._open():
            started, trial = time.monotonic(), self._direct(mutant.stub)
            earlier = found.setdefault(mutant.stub, [])
            kill = trial.killing_case(mutant, earlier) if earlier else None
            if kill is None:
                new = carry_solver.candidates(
                    registry.stubs()[mutant.stub], mutant, trial.short_cases(_CASES_TO_AIM_FROM)
                )
                if kill := trial.killing_case(mutant, new) if new else None:
                    earlier.append(kill[0])
            self._seconds[mutant] += time.monotonic() - started
            if kill:
                self._decide(mutant, by=kill[1], case=str(trial.saved(mutant, kill[0], "a carry mutant fails it")))

    def _ask_prover(self) -> None:
        for mutant in self._open():
            started = time.monotonic()
            try:
                outcome = self._outcome_of_survivor(mutant)
            except (HarnessError, StubFails) as error:
                # The suite's own verdict stands.
                outcome = {"remark": f"the prover could not be asked: {error}"}
            self._seconds[mutant] += time.monotonic() - started
            self._decide(mutant, **outcome)

    def _outcome_of_survivor(self, mutant: Mutant) -> dict[str, str]:
        trial = self._direct(mutant.stub)
        if not has_trait(self._campaign.suite, Trait.CALLS_DIRECTLY):
            trial.require_pass(mutant.profiles[0])
            if killer := dict(trial.kills([mutant]))[mutant]:
                return {"fault": f"direct calls kill it: {killer}"}
        finding = survivors.examine(self._campaign.context, trial, mutant)
        if isinstance(finding, survivors.Equal):
            return {"against": finding.against, "reason": finding.reason}
        if isinstance(finding, survivors.Open):
            return {"remark": f"the prover leaves it open: {finding.reason}"}
        if self._campaign.of_carries:
            return {"by": finding.symptom, "case": str(finding.file)}
        return {"fault": f"it fails an input from the prover: {finding.symptom}", "case": str(finding.file)}


def journal_of(campaign: Campaign) -> tuple[Path, Outcomes]:
    """Each JDK, suite, seed and set of CPUs has its own, so a second run of the same goes on where the first ended."""
    context = campaign.context
    asked = (campaign.suite, context.seed, [profile.spec for profile in campaign.profiles], context.jtreg.tests)
    kept = [file.read_text() for stub in registry.stubs().values() for file in stub.case_files]
    sources = (resources.source_key(), registry.user_files_key(), kept)
    file = context.out / f"journal-{cache.key_of(context.target.key, asked, campaign.of_carries, sources)}.jsonl"
    lines = file.read_text().split("\n")[:-1] if file.exists() else []
    cache.write_atomically(file, "".join(f"{line}\n" for line in lines))
    return file, dict(map(json.loads, lines))
