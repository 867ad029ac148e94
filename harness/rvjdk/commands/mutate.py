"""Change one instruction of a stub at a time, in memory, and report which of these mutants a suite kills.

examples:
  rvjdk mutate --jdk patched --cpu vcrypto,fill=ones --stub core --count 1000 --seed 2
  rvjdk mutate --jdk patched --cpu vcrypto --stub updateBytesCRC32C --suite jtreg --count 10

Run it again with the same --out, and it goes on where it stopped.

exit status: 0 if every mutant was judged, 2 for bad usage or input, 3 if some were not
"""

import argparse
import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

from rvjdk.base import cache, ui
from rvjdk.base.errors import BadInput, RvjdkError
from rvjdk.check import outfolder
from rvjdk.commands import options
from rvjdk.intrinsics import registry
from rvjdk.jvm import guestcode, probe
from rvjdk.mutate import campaign
from rvjdk.mutate.campaign import Campaign, Equivalence
from rvjdk.mutate.trials import Mutant
from rvjdk.riscv import disassembly
from rvjdk.suites import userstubs
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import groups, sources

FORMAT = 1
_DEFAULT_CPU = "zvkn,fill=ones"
_CONTEXT = 2
# A mutant that spins in a Java test is only ended by this limit.
_TIMEOUT = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    options.add_profile_choice(parser)
    options.add_intrinsics(parser)
    add = parser.add_argument
    add("--stub", metavar="NAME", action="append", default=[], help="mutate this stub (default: `core`)")
    add(
        "--suite",
        type=options.word,
        choices=["stubs", "api", "jtreg"],
        default="stubs",
        help="the suite to try (default: stubs)",
    )
    add("--count", metavar="N", type=int, default=100, help="how many mutants, shared among the stubs (default: 100)")
    add("--seed", metavar="N", type=int, default=1, help="the seed of mutants and cases (default: 1)")
    add("--equivalents", metavar="FILE", type=options.path, help="reasons why certain survivors are equivalent")
    add("--out", metavar="DIR", type=options.path, default=outfolder.DEFAULT, help="the folder for mutants.json")
    add(
        "-j",
        "--jobs",
        metavar="N",
        type=int,
        default=len(os.sched_getaffinity(0)),
        help="how many stubs are tried at once",
    )


def run(args: argparse.Namespace) -> int:
    options.refuse_rest(args)
    if min(args.count, args.jobs) < 1 or not 0 <= args.seed < 1 << 63:
        raise BadInput("--count and -j must be above 0, and --seed from 0 to 2^63 - 1")
    if (spec := options.target_spec(args)).backend != "user":
        raise BadInput("mutants are tried in user mode only")
    options.load_intrinsics(args)
    stubs = registry.select(args.stub or ["core"])
    reasons = campaign.equivalences(args.equivalents) if args.equivalents else []
    profiles = options.catalog(args).select(args.cpu or ([] if args.matrix else [_DEFAULT_CPU]), args.matrix)
    userstubs.vet(stubs, args.seed)
    with outfolder.claimed(args.out.resolve() / "mutate") as rotate:
        context = Context.start(spec, args.out.resolve() / "mutate", seed=args.seed, timeout=_TIMEOUT)
        context.probes.update({cpu: probe.working_probe(context.target, cpu, context.logs) for cpu in profiles})
        guestcode.classes()
        if args.suite == "jtreg":
            # The first test for each stub is the one that upstream's reviewers ask for.
            firsts = [next((test for test in groups.described() if stub in test.stubs), None) for stub in stubs]
            tests, root = tuple(dict.fromkeys(filter(None, firsts))), sources.matching_root(context.target.jdk)
            context = context.with_tests(groups.ChosenTests(tests, root, is_narrowed=True))
        plan = Campaign(context, args.suite, profiles, args.jobs)
        if not (mutants := campaign.chosen(plan, stubs, args.count)):
            raise BadInput("there is no stub to mutate; `rvjdk check` says why each is absent")
        rotate()
        journal, outcomes = campaign.journal_of(plan)
        try:
            campaign.run(plan, mutants, outcomes, journal)
        finally:
            judged = [
                (mutant, _entry(mutant, outcomes[mutant.key], reasons)) for mutant in mutants if mutant.key in outcomes
            ]
            head = {"format": FORMAT, "jdk": context.target.jdk.version, "suite": args.suite, "seed": args.seed}
            content = {**head, "unjudged": len(mutants) - len(judged), "mutants": [entry for _, entry in judged]}
            cache.write_atomically(args.out / "mutants.json", json.dumps(content, indent=1) + "\n")
            for line in _summary(judged, len(mutants)):
                ui.output.print(line)
    return 0 if len(judged) == len(mutants) else RvjdkError.exit_status


def _entry(mutant: Mutant, outcome: dict[str, Any], reasons: list[Equivalence]) -> dict[str, Any]:
    change = str(mutant.change)
    reason = next((r.reason for r in reasons if mutant.stub in r.stubs and r.change.fullmatch(change)), None)
    return {
        "stub": registry.reported_name(mutant.stub),
        "routine": mutant.stub,
        "profiles": [profile.name for profile in mutant.profiles],
        "operator": mutant.change.operator,
        "change": change,
        "outcome": "killed" if outcome["by"] else "equivalent" if reason else "survived",
        "reason": outcome["by"] or reason,
        "seconds": outcome["seconds"],
    }


def _summary(judged: list[tuple[Mutant, dict[str, Any]]], planned: int) -> Iterator[str]:
    for mutant, entry in sorted(judged, key=lambda pair: (pair[0].stub, pair[0].variant, pair[0].change.offset)):
        if entry["outcome"] == "survived":
            yield f"\nSURVIVED  {mutant.stub} on {mutant.profiles[0].name}: {mutant.change.operator}"
            lines = disassembly.reachable(mutant.original.code, mutant.original.entry)
            at = next(n for n, line in enumerate(lines) if line.startswith(f"{mutant.change.offset:+#x} "))
            for number in range(max(at - _CONTEXT, 0), min(at + _CONTEXT + 1, len(lines))):
                yield f"  > {mutant.change}" if number == at else f"    {lines[number]}"
    yield f"\n{'':36}{'killed':>8}{'survived':>10}{'equivalent':>12}"
    for stub in (*dict.fromkeys(mutant.stub for mutant, _ in judged), "all"):
        counts = Counter(entry["outcome"] for mutant, entry in judged if stub in (mutant.stub, "all"))
        yield f"{stub:36}{counts['killed']:8}{counts['survived']:10}{counts['equivalent']:12}"
    if fair := len(judged) - counts["equivalent"]:
        killed = counts["killed"]
        yield f"killed: {killed / len(judged):.1%} of all, {killed / fair:.1%} of those not equivalent"
    if len(judged) < planned:
        yield f"incomplete: {len(judged)} of {planned} mutants were judged; the same command goes on"
