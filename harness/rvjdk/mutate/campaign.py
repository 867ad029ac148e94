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

from rvjdk.base import cache, resources, ui, userfiles
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.intrinsics import registry
from rvjdk.mutate import operators
from rvjdk.mutate.trials import DirectTrial, JavaTrial, Mutant
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context

_MUTANTS_TO_A_JVM = 20
Outcomes = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Equivalence:
    """Says why the survivors of these stubs whose change matches cannot be told from the original."""

    stubs: list[str]
    change: re.Pattern[str]
    reason: str


@dataclass(frozen=True)
class Campaign:
    context: Context
    suite: str
    profiles: Sequence[Profile]
    workers: int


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


def chosen(campaign: Campaign, stubs: Sequence[str], count: int) -> list[Mutant]:
    """The stubs take turns, and so do each one's variants. A larger count only adds mutants."""

    probe = campaign.context.probe

    def of_variant(stub: str, variant: str) -> Iterator[Mutant]:
        profiles = tuple(profile for profile in campaign.profiles if probe(profile).variants.get(stub) == variant)
        chooser, original = (
            random.Random(f"{campaign.context.seed} {stub} {profiles[0].spec}"),
            probe(profiles[0]).stubs[stub],
        )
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
    variants: dict[tuple[str, str], list[Mutant]] = {}
    for mutant in mutants:
        if mutant.key not in outcomes:
            variants.setdefault((mutant.stub, mutant.variant), []).append(mutant)

    def try_stub(stub: str) -> None:
        is_direct = campaign.suite == "stubs"
        trial = DirectTrial(campaign.context, stub) if is_direct else JavaTrial(campaign.context, campaign.suite, stub)
        step = _MUTANTS_TO_A_JVM if is_direct else 1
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
        ThreadPool(campaign.workers) as pool,
        ui.progress(f"Trying {ui.counted(len(mutants), 'mutant')}", len(mutants)) as update,
    ):
        list(pool.imap_unordered(try_stub, dict.fromkeys(stub for stub, _ in variants)))


def journal_of(campaign: Campaign) -> tuple[Path, Outcomes]:
    """Each JDK, suite, seed and set of CPUs has its own, so a second run of the same goes on where the first ended."""
    context = campaign.context
    asked = (campaign.suite, context.seed, [profile.spec for profile in campaign.profiles], context.jtreg.tests)
    sources = (resources.source_key(), [file.text for file in registry.user_files()])
    file = context.out / f"journal-{cache.key_of(context.target.key, asked, sources)}.jsonl"
    lines = file.read_text().split("\n")[:-1] if file.exists() else []
    cache.write_atomically(file, "".join(f"{line}\n" for line in lines))
    return file, dict(map(json.loads, lines))
