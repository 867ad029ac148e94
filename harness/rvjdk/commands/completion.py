"""Print the code that makes a shell complete rvjdk's commands, options, profiles and stubs.

examples:
  eval "$(rvjdk completion bash)"
  rvjdk completion fish > ~/.config/fish/completions/rvjdk.fish
"""

import argparse
from collections.abc import Callable, Iterable

from argcomplete.completers import ChoicesCompleter
from argcomplete.finders import CompletionFinder
from argcomplete.shell_integration import shellcode

from rvjdk.commands import options
from rvjdk.intrinsics import registry
from rvjdk.riscv.profiles import Catalog
from rvjdk.riscv.profiles.catalog import AUTO
from rvjdk.suites.jtreg import groups
from rvjdk.suites.registry import SUITES

_VALUES: dict[tuple[str, ...], Callable[[], Iterable[str]]] = {
    ("--cpu", "--api-cpu", "--jtreg-cpu", "--compare"): lambda: Catalog().profiles,
    ("--matrix",): lambda: [AUTO, *(matrix.name for matrix in Catalog().matrices())],
    ("--stub", "--require", "--expect", "--inline"): lambda: [*registry.sets(), *registry.stubs()],
    ("--suite",): lambda: SUITES,
    ("--group",): lambda: [*groups.names(), "all"],
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", type=options.word, choices=["bash", "zsh", "fish"])


def run(args: argparse.Namespace) -> int:
    options.refuse_rest(args)
    print(shellcode(["rvjdk"], shell=args.shell))
    return 0


def answer(parser: argparse.ArgumentParser, command: argparse.ArgumentParser | None) -> None:
    """Give the shell its completions, and exit."""
    for action in command._actions if command else ():
        for names, values in _VALUES.items():
            if set(names) & set(action.option_strings):
                vars(action)["completer"] = ChoicesCompleter(list(values()))
    CompletionFinder()(parser)
