"""Say what a change did to a JDK's intrinsics: which stubs changed, and what broke, was fixed or was broken before.

It builds the base commit and your tree as it is now, and never writes to the tree. The page for the pull request is
review.md in --out.

examples:
  rvjdk review --source ~/jdk --base master
  rvjdk review --source ~/jdk --base HEAD --intrinsics my_stub.py
  rvjdk review --base-jdk 26 --jdk patched --stub updateBytesCRC32

exit status:
  0  nothing broke
  1  something broke
  2  bad usage or input, or a side does not compile
  3  rvjdk, QEMU or the host failed
"""

import argparse
import os
import shlex
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import BadInput, unknown
from rvjdk.check.plan import Options
from rvjdk.commands import core_options, options
from rvjdk.commands.build_jdk import absolute_path
from rvjdk.intrinsics import registry
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.report import findings
from rvjdk.report.paths import short_path
from rvjdk.review import cycle_table, files, outcome, page, pipeline, sides
from rvjdk.suites.jtreg import sources
from rvjdk.tools.qemu import find_qemu

_SUITES = ("stubs", "api", "timing", "flags", "jtreg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--source", metavar="DIR", type=absolute_path, help="your OpenJDK git tree, with what is not committed yet")
    add("--base", metavar="REV", help="the commit to compare it with")
    add("--boot-jdk", metavar="DIR", type=absolute_path, help="the host JDK to build with (default: Debian's)")
    add("--base-jdk", metavar="JDK", help="in place of --source: a finished JDK, in any form that --jdk takes")
    add("--jdk", help="the JDK to compare with --base-jdk: a folder, a tarball, a number, or `patched`")
    options.add_intrinsics(parser)
    add("--stub", metavar="NAME", action="append", default=[], help="review only these stubs, or a set")
    add("--suite", action="append", default=[], help=f"run only these of {','.join(_SUITES)}")
    add("--test-root", metavar="DIR", type=options.path, help="the tree with the jtreg tests (default: the new JDK's)")
    add("--qemu", metavar="PATH", help="`strict`, which traps misaligned access, or your own QEMU (default: Debian's)")
    add("--seed", metavar="N", type=int, default=1, help="the seed of the random inputs (default: 1)")
    core_options.add(parser, ",".join(cycle_table.USUAL_CORES))
    options.add_disclose(parser)
    options.add_out(parser, "the folder for review.md, review.json and the checks' reports")
    options.add_jobs(parser)


def run(args: argparse.Namespace) -> int:
    options.refuse_rest(args)
    if core_options.shows_list(args):
        return 0
    options.load_intrinsics(args)
    settings, spec, out = _settings(args), TargetSpec(qemu=options.qemu(args)), args.out.resolve()
    if spec.qemu is not None:
        find_qemu(spec.qemu)
    both, cores = _sides(args), core_options.chosen(args) if args.core else None
    with files.folder_in(out) as folder:
        review = pipeline.conduct(both, spec, settings, folder, args.seed, cores)
        files.write(review, folder, out, discloses=args.disclose)
    show = ui.output.print
    show(f"\n{page.text(review, discloses=args.disclose)}")
    for finding in findings.among(review.judgement.broke):
        if case := finding.example.case:
            show(f"{ui.listed(finding.stubs)}: rvjdk debug --case {shlex.quote(short_path(case))}")
    show(f"The page is {short_path(str(out / files.PAGE))}. The checks' reports are in {short_path(str(folder))}.")
    show(f"\n{page.headline(review)}")
    return outcome.exit_status(review)


def _sides(args: argparse.Namespace) -> sides.Sources | sides.Binaries:
    given = {name for name in ("source", "base", "boot_jdk", "base_jdk", "jdk") if getattr(args, name) is not None}
    if given - {"boot_jdk"} == {"source", "base"}:
        boot_jdk = args.boot_jdk and Path(os.path.realpath(args.boot_jdk))
        return sides.Sources(Path(os.path.realpath(args.source)), args.base, boot_jdk)
    if given == {"base_jdk", "jdk"}:
        return sides.Binaries(args.base_jdk, args.jdk)
    raise BadInput("give either --source DIR and --base REV, or --base-jdk JDK and --jdk JDK")


def _settings(args: argparse.Namespace) -> Options:
    options.require_sound_numbers(args)
    suites = [options.word(name) for text in args.suite for name in text.split(",")]
    if odd := next((name for name in suites if name not in _SUITES), None):
        raise unknown("suite", odd, _SUITES)
    repeated = [word for file in registry.user_files() for word in ("--intrinsics", file.path)]
    return Options(
        suites=tuple(suites or _SUITES),
        stubs=tuple(registry.select(args.stub)),
        test_root=args.test_root and sources.given_root(args.test_root),
        workers=args.jobs,
        repeated=tuple(repeated),
    )
