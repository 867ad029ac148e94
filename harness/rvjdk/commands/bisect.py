"""Find the commit that broke a stub, with `git bisect` in a tree of rvjdk's own. Your tree is only read.

What follows -- goes to `rvjdk check`, and a commit is bad if it has a fault that --bad has and --good does not. With
nothing there, rvjdk looks for a failure of --bad over `--matrix auto`, and follows that one. A commit that does not
build, or whose check has an error, is skipped. After an interruption, the same command goes on where it stopped.

examples:
  rvjdk bisect --good jdk-27+20
  rvjdk bisect --source ~/jdk --good HEAD~30 -- --suite stubs --cpu zvkn --stub aescrypt_encryptBlock

exit status:
  0  the first bad commit was found
  2  bad usage or input: also --bad passes, or --good fails
  3  skipped commits hide which one it is, or rvjdk, QEMU or the host failed
"""

import argparse
import os
import re
from dataclasses import replace
from pathlib import Path

from rvjdk.base import cache, ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.workplace import NO_DEFAULTS
from rvjdk.bisect import marks
from rvjdk.bisect.repository import require_range
from rvjdk.bisect.search import Search
from rvjdk.check import outfolder
from rvjdk.commands import check_options, commandline, options
from rvjdk.report.paths import short_path
from rvjdk.request import Request
from rvjdk.suites import userstubs
from rvjdk.tools import build
from rvjdk.tools.build.history import History


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_source(parser, "your OpenJDK git tree (default: the one that you are in)")
    add("--good", metavar="REV", required=True, help="a commit that does not have the fault")
    add("--bad", metavar="REV", default="HEAD", help="a later commit that has it (default: HEAD)")
    options.add_out(parser, "the folder for the journal and for each commit's report")


def run(args: argparse.Namespace) -> int:
    request, named_files = _check_request(args.rest)
    history = History(options.git_tree(args))
    good, bad = history.commit(args.good, "--good"), history.commit(args.bad, "--bad")
    require_range(history, good, bad)
    args.preface.show("" if args.source else f"the commits {good[:10]} to {bad[:10]} of the tree {history.folder}")
    boot_jdk = args.boot_jdk and Path(os.path.realpath(args.boot_jdk))
    recipe = build.Request(source=history.folder, boot_jdk=boot_jdk, configure=tuple(args.configure))
    with outfolder.own_area(args.out.resolve(), "bisections") as area:
        files = [cache.key_of_files(named_files), *(file.key() for file in request.intrinsics)]
        folder = area / cache.key_of(good, bad, args.rest, *files, *args.configure)[:12]
        with cache.locked(folder):
            folder.mkdir(exist_ok=True)
            search = Search(history, recipe, folder)
            suspects = search.run(good, bad, request, narrows=not args.rest)
    if len(suspects) > 1:
        ui.output.print("Skipped commits hide which is the first bad one. It is one of:")
        for commit in suspects:
            ui.output.print(f"  {history.title(commit)}")
        return HarnessError.exit_status
    (commit,) = suspects
    ui.output.print(f"{commit} is the first bad commit\n  {history.title(commit)}")
    ui.output.print(f"It breaks {marks.in_words(search.faults[commit])}. See {short_path(str(search.out_of(commit)))}.")
    return 0


def _check_request(arguments: list[str]) -> tuple[Request, list[Path]]:
    """Before any build. With the files that the arguments name as files, whose contents tell two searches apart."""
    if own := next(
        (
            word
            for word in arguments
            if re.match(r"--(jdk|source|boot-jdk|configure|config|out|shard|resume)(=|$)", word)
        ),
        None,
    ):
        raise BadInput(
            f"leave out {own.partition('=')[0]} after --: rvjdk bisect runs a check of its own for each commit"
        )
    parsed = commandline.parse(["check", NO_DEFAULTS, *arguments], {"check": ""})
    request = replace(check_options.request_from(parsed, has_jdk=False), is_quiet=True)
    userstubs.vet(request.chosen_stubs, request.seed)
    return request, [*parsed.intrinsics, *parsed.profiles, *filter(None, [parsed.case])]
