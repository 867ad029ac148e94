"""Change one instruction of a stub at a time, in memory, and report which of these mutants a suite kills.

examples:
  rvjdk mutate --jdk patched --cpu vcrypto,fill=ones --stub core --count 1000 --seed 2
  rvjdk mutate --jdk patched --cpu vcrypto --stub updateBytesCRC32C --suite jtreg --count 10
  rvjdk mutate --jdk patched --stub poly1305_processBlocks --carries

Run it again with the same --out, and it goes on where it stopped.

exit status: 0 if every mutant was judged, 2 for bad usage or input, 3 if some were not,
4 if --carries leaves a mutant unexplained
"""

import argparse
import json
import os
from typing import Any

from rvjdk.base import cache, ui
from rvjdk.base.errors import BadInput, RvjdkError
from rvjdk.check import outfolder
from rvjdk.commands import options
from rvjdk.intrinsics import registry
from rvjdk.jvm import guestcode, probe
from rvjdk.mutate import campaign, summary
from rvjdk.mutate.campaign import Campaign, Equivalence
from rvjdk.mutate.trials import Mutant
from rvjdk.suites import userstubs
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import groups, sources

FORMAT = 1
_DEFAULT_CPU = "zvkn,fill=ones"
_DEFAULT_COUNT = 100
_UNEXPLAINED = 4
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
    add("--count", metavar="N", type=int, help=f"how many mutants, shared among the stubs (default: {_DEFAULT_COUNT})")
    add("--carries", action="store_true", help="force every carry, borrow and conditional select to 0 and to 1")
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
    if args.carries and (args.count is not None or args.suite != "stubs"):
        raise BadInput("--carries tries every carry with the stubs suite, so it takes no --count and no other --suite")
    count = _DEFAULT_COUNT if args.count is None else args.count
    if min(count, args.jobs) < 1 or not 0 <= args.seed < 1 << 63:
        raise BadInput("--count and -j must be above 0, and --seed from 0 to 2^63 - 1")
    if (spec := options.target_spec(args)).backend != "user":
        raise BadInput("mutants are tried in user mode only")
    options.load_intrinsics(args)
    stubs = options.crypto_stubs(args.stub or ["core"], "mutate")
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
        plan = Campaign(context, args.suite, profiles, args.jobs, args.carries)
        if not any(context.present(profile, tuple(stubs)) for profile in profiles):
            raise BadInput("there is no stub to mutate; `rvjdk check` says why each is absent")
        mutants = campaign.chosen(plan, stubs, None if args.carries else count)
        rotate()
        journal, outcomes = campaign.journal_of(plan)
        try:
            campaign.run(plan, mutants, outcomes, journal)
        finally:
            judged = [
                (mutant, _entry(mutant, outcomes[mutant.key], reasons)) for mutant in mutants if mutant.key in outcomes
            ]
            head = {"format": FORMAT, "jdk": context.target.jdk.version, "suite": args.suite, "seed": args.seed}
            entries = [entry for _, entry in judged]
            content = {**head, "carries": args.carries, "unjudged": len(mutants) - len(judged), "mutants": entries}
            cache.write_atomically(args.out / "mutants.json", json.dumps(content, indent=1) + "\n")
            for line in summary.lines(judged, len(mutants), of_carries=args.carries):
                ui.output.print(line)
    if len(judged) < len(mutants):
        return RvjdkError.exit_status
    return _UNEXPLAINED if args.carries and any(entry["outcome"] == "survived" for entry in entries) else 0


def _entry(mutant: Mutant, outcome: dict[str, Any], reasons: list[Equivalence]) -> dict[str, Any]:
    change = str(mutant.change)
    listed = next((r.reason for r in reasons if mutant.stub in r.stubs and r.change.fullmatch(change)), None)
    reason = outcome.get("reason", listed)
    return {
        "stub": registry.reported_name(mutant.stub),
        "routine": mutant.stub,
        "profiles": [profile.name for profile in mutant.profiles],
        "operator": mutant.change.operator,
        "change": change,
        "outcome": "killed" if outcome["by"] else "equivalent" if reason else "survived",
        "reason": outcome["by"] or reason,
        "proof": outcome.get("proof"),
        "case": outcome.get("case"),
        "seconds": outcome["seconds"],
    }
