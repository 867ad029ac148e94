"""Run the riscv64 JDK on an emulated CPU, or on a board. The exit status is the program's.

Under QEMU, a JVM that it starts from java.home runs on the same CPU, with the profile's flags.

examples:
  rvjdk java -- -version
  rvjdk java --jdk 25 --cpu rv64gcv,vlen=256 -- -cp classes Main
  rvjdk java --backend system -- -version
  rvjdk java --board k3 -- -cp classes Main
"""

import argparse
import os
import signal

from rvjdk.base import process
from rvjdk.base.errors import BadInput
from rvjdk.commands import options
from rvjdk.jvm import boards
from rvjdk.machines import children
from rvjdk.machines.board.machine import BoardMachine
from rvjdk.machines.board.mirror import TEMPORARY_FLAG
from rvjdk.machines.system import terminal
from rvjdk.machines.system.machine import SystemMachine
from rvjdk.machines.user import UserMachine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    options.add_one_cpu(parser)
    options.add_board(parser)


def run(args: argparse.Namespace) -> int:
    if not args.rest:
        raise BadInput("give Java's arguments after --, as in `rvjdk java -- -version`")
    profile, target = options.one_cpu(args), options.target(args, with_programs=True)
    if isinstance(target.machine, BoardMachine):
        own = target.machine.board.profile if args.cpu is None else boards.fit(target, profile)
        # PerfData would be a file in the board's /tmp.
        flags = [*target.flags(own), TEMPORARY_FLAG, "-XX:+PerfDisableSharedMem"]
        return target.machine.attach([target.jdk.java, *flags, *args.rest])
    machine, jdk, flags = target.machine, target.jdk, target.flags(profile)
    if isinstance(machine, SystemMachine):
        home = children.java_home(jdk.home, [], flags)
        return terminal.attach(machine.with_folder(home.folder), profile, [jdk.java, *home.flags, *args.rest])
    assert isinstance(machine, UserMachine)
    home = machine.java_home(profile, jdk.home, flags)
    command = [*machine.prefix(profile), str(jdk.java), *home.flags, *args.rest]
    # With LD_LIBRARY_PATH set, the launcher may execute itself again, which needs binfmt_misc.
    environment = {k: v for k, v in os.environ.items() if k != "LD_LIBRARY_PATH" and not k.startswith("QEMU_")}
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    process.log_command(command)
    return os.execve(command[0], command, environment)
