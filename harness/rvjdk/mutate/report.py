"""mutants.json. docs/commands.md describes it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from rvjdk.base import cache
from rvjdk.intrinsics import registry
from rvjdk.jvm import lines
from rvjdk.jvm.lines import Chain
from rvjdk.jvm.target import Target
from rvjdk.mutate.campaign import Campaign, Equivalence
from rvjdk.mutate.trials import Mutant

FORMAT = 2
Outcome = Literal["killed", "equivalent", "equal-at-lengths", "survived"]
Sources = Mapping[str, Mapping[int, Chain]]
"""By variant and offset."""


@dataclass(frozen=True)
class Entry:
    stub: str
    routine: str
    profiles: list[str]
    operator: str
    change: str
    outcome: Outcome
    reason: str | None
    proof: str | None
    case: str | None
    seconds: float
    lines: Sequence[str] = ()


@dataclass(frozen=True)
class _Report:
    format: int
    jdk: str
    suite: str
    seed: int
    carries: bool
    unjudged: int
    mutants: Sequence[Entry]


def make_entry(mutant: Mutant, found: dict[str, Any], equivalences: Sequence[Equivalence]) -> Entry:
    """`found` is the mutant's line in the journal."""
    change = str(mutant.change)
    listed = (entry.reason for entry in equivalences if mutant.stub in entry.stubs and entry.change.fullmatch(change))
    outcome: Outcome
    if found["by"]:
        outcome, reason = "killed", found["by"]
    elif "fault" in found:
        outcome, reason = "survived", found["fault"]
    elif "against" in found:
        outcome, reason = "equal-at-lengths", found["reason"]
    elif reason := found.get("reason") or next(listed, None):
        outcome = "equivalent"
    else:
        outcome, reason = "survived", found.get("remark")
    return Entry(
        stub=registry.reported_name(mutant.stub),
        routine=mutant.stub,
        profiles=[profile.name for profile in mutant.profiles],
        operator=mutant.change.operator,
        change=change,
        outcome=outcome,
        reason=reason,
        proof=found.get("proof") or found.get("against"),
        case=found.get("case"),
        seconds=found["seconds"],
    )


def find_sources(target: Target, mutants: Sequence[Mutant]) -> Sources:
    examples = {mutant.variant: mutant for mutant in mutants}
    return {
        variant: lines.lines_of(target, mutant.profiles[0], mutant.stub, mutant.original)
        for variant, mutant in examples.items()
    }


def add_lines(mutant: Mutant, entry: Entry, sources: Sources) -> Entry:
    return replace(entry, lines=list(map(str, sources.get(mutant.variant, {}).get(mutant.change.offset, ()))))


def write(file: Path, campaign: Campaign, entries: Sequence[Entry], unjudged: int) -> None:
    context = campaign.context
    version = context.target.jdk.version
    report = _Report(FORMAT, version, campaign.suite, context.seed, campaign.of_carries, unjudged, entries)
    # msgspec's own encoder refuses a path that is not UTF-8.
    cache.write_atomically(file, json.dumps(msgspec.to_builtins(report), indent=1) + "\n")
