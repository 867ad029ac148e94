"""List the stubs that rvjdk can check, or print a starting file for one that it cannot.

examples:
  rvjdk intrinsics
  rvjdk intrinsics --new sm4_encryptBlock > sm4.py
  rvjdk intrinsics --intrinsics sm4.py                   try your file on the host, and list its stubs
  rvjdk intrinsics --intrinsics sm4.py --gdb > sm4.json  for `rvjdk load` in a board's GDB
"""

import argparse
import sys
from collections.abc import Iterator

from rvjdk.base import ui
from rvjdk.commands import options
from rvjdk.debug import table
from rvjdk.intrinsics import Stub, registry, starter
from rvjdk.intrinsics.kit import mistakes
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.jvm import off_switches
from rvjdk.suites import userstubs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_intrinsics(parser)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--new", metavar="NAME", help="print a starting file for this stub")
    action.add_argument("--gdb", action="store_true", help="print the table of arguments that the GDB scripts read")


def run(args: argparse.Namespace) -> int:
    options.refuse_rest(args)
    options.load_intrinsics(args)
    if args.new is not None:
        sys.stdout.write(starter.text(args.new))
    elif args.gdb:
        sys.stdout.write(table.as_json())
    else:
        _list(only_users=bool(args.intrinsics))
    return 0


def _remarks(stub: Stub) -> Iterator[str]:
    is_library, is_inlined = registry.is_library(stub.name), isinstance(stub, Inlined)
    # HotSpot has no name in vmIntrinsics for the library's stubs, nor for what C2 emits by itself.
    if not is_library or (isinstance(stub, Inlined) and stub.method):
        yield f"{off_switches.by_switch(stub)} turns it off"
    if is_inlined:
        yield "C2 inlines it"
    if is_library or stub.name in registry.sets()["core"]:
        yield f"in `{'library' if is_library else 'core'}`"


def _list(*, only_users: bool) -> None:
    stubs = [stub for stub in registry.stubs().values() if mistakes.is_users(stub) or not only_users]
    userstubs.vet([stub.name for stub in stubs])
    for stub in stubs:
        ui.output.print(f"{stub.name}  ({'; '.join(_remarks(stub))})")
        ui.output.print(f"    {stub.signature}")
    if not only_users:
        ui.output.print(f"\nFor any other stub, {registry.how_to_add('NAME')}.")
