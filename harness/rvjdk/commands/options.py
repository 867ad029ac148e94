"""Options that several commands share."""

import argparse
from pathlib import Path

from rvjdk import jdk
from rvjdk.errors import BadInput
from rvjdk.machine import UserMachine, find_qemu
from rvjdk.profiles import Catalog
from rvjdk.target import Target


def add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jdk", help=f"a folder, a tarball, a release of Debian's, or `patched` (default: {jdk.DEFAULT})"
    )
    parser.add_argument("--backend", type=word, choices=["user"], default="user", help="how QEMU runs the JDK")
    parser.add_argument("--qemu", metavar="PATH", help="your own qemu-riscv64 (default: Debian's)")
    parser.add_argument(
        "--profiles",
        metavar="FILE",
        type=path,
        action="append",
        default=[],
        help="your own profiles and matrices",
    )


def add_profile_choice(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cpu",
        action="append",
        default=[],
        help="a profile, an ISA string with properties, or QEMU's -cpu form",
    )
    parser.add_argument(
        "--matrix",
        metavar="NAME",
        action="append",
        default=[],
        help="quick, core, full, boards, or a TOML file",
    )


def catalog(args: argparse.Namespace) -> Catalog:
    return Catalog(args.profiles)


def target(args: argparse.Namespace, jvm_args: tuple[str, ...] = ()) -> Target:
    # What the user gave is looked at first, so that a typing error does not wait for a download.
    own_qemu = None if args.qemu is None else find_qemu(args.qemu)
    chosen = jdk.default() if args.jdk is None else jdk.resolve(args.jdk)
    return Target(chosen, UserMachine(own_qemu or find_qemu(), jdk.sysroot(chosen)), jvm_args)


def refuse_rest(args: argparse.Namespace) -> None:
    if args.rest:
        raise BadInput(f"`rvjdk {args.command}` takes nothing after --")


def word(text: str) -> str:
    return text.strip().lower()


def path(text: str) -> Path:
    return Path(text if Path(text).exists() else text.strip()).expanduser()
