"""A trial: a check with a fault, perhaps `--resume` with further faults, and then `--resume` in peace."""

import functools
import itertools
import math
import random
import shutil
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from injection import disks
from injection.attempts import Attempt, Ending
from injection.family import Family
from injection.faults import KINDS, Strike
from injection.sites import Site

_MOST_IN_A_TRIAL = 4
_family = functools.cache(Family)


@dataclass(frozen=True)
class Lane:
    """Trials of one check at one site, one after another, until `faults` have landed."""

    site: Site
    check: str
    kinds: list[str]
    faults: int
    seed: str
    deadline: float
    has_own_disks: bool
    is_in_turn: bool
    """One fault to a trial, in the order of `kinds`. Otherwise they are drawn by weight."""


@dataclass(frozen=True)
class Landed:
    """A fault that struck while the check ran. It was `felt` if the check did not end as a clean one does."""

    kind: str
    what: str
    status: int
    was_felt: bool


@dataclass
class Record:
    check: str
    is_right: bool
    landed: list[Landed] = field(default_factory=list)
    missed: int = 0
    complaints: list[str] = field(default_factory=list)


def run(lane: Lane) -> list[Record]:
    for disk in (lane.site.cache, lane.site.disk):
        disk.mkdir(parents=True)
        if lane.has_own_disks:
            disks.mount(disk)
    lane.site.prepare()
    usual = _clean_run(lane)
    if not lane.is_in_turn:
        # The first one filled the cache, so it took longer than a trial will.
        usual = _clean_run(lane)
    deck, records = _deck(lane), list[Record]()
    while (wanted := lane.faults - sum(len(r.landed) for r in records)) > 0 and time.monotonic() < lane.deadline:
        kinds = itertools.islice(deck, 1 if lane.is_in_turn else min(wanted, _MOST_IN_A_TRIAL))
        records.append(_trial(lane, usual, kinds, f"{lane.seed} {len(records)}"))
        _log(f"{lane.site.folder.name}, trial {len(records)}", records[-1])
    return records


def _deck(lane: Lane) -> Iterator[str]:
    chance, weights = random.Random(lane.seed), [KINDS[kind].weight for kind in lane.kinds]
    if lane.is_in_turn:
        # The wrong JDK's lane starts from the other end.
        yield from itertools.cycle(lane.kinds if lane.site.is_right else lane.kinds[::-1])
    # No other check could take these kinds.
    own = [kind for kind in lane.kinds if KINDS[kind].checks == (lane.check,)]
    while True:
        yield chance.choice(own) if own and chance.random() < 0.3 else chance.choices(lane.kinds, weights)[0]


def _start(lane: Lane, *extra: str, cold: bool = False) -> Attempt:
    site = lane.site
    if "--resume" not in extra:
        shutil.rmtree(site.out, ignore_errors=True)
    if cold:
        for area in (*site.cache.glob("v*/probes"), *site.cache.glob("v*/cases")):
            shutil.rmtree(area)
    return Attempt(_family(), site, [*site.arguments(lane.check), *extra])


def _clean_run(lane: Lane) -> Ending:
    attempt = _start(lane)
    attempt.wait_for("", math.inf)
    ending = attempt.ending()
    wanted = (0, {"pass"}) if lane.site.is_right else (1, {"fail"})
    if (ending.status, {verdict.verdict for verdict in ending.verdicts}) != wanted:
        raise RuntimeError(f"a clean run in {lane.site.folder.name} exits {ending.status}:\n{ending.output}")
    return ending


def _trial(lane: Lane, usual: Ending, kinds: Iterator[str], seed: str) -> Record:
    """It takes the faults of `kinds` in turn, until the check gets to its usual end in spite of one."""
    record, attempts = Record(lane.check, lane.site.is_right), list[Attempt]()

    def start(*extra: str, cold: bool = False) -> Attempt:
        attempts.append(_start(lane, *extra, *(["--resume"] if attempts else []), cold=cold))
        return attempts[-1]

    for number, kind in enumerate(kinds):
        what = KINDS[kind].fault(Strike(lane.check, usual, random.Random(f"{seed} {number}"), start))
        ending = attempts[-1].ending()
        record.complaints += [f"{kind} ({what}): {text}\n{ending.output}" for text in complaints(ending, usual)]
        if what is None:
            record.missed += 1
        else:
            record.landed.append(Landed(kind, what, ending.status, not _is_usual(ending, usual)))
        if _is_usual(ending, usual) or time.monotonic() > lane.deadline:
            break
    ending = start().ending()
    if not _is_usual(ending, usual) or any(complaints(ending, usual)):
        record.complaints.append(f"--resume does not end as a clean run does: {ending.status}\n{ending.output}")
    return record


def _log(title: str, record: Record) -> None:
    faults = "; ".join(f"{fault.kind} ({fault.what}) exit {fault.status}" for fault in record.landed)
    head = f"{title}, {'right' if record.is_right else 'wrong'} JDK: {faults or 'no fault landed'}"
    print("\n".join([head, *(f"BROKEN: {text}" for text in record.complaints)]), file=sys.stderr, flush=True)


def _is_usual(ending: Ending, usual: Ending) -> bool:
    return (ending.status, ending.verdicts) == (usual.status, usual.verdicts)


def complaints(ending: Ending, usual: Ending) -> Iterator[str]:
    """A fault may cost verdicts, or turn them into errors, and nothing else."""
    if unearned := {verdict for verdict in ending.verdicts - usual.verdicts if verdict.verdict != "error"}:
        yield f"verdicts that a clean run does not give: {unearned}"
    if ending.status in (0, 1) and ending.status != usual.status:
        yield f"exit status {ending.status}, where a clean run has {usual.status}"
    if ending.status == 0 and not usual.verdicts <= ending.verdicts:
        yield "exit status 0 without all the verdicts"
    if ending.status == 2:
        yield "exit status 2, though the arguments are right"
    if "Traceback (most recent call last):\n" in ending.output:
        yield "a traceback"
    if ending.leftovers:
        yield f"processes were left: {ending.leftovers}"
