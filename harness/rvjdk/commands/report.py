"""Summarise a check in Markdown, compare two checks, or merge the shards of one.

examples:
  rvjdk report rvjdk-out > summary.md
  rvjdk report --finding 2
  rvjdk report --compare rvjdk-out/previous rvjdk-out
  rvjdk report --merge shard-1 shard-2 shard-3 --out merged

exit status: 2 for bad input. --merge exits as one check of all the shards would. --compare gives 1 if
something broke, and otherwise 3 if something may have broken unseen.
"""

import argparse
import sys
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import BadInput
from rvjdk.check import outfolder
from rvjdk.commands import options
from rvjdk.report import comparison, descriptions, diff, files, gate, markdown, merge, model, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "reports", metavar="REPORT", nargs="*", type=options.path, help="a check's --out, or its report.json"
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--compare", action="store_true", help="say what changed from the first report to the second")
    action.add_argument("--merge", action="store_true", help="join the shards of a check into --out")
    action.add_argument("--finding", metavar="N", type=int, help="print the Nth finding in full, with its commands")
    options.add_disclose(parser)
    parser.add_argument(
        "--out", metavar="DIR", type=options.path, help=f"where --merge writes (default: {outfolder.DEFAULT})"
    )


def run(args: argparse.Namespace) -> int:
    options.refuse_rest(args)
    out = args.out or outfolder.DEFAULT
    if args.merge:
        return _merge(args.reports, out.resolve())
    if args.out and "out" not in args.from_file:
        raise BadInput("--out is for --merge; the Markdown goes to standard output")
    if args.compare:
        if len(args.reports) not in (0, 2):
            raise BadInput("--compare takes two reports: the old one, then the new one")
        old, new = map(model.load, args.reports or [out / "previous", out])
        found = diff.diff([old], [new])
        sys.stdout.write(comparison.render_comparison(old, new, found, discloses=args.disclose))
        return found.outcome.exit_status
    if len(args.reports) > 1:
        raise BadInput("several reports need --compare or --merge")
    report = model.load(args.reports[0] if args.reports else out)
    if args.finding is None:
        sys.stdout.write(markdown.summary(report, discloses=args.disclose))
        return 0
    findings = descriptions.describe_findings(report)
    if not 1 <= args.finding <= len(findings):
        raise BadInput(f"--finding {args.finding}: this check has {ui.counted(len(findings), 'finding')}")
    terminal.show_finding(findings[args.finding - 1])
    return 0


def _merge(given: list[Path], out: Path) -> int:
    if not given:
        raise BadInput("--merge takes the output folder of each shard")
    shards = merge.ordered([model.load(path) for path in given])
    for shard in shards:
        if out in (Path(shard.out), Path(shard.out.removesuffix("/previous"))):
            raise BadInput(f"the shard {shard.out} is in the way of the merged report: give another --out")
    with outfolder.claimed(out) as rotate:
        rotate()
        report = gate.with_expectations(merge.merged(shards, out))
        files.write(report)
    terminal.show(report)
    return gate.decide(report).exit_status
