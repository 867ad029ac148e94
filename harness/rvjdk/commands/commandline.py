"""From the command line to the arguments of one command."""

import argparse
import contextlib
import functools
import importlib
import importlib.metadata
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NoReturn

from rvjdk.base import log, workplace
from rvjdk.base.errors import BadInput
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


class _Reset(argparse.Action):
    """--no-OPTION: the option has its usual default, whatever rvjdk.toml says."""

    def __init__(self, option_strings: list[str], dest: str, const: object, help: str) -> None:
        super().__init__(option_strings, dest, nargs=0, const=const, default=argparse.SUPPRESS, help=help)

    def __call__(self, parser: object, args: argparse.Namespace, values: object, option: str | None = None) -> None:
        setattr(args, self.dest, self.const)
        args.reset |= {self.dest}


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
            _add_arguments(command, name)
            command.set_defaults(rest=arguments[cut + 1 :])
            _add_choice_of_defaults(command)
    if is_completing:
        chosen = commands.choices.get("".join(arguments))
        importlib.import_module("rvjdk.commands.completion").answer(parser, chosen)
    args = parser.parse_args(arguments[:cut])
    args.preface, args.from_file = Preface(), frozenset()
    if args.verbose:
        log.show_everything()
    if file := (None if args.no_config else args.config or workplace.defaults_file()):
        _take_defaults(file, args, commands.choices[args.command], arguments[1:cut], summaries)
        if "verbose" in args.from_file and args.verbose:
            log.show_everything()
    return args


def _add_arguments(command: argparse.ArgumentParser, name: str) -> None:
    module = importlib.import_module(f"rvjdk.commands.{name.replace('-', '_')}")
    command.description = module.__doc__
    command.set_defaults(run=module.run)
    module.add_arguments(command)
    command.add_argument("--verbose", action="store_true", help="log each step and command to stderr")


def _with_defaults(command: argparse.ArgumentParser) -> dict[str, argparse.Action]:
    """The options that rvjdk.toml can give, by their keys."""
    actions = [action for action in command._actions if action.option_strings and not action.required]
    return {max(action.option_strings, key=len).lstrip("-"): action for action in actions if action.dest != "help"}


@functools.cache
def _options_of(name: str) -> dict[str, argparse.Action]:
    command = _Parser()
    _add_arguments(command, name)
    return _with_defaults(command)


def _add_choice_of_defaults(command: argparse.ArgumentParser) -> None:
    for key, action in _with_defaults(command).items():
        opposite = f"--{key.removeprefix('no-')}" if key.startswith("no-") else f"--no-{key}"
        if opposite not in command._option_string_actions:
            usual = command.get_default(action.dest)
            command.add_argument(opposite, dest=action.dest, action=_Reset, const=usual, help=argparse.SUPPRESS)
    command.set_defaults(reset=frozenset())
    choice = command.add_mutually_exclusive_group()
    summary = "the file with defaults for options (default: the nearest rvjdk.toml); --no-OPTION drops one of them"
    choice.add_argument("--config", metavar="FILE", type=_absolute, help=summary)
    choice.add_argument(workplace.NO_DEFAULTS, action="store_true", help="take no defaults from rvjdk.toml")


def _absolute(text: str) -> Path:
    return Path(text).expanduser().absolute()


def _take_defaults(
    file: Path, args: argparse.Namespace, command: argparse.ArgumentParser, words: list[str], names: Collection[str]
) -> None:
    # Imported here, so that only those who have the file wait for it.
    from rvjdk.commands.defaults import merging

    # With None in place of each default, what is left is what the command line gave.
    blank = dict.fromkeys(action.dest for action in command._actions)
    parsed = vars(command.parse_args(words, argparse.Namespace(**blank)))
    given = {dest: parsed[dest] for dest in blank if parsed[dest] is not None or dest in args.reset}
    merging.apply(file, args, given | {"rest": args.rest}, command, names, _options_of)


def run(args: argparse.Namespace) -> int:
    # A command that takes a JDK begins with that, once it knows which.
    if "source" not in args:
        args.preface.show()
    try:
        with _hiding(vars(args).get("out")):
            return int(args.run(args))
    finally:
        args.preface.show()


def _hiding(out: Path | None) -> contextlib.AbstractContextManager[None]:
    if out is None:
        return contextlib.nullcontext()
    # Imported here, which keeps `rvjdk --help` quick.
    from rvjdk.commands import tree_output

    return tree_output.hidden(out.resolve())


def prints_its_result(args: argparse.Namespace) -> bool:
    """False where the result is a report on disk, which the terminal only repeats."""
    if args.command == "check":
        return any(option in args.rest for option in _LISTING_OPTIONS)
    return args.command not in ("review", "reproduce") and not (args.command == "report" and args.merge)
