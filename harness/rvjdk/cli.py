"""The `rvjdk` command."""

import argparse
import importlib
import importlib.metadata
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from rvjdk.base import process, ui
from rvjdk.base.errors import BadInput, RvjdkError

COMMANDS = {
    "check": "check a JDK's intrinsics on emulated CPUs",
    "java": "run the riscv64 JDK on an emulated CPU",
    "shell": "open a shell in a system-mode guest",
    "debug": "stop in GDB at a stub, at an intrinsic's compilation or at a failing case",
    "report": "summarise a check in Markdown, compare two, or merge shards",
    "bench": "measure what each intrinsic saves, in instructions or with JMH",
    "profile": "print a stub's disassembly with each instruction's share",
    "mutate": "count how many one-instruction faults a suite catches",
    "profiles": "list the CPU profiles, with their QEMU options and JVM flags",
    "doctor": "say which tools were found, and what is missing",
    "completion": "print the code for a shell's tab completion",
    "build-jdk": "cross-build a JDK with the patch series, your patches or your source tree",
    "source": "write the source that --patch applies to, as a git tree",
}
INTERRUPTED = 130
_DESCRIPTION = """\
Check OpenJDK's RISC-V crypto intrinsics under QEMU. Each command has a --help of its own.

examples:
  rvjdk check --cpu zvkn
  rvjdk check --jdk "$(rvjdk build-jdk --source ~/jdk)" --require core --strict
  rvjdk debug --stub updateBytesCRC32"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message} (see `{self.prog} --help`)")


def _parse(arguments: list[str]) -> argparse.Namespace:
    """Parse up to `--`; what follows it is the subcommand's `rest`."""
    if is_completing := "_ARGCOMPLETE" in os.environ:
        arguments = os.environ.get("COMP_LINE", "").split()[1:2]
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    layout = argparse.RawDescriptionHelpFormatter
    parser = _Parser(prog="rvjdk", description=_DESCRIPTION, formatter_class=layout)
    parser.add_argument("--version", action="version", version=f"rvjdk {importlib.metadata.version('rvjdk')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=layout, allow_abbrev=False)
        # Only the chosen command is imported, which keeps `rvjdk java` quick.
        if arguments[:1] == [name]:
            module = importlib.import_module(f"rvjdk.commands.{name.replace('-', '_')}")
            command.description = module.__doc__
            command.set_defaults(run=module.run, rest=arguments[cut + 1 :])
            module.add_arguments(command)
    if is_completing:
        chosen = commands.choices.get("".join(arguments))
        importlib.import_module("rvjdk.commands.completion").answer(parser, chosen)
    return parser.parse_args(arguments[:cut])


def main(arguments: Sequence[str] | None = None) -> int:
    process.exit_on_sigterm()
    try:
        args = _parse(list(sys.argv[1:] if arguments is None else arguments))
        return int(args.run(args))
    except RvjdkError as error:
        ui.notice(f"rvjdk: {error}")
        return error.exit_status
    except OSError as error:
        ui.notice(f"rvjdk: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
        return RvjdkError.exit_status
    except KeyboardInterrupt:
        ui.notice("rvjdk: interrupted")
        return INTERRUPTED
    except Exception:
        # Python's own status for this is 1, which would read as "the JDK is wrong".
        ui.messages.print_exception()
        return RvjdkError.exit_status
