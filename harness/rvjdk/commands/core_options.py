"""`--core`, which `bench`, `profile` and `review` share."""

import argparse
from collections.abc import Iterator, Sequence

from rvjdk.base import ui
from rvjdk.base.errors import HarnessError
from rvjdk.commands import options
from rvjdk.cycles import cores
from rvjdk.cycles.cores import Core
from rvjdk.riscv.profiles import Catalog, Profile


def add(parser: argparse.ArgumentParser, default: str = "that of the board in --cpu") -> None:
    summary = f"estimate cycles on this core, such as u74, x60 or p670; or `list`, or `none` (default: {default})"
    parser.add_argument("--core", metavar="NAME", action="append", default=[], help=summary)


def names(args: argparse.Namespace) -> list[str]:
    return [options.word(name) for text in args.core for name in text.split(",")]


def shows_list(args: argparse.Namespace) -> bool:
    if "list" in names(args):
        ui.output.print("\n".join(_listing()))
    return "list" in names(args)


def _listing() -> Iterator[str]:
    yield f"{'core':10}{'model in LLVM':22}the CPU that it runs on, unless --cpu is given"
    for core in cores.modelled():
        yield f"{core.name:10}{core.model:22}{Catalog().argument_for(core.profile)}"


def chosen(args: argparse.Namespace) -> list[Core]:
    return list(dict.fromkeys(cores.named(name) for name in names(args) if name != "none"))


def with_cores(args: argparse.Namespace, named: Sequence[Profile]) -> list[tuple[Profile, list[Core]]]:
    """Each CPU to run on, with the cores to estimate it for. `named` are the CPUs that the user chose."""
    asked = chosen(args)
    if asked and not named:
        return [(core.profile, [core]) for core in asked]
    profiles = named or options.catalog(args).select([options.DEFAULT_CPU], [])
    return [(profile, asked if args.core else _of_board(profile)) for profile in profiles]


def _of_board(profile: Profile) -> list[Core]:
    """The user did not ask for cycles, so a host that cannot get LLVM still gives the counts."""
    model = cores.model_of_board(profile.name)
    try:
        return [cores.named(model)] if model else []
    except HarnessError as error:
        ui.notice(f"note: no cycles for {profile.name}: {error}")
        return []
