"""Write the source that `build-jdk --patch` applies to, as a git tree, and print its folder.

This is Debian's JDK 26 source (tag `stock`), then one commit for each patch of the series (tag `series`)
and for each --patch. Edit it, and `git diff` makes your patch. git diff leaves out a new file until you
run `git add -N FILE`. The tree also works as `build-jdk --source DIR` and as `check --test-root DIR`.

examples:
  rvjdk source ~/jdk
  git -C ~/jdk diff > my-stub.patch
  rvjdk build-jdk --patch my-stub.patch

  rvjdk source ~/again --patch my-stub.patch     go on with a patch
  git -C ~/again diff series > my-stub.patch     the old patch and your new edits, as one
"""

import argparse
import os
import sys

from rvjdk.base import policy, ui
from rvjdk.base.errors import BadInput
from rvjdk.commands.build_jdk import absolute_path, add_patch_options
from rvjdk.tools.build import Request, checkout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=absolute_path, help="a new or an empty folder")
    add_patch_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.rest:
        raise BadInput(f"source takes nothing after --, but got {args.rest[0]!r}")
    checkout.create(args.folder, Request(patches=tuple(args.patch), series=not args.no_series))
    if not args.no_series:
        ui.notice(policy.bar_from_upstream("the series' patches") + " --no-series leaves them out.")
    sys.stdout.buffer.write(os.fsencode(args.folder) + b"\n")
    return 0
