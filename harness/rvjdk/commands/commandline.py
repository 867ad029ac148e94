"""From the command line to the arguments of one command."""

import argparse
import importlib
import importlib.metadata
import os
from collections.abc import Mapping
from typing import NoReturn

from rvjdk.base import log
from rvjdk.base.errors import BadInput
from rvjdk.base.workplace import NO_DEFAULTS
from rvjdk.commands.preface import Preface

_LISTING_OPTIONS = ("--collect-only", "--co", "-h", "--help")
_DESCRIPTION = """\
Check OpenJDK's RISC-V crypto intrinsics under QEMU. Each command has a --help of its own.

examples:
  rvjdk check                 in an OpenJDK tree: build it and check it
  rvjdk review                there too: say what your branch changed and broke
  rvjdk check --source ~/jdk --cpu zvkn --stub updateBytesCRC32
  rvjdk check --jdk patched
  rvjdk debug --stub updateBytesCRC32"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message} (see `{self.prog} --help`)")


def parse(arguments: list[str], summaries: Mapping[str, str]) -> argparse.Namespace:
    """Parse up to `--`; what follows it is the subcommand's `rest`."""
    if is_completing := "_ARGCOMPLETE" in os.environ:
        arguments = os.environ.get("COMP_LINE", "").split()[1:2]
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    layout = argparse.RawDescriptionHelpFormatter
    parser = _Parser(prog="rvjdk", description=_DESCRIPTION, formatter_class=layout)
    parser.add_argument("--version", action="version", version=f"rvjdk {importlib.metadata.version('rvjdk')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in summaries.items():
        command = commands.add_parser(name, help=summary, formatter_class=layout, allow_abbrev=False)
        # Only the chosen command is imported, which keeps `rvjdk java` quick.
        if arguments[:1] == [name]:
            module = importlib.import_module(f"rvjdk.commands.{name.replace('-', '_')}")
            command.description = module.__doc__
            command.set_defaults(run=module.run, rest=arguments[cut + 1 :])
            module.add_arguments(command)
            command.add_argument("--verbose", action="store_true", help="log each step and command to stderr")
            command.add_argument(NO_DEFAULTS, action="store_true", help="take no defaults from rvjdk.toml")
    if is_completing:
        chosen = commands.choices.get("".join(arguments))
        importlib.import_module("rvjdk.commands.completion").answer(parser, chosen)
    args = parser.parse_args(arguments[:cut])
    args.preface, args.from_file = Preface(), frozenset()
    if args.verbose:
        log.show_everything()
    return args


def run(args: argparse.Namespace) -> int:
    if not vars(args).get("out"):
        return int(args.run(args))
    # Imported here, which keeps `rvjdk --help` quick.
    from rvjdk.commands import tree_output

    with tree_output.hidden(args.out.resolve()):
        return int(args.run(args))


def prints_its_result(args: argparse.Namespace) -> bool:
    """False where the result is a report on disk, which the terminal only repeats."""
    if args.command == "check":
        return any(option in args.rest for option in _LISTING_OPTIONS)
    return args.command not in ("review", "reproduce") and not (args.command == "report" and args.merge)
