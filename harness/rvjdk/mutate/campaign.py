"""Chooses the mutants, tries them, and keeps each outcome as it comes."""

import itertools
import json
import random
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from rvjdk.base import cache, ui, userfiles
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.check.plan import Plan
from rvjdk.intrinsics import registry
from rvjdk.jvm import probe
from rvjdk.mutate import operators
from rvjdk.mutate.trials import DirectTrial, JavaTrial, Mutant

_MUTANTS_TO_A_JVM = 20
Outcomes = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Equivalence:
    """Says why the survivors of these stubs whose change matches cannot be told from the original."""

    stubs: list[str]
    change: re.Pattern[str]
    reason: str


def equivalences(path: Path) -> list[Equivalence]:
    file, found = userfiles.read_toml(path, ["equivalent"]), []
    with file.blamed():
        entries: list[object] = userfiles.field(file.content, "equivalent", [])
    for count, raw in enumerate(entries, 1):
        with file.blamed(*["[[equivalent]]"] * count):
            entry = userfiles.table(raw, ("stubs", "change", "reason"))
            stubs, change, reason = (
                userfiles.strings(entry, "stubs"),
                *(userfiles.field(entry, k, "") for k in ("change", "reason")),
            )
            if not (stubs and change and reason.strip()):
                raise BadInput("an entry needs stubs, a change and a reason")
            try:
                found.append(Equivalence(registry.select(stubs), re.compile(change), " ".join(reason.split())))
            except re.error as error:
                raise BadInput(f"'change' is not a regular expression: {error}") from error
    return found


def chosen(plan: Plan, stubs: Sequence[str], count: int) -> list[Mutant]:
    """The stubs take turns, and so do each one's variants. A larger count only adds mutants."""

    def of_variant(stub: str, code: str) -> Iterator[Mutant]:
        profiles = tuple(profile for profile in plan.profiles if plan.probe(profile).variants.get(stub) == code)
        chooser = random.Random(f"{plan.options.seed} {stub} {profiles[0].spec}")
        return (Mutant(stub, code, change, profiles) for change in operators.shuffled(probe.code_of(code), chooser))

    def of_stub(stub: str) -> Iterator[Mutant]:
        codes = dict.fromkeys(plan.probe(profile).variants.get(stub) for profile in plan.profiles)
        return _in_turn([of_variant(stub, code) for code in codes if code])

    return list(itertools.islice(_in_turn([of_stub(stub) for stub in stubs]), count))


def _in_turn(sources: list[Iterator[Mutant]]) -> Iterator[Mutant]:
    return (mutant for turn in itertools.zip_longest(*sources) for mutant in turn if mutant)


def run(plan: Plan, mutants: Sequence[Mutant], outcomes: Outcomes, journal: Path) -> None:
    """Add the outcome of each mutant that has none to `outcomes`, and to the journal."""
    is_direct = plan.options.suites == ("stubs",)
    variants: dict[tuple[str, str], list[Mutant]] = {}
    for mutant in mutants:
        if mutant.key not in outcomes:
            variants.setdefault((mutant.stub, mutant.code), []).append(mutant)

    def try_stub(stub: str) -> None:
        trial, step = (DirectTrial(plan, stub), _MUTANTS_TO_A_JVM) if is_direct else (JavaTrial(plan, stub), 1)
        groups = [
            own[at : at + step] for key, own in variants.items() if key[0] == stub for at in range(0, len(own), step)
        ]
        while groups:
            group, started = groups.pop(0), time.monotonic()
            try:
                for mutant, killer in trial.kills(group):
                    outcomes[mutant.key] = {"by": killer, "seconds": round(time.monotonic() - started, 2)}
                    with journal.open("a") as stream:
                        stream.write(json.dumps([mutant.key, outcomes[mutant.key]]) + "\n")
                    started = time.monotonic()
                    update(sum(mutant.key in outcomes for mutant in mutants))
            except HarnessError as error:
                # A mutant can wreck the harness's own state. That is no kill, and must not cost the others.
                if group[1:]:
                    groups += [[mutant] for mutant in group if mutant.key not in outcomes]
                else:
                    ui.notice(f"not judged: {stub} {group[0].change}: {error}")

    with (
        ThreadPool(plan.options.workers) as pool,
        ui.progress(f"Trying {ui.counted(len(mutants), 'mutant')}", len(mutants)) as update,
    ):
        list(pool.imap_unordered(try_stub, dict.fromkeys(stub for stub, _ in variants)))


def journal_of(plan: Plan) -> tuple[Path, Outcomes]:
    """Each JDK, suite, seed and set of CPUs has its own, so a second run of the same goes on where the first ended."""
    asked = (plan.options.suites, plan.options.seed, [profile.spec for profile in plan.profiles], plan.tests)
    sources = cache.key_of_files(
        file for file in Path(__file__).parent.parent.rglob("*") if file.suffix in (".py", ".c", ".toml")
    )
    file = plan.options.out / f"journal-{cache.key_of(plan.target.key, asked, sources)}.jsonl"
    lines = file.read_text().split("\n")[:-1] if file.exists() else []
    cache.write_atomically(file, "".join(f"{line}\n" for line in lines))
    return file, dict(map(json.loads, lines))
