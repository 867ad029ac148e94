"""Say what a change did to a JDK's intrinsics: which stubs changed, and what broke, was fixed or was broken before.

It builds your tree as it is now, and the commit at which it left the upstream's main branch, or --base. It changes no
file of the tree. The page for the pull request is review.md in --out. With --board, what follows -- goes to JMH.

examples:
  rvjdk review
  rvjdk review --debug --test compiler/intrinsics/zip
  rvjdk review --board k3
  rvjdk review --source ~/jdk --base master
  rvjdk review --source ~/jdk --base HEAD --intrinsics my_stub.py
  rvjdk review --base-jdk 26 --jdk patched --stub updateBytesCRC32

exit status:
  0  nothing broke
  1  something broke, or upstream's gate would fail
  2  bad usage or input, or a side does not compile
  3  something was not judged, or rvjdk, QEMU or the host failed
"""

import argparse

from rvjdk.base import ui
from rvjdk.base.errors import BadInput
from rvjdk.commands import check_options, core_options, options
from rvjdk.intrinsics import registry
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.machines.board import connection
from rvjdk.report import annotations
from rvjdk.request import Request, UpstreamTests
from rvjdk.review import cycle_table, files, outcome, pipeline, sides, terminal
from rvjdk.review.on_board import OnBoard
from rvjdk.suites.jtreg import sources
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import SUITES, has_trait
from rvjdk.tools import jdk_choice
from rvjdk.tools.build.history import History
from rvjdk.tools.qemu import find_qemu

_SUITES = tuple(suite for suite in SUITES if not has_trait(suite, Trait.NEEDS_KERNEL))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_source(parser, "your OpenJDK git tree, with what is not committed (default: the one that you are in)")
    add("--base", metavar="REV", help="the branch to be merged into, or a commit (default: upstream's main branch)")
    add("--base-jdk", metavar="JDK", help="in place of --base: a finished JDK, in any form that --jdk takes")
    add("--jdk", help="with --base-jdk, in place of --source: a folder, a tarball, a number, or `patched`")
    options.add_intrinsics(parser)
    add("--stub", metavar="NAME", action="append", default=[], help="review only these stubs, or a set")
    add("--suite", action="append", default=[], help=f"run only these of {','.join(_SUITES)}")
    add("--debug", action="store_true", help="build both sides as fastdebug, so that HotSpot's assertions are checked")
    add("--test", metavar="NAME", action="append", default=[], help="also run this jtreg test, folder or group")
    add("--test-root", metavar="DIR", type=options.path, help="the tree with the jtreg tests (default: the new JDK's)")
    options.add_board(parser, "also test the changed stubs on this board, and measure them there with JMH")
    add("--qemu", metavar="PATH", help=options.QEMU_HELP)
    add("--seed", metavar="N", type=int, default=1, help="the seed of the random inputs (default: 1)")
    add("--fresh", action="store_true", help="reuse no verdict of an earlier check or review")
    core_options.add(parser, ",".join(cycle_table.USUAL_CORES))
    options.add_disclose(parser)
    options.add_out(parser, "the folder for review.md, review.json and the checks' reports")
    options.add_jobs(parser)


def run(args: argparse.Namespace) -> int:
    annotations.guard_output()
    if not (destination := options.board(args)):
        options.refuse_rest(args)
    if core_options.shows_list(args):
        return 0
    options.load_intrinsics(args)
    request, out = _request(args), args.out.resolve()
    if request.target.qemu is not None:
        find_qemu(request.target.qemu)
    cores = core_options.chosen(args) if args.core else None
    steps = (sides.Sources if args.base_jdk is None else sides.Binaries).STEPS + pipeline.STEPS + bool(args.test)
    board = OnBoard(destination, args.rest, cores) if destination else None
    if destination:
        # So that a typing error does not wait for the builds.
        connection.connect(destination)
    with ui.counting_steps(steps + bool(board)):
        both = _sides(args)
        tree = both.source.folder if both.source else None
        with files.folder_in(out) as folder:
            review = pipeline.run_review(both, request, folder, cores, args.test, board)
            files.write(review, folder, out, discloses=args.disclose, tree=tree)
    terminal.show(review, folder, out, discloses=args.disclose, tree=tree)
    return outcome.decide(review).exit_status


def _sides(args: argparse.Namespace) -> sides.Sources | sides.Binaries:
    is_mixed = args.jdk is not None if args.base_jdk is None else args.base is not None
    if is_mixed:
        raise BadInput("give either --source DIR and --base REV, or --base-jdk JDK with --jdk JDK or --source DIR")
    if args.base_jdk is None and args.source:
        # A folder that git does not know is refused as that.
        History(options.git_tree(args))
    if args.debug and args.base_jdk is None:
        # In this form, the commands that repeat a result get the same build.
        args.configure = ["--enable-debug", *args.configure]
    elif args.debug and "debug" not in args.from_file:
        raise BadInput("--debug builds both sides from a tree: with --base-jdk, name fastdebug JDKs yourself")
    source = options.chosen_source(args)
    if source is None and args.jdk is None:
        raise BadInput("you are in no OpenJDK tree: go into yours, or give --source DIR, or --base-jdk and --jdk")
    args.preface.show(jdk_choice.describe(args.jdk, source))
    if source and args.base_jdk is None:
        return sides.Sources(source, args.base)
    ui.notice(f"Base: {jdk_choice.describe(args.base_jdk)}")
    return sides.Binaries(args.base_jdk, source or args.jdk)


def _request(args: argparse.Namespace) -> Request:
    """What all the review's checks have in common."""
    options.require_sound_numbers(args)
    return Request(
        target=TargetSpec(qemu=options.qemu(args)),
        suites=check_options.chosen_suites(args.suite, _SUITES) or _SUITES,
        stubs=tuple(registry.select(args.stub)),
        named=check_options.named_stubs(args.stub),
        proves_every_path=True,
        seed=args.seed,
        upstream=UpstreamTests(root=args.test_root and sources.given_root(args.test_root)),
        workers=args.jobs,
        fresh=args.fresh,
        is_quiet=True,
    )
