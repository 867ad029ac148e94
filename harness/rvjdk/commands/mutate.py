"""Change one instruction of a stub at a time, in memory, and report which of these mutants a suite kills.

examples:
  rvjdk mutate --jdk patched --cpu vcrypto,fill=ones --stub core --count 1000 --seed 2
  rvjdk mutate --jdk patched --cpu vcrypto --stub updateBytesCRC32C --suite jtreg --count 10
  rvjdk mutate --jdk patched --stub poly1305_processBlocks --carries

Run it again with the same --out, and it goes on where it stopped.

exit status: 0 if every mutant was judged, 2 for bad usage or input or a stub that fails without a mutant,
3 if some were not judged, 4 if --carries leaves a mutant unexplained
"""

import argparse
import os

from rvjdk.base import ui
from rvjdk.base.errors import BadInput, RvjdkError
from rvjdk.check import outfolder
from rvjdk.commands import options
from rvjdk.jvm import guestcode, lines, probe
from rvjdk.mutate import campaign, report, summary
from rvjdk.mutate.campaign import Campaign
from rvjdk.mutate.trials import StubFails
from rvjdk.suites import userstubs
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import groups, sources
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait, suite_with, suites_with

_DEFAULT_SUITE = suite_with(Trait.CALLS_DIRECTLY)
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
        choices=[name for name in suites_with(Trait.JUDGES_RESULTS) if not has_trait(name, Trait.NEEDS_KERNEL)],
        default=_DEFAULT_SUITE,
        help=f"the suite to try (default: {_DEFAULT_SUITE})",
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
    if args.carries and (args.count is not None or args.suite != _DEFAULT_SUITE):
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
        if has_trait(args.suite, Trait.RUNS_UPSTREAM_TESTS):
            # The first test for each stub is the one that upstream's reviewers ask for.
            firsts = [next((test for test in groups.described() if stub in test.stubs), None) for stub in stubs]
            tests, root = tuple(dict.fromkeys(filter(None, firsts))), sources.matching_root(context.target.jdk)
            package = sources.package_at(root)
            context = context.with_tests(groups.ChosenTests(tests, root, is_narrowed=True, package=package))
        plan = Campaign(context, args.suite, profiles, args.jobs, args.carries)
        if not any(context.present(profile, tuple(stubs)) for profile in profiles):
            raise BadInput("there is no stub to mutate; `rvjdk check` says why each is absent")
        mutants = campaign.chosen(plan, stubs, None if args.carries else count)
        rotate()
        journal, outcomes = campaign.journal_of(plan)
        is_refused = False
        try:
            campaign.run(plan, mutants, outcomes, journal)
        except StubFails:
            is_refused = True
            raise
        finally:
            done = [mutant for mutant in mutants if mutant.key in outcomes and not is_refused]
            entries = [report.make_entry(mutant, outcomes[mutant.key], reasons) for mutant in done]
            report.write(args.out / "mutants.json", plan, entries, len(mutants) - len(done))
            if not is_refused:
                _finish(args, plan, list(zip(done, entries, strict=True)), len(mutants))
    if len(done) < len(mutants):
        return RvjdkError.exit_status
    return _UNEXPLAINED if args.carries and any(entry.outcome == "survived" for entry in entries) else 0


def _finish(args: argparse.Namespace, plan: Campaign, judged: summary.Judged, planned: int) -> None:
    """mutants.json is written already, so a second Ctrl-C loses only the lines."""
    target = plan.context.target
    sources = report.find_sources(target, [mutant for mutant, _ in judged])
    entries = [report.add_lines(mutant, entry, sources) for mutant, entry in judged]
    report.write(args.out / "mutants.json", plan, entries, planned - len(judged))
    for line in summary.lines(judged, sources, planned, of_carries=args.carries):
        ui.output.print(line)
    if any(entry.outcome == "survived" for entry in entries) and (why := lines.why_none(target.jdk)):
        ui.output.print(why)
