"""Runs inside GDB: connects, goes to the first stop and carries out the user's commands.

$RVJDK_DEBUG_ORDERS names its orders, as debug/session.py writes them.
"""

import contextlib
import io
import json
import os
from pathlib import Path
from typing import Any

import gdb

from rvjdk_gdb import breakpoints, stubs, target

NOT_REACHED, FAILED = 1, 3


class Driver:
    def __init__(self, orders: dict[str, Any]) -> None:
        self._orders = orders
        self._requests: list[breakpoints.Request] = []
        self._waiting: list[str] = orders["stubs"]

    def run(self) -> int:
        try:
            gdb.execute(f"with suppress-cli-notifications -- target remote {self._orders['socket']}", to_string=True)
            with contextlib.redirect_stdout(io.StringIO()) if self._orders["quiet"] else contextlib.nullcontext():
                self._go_to_first_stop()
            if self._requests and not any(request.hits for request in self._requests):
                return self._not_reached()
            if self._orders["offset"] is not None:
                self._go_to_leak()
            for command in self._orders["commands"]:
                gdb.execute(command)
        except gdb.error as error:
            gdb.write(f"rvjdk: GDB failed: {error}\n", gdb.STDERR)
            return FAILED
        has_ended = gdb.selected_thread() is None
        return self._not_reached() if has_ended and not all(request.hits for request in self._requests) else 0

    def _go_to_first_stop(self) -> None:
        """With both kinds, the stub is wanted after its compilation, though a lower tier may call it earlier."""
        if self._orders["inlines"]:
            self._requests += map(breakpoints.on_inline, self._orders["inlines"])
            gdb.execute("continue", to_string=self._orders["quiet"])
            if not any(request.hits for request in self._requests):
                return
            # C2 compiles a method several times; the next stop should be the stub.
            for request in self._requests if self._waiting else ():
                for placed in request.placed:
                    placed.enabled = False
        self._requests += [breakpoints.on_stub(name, self._orders["condition"]) for name in self._waiting]
        if self._waiting and not self._orders["inlines"]:
            gdb.execute("continue", to_string=self._orders["quiet"])

    def _go_to_leak(self) -> None:
        """The breakpoint stays, so that `continue` comes back to it, and then reaches it with the second input."""
        stub, offset = stubs.named(self._waiting[0]), self._orders["offset"]
        if stub is None or offset >= stub.end - stub.start:
            raise gdb.error(f"the case's leak lies outside this JVM's {self._waiting[0]}")
        gdb.Breakpoint(f"*{stub.start + offset:#x}")
        if target.register("pc") != stub.start + offset:
            gdb.execute("continue")
        if gdb.selected_thread() and target.register("pc") == stub.start + offset:
            gdb.execute("x/i $pc")

    def _not_reached(self) -> int:
        missed = ", ".join(request.pattern for request in self._requests if not request.hits)
        gdb.write(f"rvjdk: the breakpoint on {missed} was never reached\n", gdb.STDERR)
        return NOT_REACHED


def main() -> None:
    orders = json.loads(Path(os.environ["RVJDK_DEBUG_ORDERS"]).read_text())
    # GDB's own status says nothing about a script that failed, so the verdict goes through a file.
    verdict = Path(orders["verdict"])
    verdict.write_text("0")
    try:
        verdict.write_text(str(Driver(orders).run()))
    except Exception:
        verdict.write_text(str(FAILED))
        raise


main()
