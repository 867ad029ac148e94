"""Open a shell in a system-mode guest, with `java` on the PATH and the current folder shared.

examples:
  rvjdk shell --jdk patched --cpu vcrypto
  rvjdk shell --image ~/buildroot/output/images
  rvjdk shell -- cat /proc/cpuinfo
  rvjdk shell --ssh guest --cpu vcrypto       then: RVJDK_SSH='ssh -F guest/ssh_config' rvjdk check --board rvjdk-guest
"""

import argparse
import shlex

from rvjdk.base import workplace
from rvjdk.base.errors import BadInput
from rvjdk.commands import options
from rvjdk.machines.system import ssh_guest, terminal
from rvjdk.machines.system.machine import SystemMachine
from rvjdk.tools.qemu import find_qemu

# An image's own JDK is used unless the user names one, or is in a tree.
_START = """\
if [ -n "$1" ] || ! command -v java >/dev/null; then
    mkdir -p /usr/local/bin && printf '#!/bin/sh\\nexec %s "$@"\\n' "$2" >/usr/local/bin/java
    chmod +x /usr/local/bin/java
    PATH=$PATH:$3
fi
shift 3
PS1='rvjdk:\\w\\$ ' exec "$@"
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser, backend="system")
    options.add_one_cpu(parser)
    summary = "in place of a shell: serve ssh on 127.0.0.1 as a stand-in for a board, and write DIR/ssh_config"
    parser.add_argument("--ssh", metavar="DIR", type=options.path, help=summary)


def run(args: argparse.Namespace) -> int:
    if args.backend == "user":
        raise BadInput("user mode has no guest to open a shell in: leave out --backend, or use `rvjdk java`")
    if args.ssh:
        return _serve_ssh(args)
    profile, target = options.one_cpu(args), options.target(args, with_programs=True)
    assert isinstance(target.machine, SystemMachine)
    java = shlex.join([str(target.jdk.java), *target.flags(profile)])
    is_named = args.jdk or args.source or workplace.tree_here()
    command = [
        "sh",
        "-c",
        _START,
        "sh",
        "named" if is_named else "",
        java,
        str(target.jdk.java.parent),
        *(args.rest or ["sh"]),
    ]
    return terminal.attach(target.machine, profile, command)


def _serve_ssh(args: argparse.Namespace) -> int:
    given = [name for name in ("jdk", "source", "image") if getattr(args, name) and name not in args.from_file]
    if given or args.rest:
        what = f"--{given[0]}" if given else "a command"
        raise BadInput(f"--ssh boots Debian's kernel with no JDK, which --board then copies there: leave out {what}")
    spec = options.machine_spec(args)
    ssh_guest.serve(find_qemu(spec.qemu, "system"), options.one_cpu(args), args.ssh.absolute(), spec.memory)
    return 0
