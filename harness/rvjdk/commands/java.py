"""Run the riscv64 JDK on an emulated CPU. The exit status is the guest's.

examples:
  rvjdk java -- -version
  rvjdk java --jdk 25 --cpu rv64gcv,vlen=256 -- -cp classes Main
"""

import argparse
import os
import signal

from rvjdk.commands import options
from rvjdk.errors import BadInput


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    parser.add_argument("--cpu", default="zvkn", help="a profile, an ISA string or QEMU's -cpu form (default: zvkn)")


def run(args: argparse.Namespace) -> int:
    if not args.rest:
        raise BadInput("give Java's arguments after --, as in `rvjdk java -- -version`")
    profiles = options.catalog(args).select([args.cpu], [])
    if len(profiles) != 1:
        raise BadInput(f"{args.cpu} has {len(profiles)} profiles: load it with --profiles and name one with --cpu")
    target = options.target(args)
    command = [
        *target.machine.prefix(profiles[0]),
        str(target.jdk.java),
        *target.flags(profiles[0]),
        *args.rest,
    ]
    # With LD_LIBRARY_PATH set, the launcher may execute itself again, which needs binfmt_misc.
    environment = {k: v for k, v in os.environ.items() if k != "LD_LIBRARY_PATH" and not k.startswith("QEMU_")}
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(command[0], command, environment)
