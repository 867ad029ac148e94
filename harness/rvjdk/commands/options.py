"""Options that several commands share."""

import argparse
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rvjdk.base import cache, workplace
from rvjdk.base.errors import BadInput
from rvjdk.check import outfolder
from rvjdk.commands.build_jdk import absolute_path, add_configure_option
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.userfile import UserFile
from rvjdk.jvm.target import Target
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.machines.board import connection
from rvjdk.machines.system.machine import DEFAULT_MEMORY
from rvjdk.riscv.profiles import Catalog, Profile
from rvjdk.tools import jdk, jdk_choice

if TYPE_CHECKING:
    from rvjdk.suites.casefile import Origin

DEFAULT_CPU = "zvkn"
QEMU_HELP = "`debian`, `strict`, or your own QEMU (default: Debian's; a check takes `strict` if its profiles need it)"
_LEAST_MEMORY = 64


def add_jdk(parser: argparse.ArgumentParser, default: str) -> None:
    forms = "a folder, a tarball, a number for Debian's JDK, or `patched`"
    parser.add_argument("--jdk", help=f"{forms} (default: the OpenJDK tree that you are in, or else {default})")
    add_source(parser, "in place of --jdk: an OpenJDK tree, which is built first")


def add_source(parser: argparse.ArgumentParser, summary: str) -> None:
    add = parser.add_argument
    add("--source", metavar="DIR", type=absolute_path, help=summary)
    add("--boot-jdk", metavar="DIR", type=absolute_path, help="the host JDK to build a tree with (default: Debian's)")
    add_configure_option(parser)


def add_target(parser: argparse.ArgumentParser, backend: str = "user") -> None:
    add_jdk(parser, jdk.DEFAULT)
    add = parser.add_argument
    add("--backend", type=word, choices=["user", "system"], help=f"how QEMU runs the JDK (default: {backend})")
    add("--image", metavar="DIR", type=path, help="Buildroot's output, for system mode (default: Debian's kernel)")
    add("--memory", metavar="MIB", type=int, help=f"the memory of a system-mode guest (default: {DEFAULT_MEMORY})")
    add("--qemu", metavar="PATH", help=QEMU_HELP)
    parser.set_defaults(default_backend=backend)
    parser.add_argument(
        "--profiles",
        metavar="FILE",
        type=path,
        action="append",
        default=[],
        help="a TOML file that defines CPU profiles and matrices of your own",
    )


def add_board(parser: argparse.ArgumentParser, summary: str = "run on this board in place of QEMU") -> None:
    parser.add_argument(
        "--board", metavar="HOST", help=f"{summary}; HOST is what ssh takes, and $RVJDK_SSH its command"
    )


def board(args: argparse.Namespace) -> str | None:
    given = vars(args).get("board")
    return None if given is None else connection.parse_destination(given)


def add_profile_choice(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cpu",
        action="append",
        default=[],
        help="a CPU: a profile or board by name, an ISA string, a cpuinfo file, or QEMU's -cpu form",
    )
    parser.add_argument(
        "--matrix",
        metavar="NAME",
        action="append",
        default=[],
        help="a set of CPUs: auto, quick, core, full, boards, or a TOML file",
    )


def add_intrinsics(parser: argparse.ArgumentParser) -> None:
    summary = "a Python file that describes stubs of your own"
    parser.add_argument("--intrinsics", metavar="FILE", type=path, action="append", default=[], help=summary)


def add_out(parser: argparse.ArgumentParser, summary: str) -> None:
    parser.add_argument(
        "--out", metavar="DIR", type=path, default=outfolder.DEFAULT, help=f"{summary} (default: {outfolder.DEFAULT})"
    )


def add_jobs(parser: argparse.ArgumentParser) -> None:
    summary = "how many tests run at once (default: one for each core)"
    parser.add_argument("-j", "--jobs", metavar="N", type=int, default=len(os.sched_getaffinity(0)), help=summary)


def require_sound_numbers(args: argparse.Namespace) -> None:
    if args.jobs < 1:
        raise BadInput("-j must be above 0")
    if not 0 <= args.seed < 1 << 63:
        raise BadInput("--seed must be from 0 to 2^63 - 1")


def add_disclose(parser: argparse.ArgumentParser) -> None:
    summary = "also give the cause and trigger of security-relevant defects that are not new"
    parser.add_argument("--disclose", action="store_true", help=summary)


def load_intrinsics(args: argparse.Namespace) -> None:
    registry.use([UserFile.read(file) for file in args.intrinsics])


def crypto_stubs(texts: Iterable[str], command: str) -> list[str]:
    """For a command that does not take the routines of the class library."""
    chosen = registry.select(texts)
    if first := next(filter(registry.is_library, chosen), None):
        raise BadInput(f"`rvjdk {command}` does not take the routines of the set `library`, such as {first}")
    return chosen


def add_one_cpu(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cpu", help=f"a name, an ISA string, a cpuinfo file or QEMU's form (default: {DEFAULT_CPU})")


def one_cpu(args: argparse.Namespace) -> Profile:
    profiles = catalog(args).select([DEFAULT_CPU if args.cpu is None else args.cpu], [])
    if len(profiles) != 1:
        raise BadInput(f"{args.cpu} has {len(profiles)} profiles: load it with --profiles and name one with --cpu")
    return profiles[0]


def catalog(args: argparse.Namespace) -> Catalog:
    return Catalog(args.profiles)


def named_profiles(args: argparse.Namespace, known: Catalog) -> tuple[list[Profile], bool]:
    """Those of --cpu and --matrix, and whether `auto` is to add more."""
    named = [name for name in args.matrix if not known.is_auto(name)]
    return known.select(args.cpu, named), len(named) < len(args.matrix)


def target_spec(args: argparse.Namespace, jvm_args: Sequence[str] = ()) -> TargetSpec:
    """It tells the user which JDK that is. A tree is built when the target is made."""
    spec = machine_spec(args, jvm_args)
    source = chosen_source(args)
    if args.jdk is None or jdk.is_findable(args.jdk):
        others = filter(None, [vars(args).get("against")])
        args.preface.show(", against ".join([jdk_choice.describe(args.jdk, source), *map(jdk_choice.describe, others)]))
    return replace(spec, jdk=args.jdk, source=source)


def chosen_source(args: argparse.Namespace) -> jdk_choice.Source | None:
    """The tree to build, if that is where the JDK comes from."""
    source = jdk_choice.choose_source(args.jdk, args.source, args.boot_jdk, args.configure)
    if source is None and any(getattr(args, name) for name in {"boot_jdk", "configure"} - args.from_file):
        raise BadInput("--boot-jdk and --configure are for a tree that rvjdk builds: give --source, or leave them out")
    return source


def machine_spec(args: argparse.Namespace, jvm_args: Sequence[str] = ()) -> TargetSpec:
    """With no JDK yet."""
    if destination := board(args):
        if given := [name for name in ("backend", "image", "memory", "qemu") if getattr(args, name) is not None]:
            raise BadInput(f"--{given[0]} is for QEMU, and does not go with --board")
        return TargetSpec(jvm_args=tuple(jvm_args)).on_board(destination)
    for_system = args.image is not None or args.memory is not None
    if for_system and args.backend == "user":
        raise BadInput("--image and --memory are for --backend system")
    if args.memory is not None:
        require_enough_memory(args.memory)
    backend = args.backend or ("system" if for_system else args.default_backend)
    return TargetSpec(None, backend, args.image and args.image.absolute(), args.memory, qemu(args), tuple(jvm_args))


def require_enough_memory(mebibytes: int) -> None:
    if mebibytes < _LEAST_MEMORY:
        raise BadInput(f"--memory must be at least {_LEAST_MEMORY} MiB")


def git_tree(args: argparse.Namespace) -> Path:
    """For a command that needs a tree."""
    if args.source:
        return Path(os.path.realpath(args.source))
    if source := jdk_choice.choose_source(None, None):
        return source.folder
    raise BadInput("you are in no OpenJDK tree: go into yours, or give --source DIR")


def qemu(args: argparse.Namespace) -> str | None:
    return str(Path(args.qemu.strip()).expanduser().absolute()) if args.qemu and "/" in args.qemu else args.qemu


def counting_backend(args: argparse.Namespace) -> str:
    """Where `bench` and `profile` can see every instruction."""
    if word(args.qemu or "") == "strict":
        return str(args.backend or "user")
    if args.backend == "user":
        raise BadInput("instructions are counted in system mode only, or with --qemu strict")
    return "system"


def target(args: argparse.Namespace, *, with_programs: bool = False) -> Target:
    """For a command that works in the current folder."""
    consoles, spec = cache.root() / "consoles", target_spec(args)
    if with_programs and not spec.source:
        jdk.fetch_programs(spec.jdk)
    return spec.target(Path.cwd(), consoles)


def follow_case(args: argparse.Namespace, saved: "Origin") -> None:
    """Take the JDK and the machine on which a case failed, unless the user names others or is in a tree."""
    if args.jdk is None or "jdk" in args.from_file:
        args.jvm_arg = args.jvm_arg or saved.jvm_args
    if args.jdk is None and args.source is None and not workplace.tree_here():
        if saved.source and Path(saved.source).is_dir():
            args.source = Path(saved.source)
        else:
            args.jdk = saved.jdk
    if args.jdk is None and (top := args.source or workplace.tree_here()) and os.path.realpath(top) == saved.source:
        args.boot_jdk = args.boot_jdk or (Path(saved.boot_jdk) if saved.boot_jdk else None)
        if not args.configure or "configure" in args.from_file:
            args.configure = list(saved.configure)
    if board(args):
        return
    if args.backend is None and args.image is None:
        args.backend, args.image = "system" if saved.backend == "system" else "user", saved.image and Path(saved.image)
    if args.qemu is None and args.backend == "user":
        args.qemu = saved.qemu


def refuse_rest(args: argparse.Namespace) -> None:
    if args.rest:
        raise BadInput(f"`rvjdk {args.command}` takes nothing after --")


def word(text: str) -> str:
    return text.strip().lower()


def size(text: str) -> int:
    if not text.strip().isdecimal() or int(text) % 16 or not 16 <= int(text) <= 1 << 24:
        raise argparse.ArgumentTypeError(f"{text!r} is not a multiple of 16 from 16 to {1 << 24}")
    return int(text)


def path(text: str) -> Path:
    return Path(text if Path(text).exists() else text.strip()).expanduser()
