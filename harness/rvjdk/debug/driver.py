"""Runs inside GDB: connects, goes to the first stop and carries out the user's commands.

$RVJDK_DEBUG_ORDERS names its orders, as debug/session.py writes them.
"""

import contextlib
import io
import json
import os
import re
from pathlib import Path
from typing import Any

import gdb

from rvjdk_gdb import breakpoints, stubs, target

NOT_REACHED, FAILED = 1, 3


class Driver:
    def __init__(self, orders: dict[str, Any]) -> None:
        self._orders = orders
        self._requests: list[breakpoints.Request] = []
        self._on_lines: dict[str, gdb.Breakpoint] = {}
        self._reached: set[str] = set()
        self._waiting: list[str] = orders["stubs"]
        gdb.events.stop.connect(self._on_stop)

    def run(self) -> int:
        try:
            gdb.execute(f"with suppress-cli-notifications -- target remote {self._orders['socket']}", to_string=True)
            with contextlib.redirect_stdout(io.StringIO()) if self._orders["quiet"] else contextlib.nullcontext():
                self._go_to_first_stop()
            if self._requests and not any(request.hits for request in self._requests):
                return self._not_reached()
            if self._orders["lines"]:
                if not self._go_to_line():
                    return self._not_reached()
            elif self._orders["offset"] is not None:
                self._go_to_leak()
            for command in self._orders["commands"]:
                gdb.execute(command)
        except gdb.error as error:
            gdb.write(f"rvjdk: GDB failed: {error}\n", gdb.STDERR)
            return FAILED
        return self._not_reached() if gdb.selected_thread() is None and self._missed() else 0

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

    def _go_to_line(self) -> bool:
        """The stop at the stub's entry has done its work, and each further call would only repeat it."""
        for place in self._orders["lines"]:
            said = gdb.execute(f"break {place}", to_string=True) or ""
            gdb.write("".join(re.findall(r"(?m)^rvjdk: .*\n", said)))
            self._on_lines[place] = next(point for point in reversed(gdb.breakpoints()) if point.visible)
        if self._orders["inlines"]:
            return True
        for request in self._requests:
            for placed in request.placed:
                placed.enabled = False
        for place, point in self._on_lines.items() if self._requests else ():
            if any(location.address == target.register("pc") for location in point.locations):
                self._reached.add(place)
                return True
        gdb.execute("continue")
        return bool(self._reached)

    def _on_stop(self, event: gdb.StopEvent) -> None:
        hits = getattr(event, "breakpoints", ())
        self._reached |= {place for place, point in self._on_lines.items() if point in hits}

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

    def _missed(self) -> list[str]:
        patterns = [request.pattern for request in self._requests if not request.hits]
        return patterns + [place for place in self._on_lines if place not in self._reached]

    def _not_reached(self) -> int:
        missed = ", ".join(self._missed())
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
