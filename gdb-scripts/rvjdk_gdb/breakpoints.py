"""Breakpoints on stubs that do not exist yet, and on the functions in which C2 plants calls to them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import gdb

from rvjdk_gdb import calls, compiler, routines, stubs, target
from rvjdk_gdb.routines import ROUTINES, Routine

_INLINE = "LibraryCallKit::inline_"


@dataclass
class Request:
    """What the user asked to stop at. It becomes GDB breakpoints once their addresses are known."""

    pattern: str
    condition: str = ""
    hits: int = 0
    placed: list[gdb.Breakpoint] = field(default_factory=list)


_on_stubs: list[Request] = []
_on_inlines: list[Request] = []


class Stop(gdb.Breakpoint):
    """`describe` gives what to say at a stop, or None to go on."""

    def __init__(self, request: Request, address: int, describe: Callable[[], str | None]) -> None:
        super().__init__(f"*{address:#x}")
        self.request, self.describe, self.message = request, describe, ""
        request.placed.append(self)

    def stop(self) -> bool:
        self.message = self.describe() or ""
        return bool(self.message)


def on_stub(pattern: str, condition: str = "") -> Request:
    request = Request(pattern, condition)
    existing = [stub for stub in stubs.known if routines.matches(stub.name, pattern)]
    described = [routine for routine in ROUTINES.values() if routines.matches(routine.name, pattern)]
    if condition:
        for routine in described:
            _check_condition(condition, routine)
    _on_stubs.append(request)
    for stub in existing:
        _place_on_stub(request, stub)
    if not existing:
        doubt = "" if described else " It is none of the crypto stubs that `help rvjdk break-stub` lists."
        print(f"Will stop in {pattern} once HotSpot has generated it.{doubt}")
    return request


def _check_condition(condition: str, routine: Routine) -> None:
    try:
        gdb.execute(f"whatis {calls.over_arguments(condition, routine, [0] * 8)}", to_string=True)
    except gdb.error as error:
        names = ", ".join(argument.name for argument in routine.arguments)
        raise gdb.GdbError(f"Bad condition: {error} The arguments of {routine.name} are {names}.") from None


def _place_on_stub(request: Request, stub: stubs.Stub) -> None:
    def describe() -> str | None:
        if request.condition and not gdb.parse_and_eval(
            calls.over_arguments(request.condition, ROUTINES.get(stub.name))
        ):
            return None
        return f"Entered {stub.name} at {stub.entry:#x}\n{calls.current().describe()}"

    if routines.matches(stub.name, request.pattern):
        Stop(request, stub.entry, describe)


def on_inline(pattern: str) -> Request:
    request = Request(pattern)
    if stubs.has_libjvm():
        _place_on_inlines(request)
        if not request.placed:
            raise gdb.GdbError("`info functions LibraryCallKit::inline_` lists those that there are.")
    else:
        print(f"Will stop when C2 compiles {'a crypto intrinsic' if pattern == 'crypto' else pattern}.")
    _on_inlines.append(request)
    return request


def _place_on_inlines(request: Request) -> None:
    wanted = routines.matching("*" if request.pattern == "crypto" else request.pattern)
    for name, addresses in target.functions(_INLINE).items():
        own = [routine for routine in wanted if name in routine.inlines]
        if own or (not wanted and routines.matches(name, request.pattern)):
            for address in addresses:
                Stop(request, address, _describer(name, own))
    if not request.placed:
        print(f"rvjdk: this JVM has no {_INLINE} function for {request.pattern}.")


def _describer(function: str, candidates: list[Routine]) -> Callable[[], str | None]:
    def describe() -> str | None:
        callee, root = compiler.methods(target.register("a0"))
        chosen = [routine.name for routine in candidates if callee is None or re.search(routine.method, callee)]
        if candidates and not chosen:
            return None
        lines = [f"C2 is compiling the intrinsic {' or '.join(chosen) or function}"]
        lines.append(f"  for {callee or 'a method that cannot be read'}" + (f", within {root}" if root else ""))
        for name in chosen:
            if stub := stubs.named(name):
                lines.append(f"  its stub {name} is at {stub.entry:#x}")
            else:
                lines.append(f"  there is no stub {name} on this CPU")
        return "\n".join(lines)

    return describe


def _on_stop(event: gdb.StopEvent) -> None:
    for hit in getattr(event, "breakpoints", ()):
        if isinstance(hit, Stop) and hit.message:
            hit.request.hits += 1
            print(hit.message)


def _on_exit(_: object) -> None:
    """The requests stay for the next run."""
    for request in (*_on_stubs, *_on_inlines):
        while request.placed:
            if (placed := request.placed.pop()).is_valid():
                placed.delete()


def _on_new_stub(stub: stubs.Stub) -> None:
    for request in _on_stubs:
        _place_on_stub(request, stub)


def _on_libjvm() -> None:
    for request in _on_inlines:
        _place_on_inlines(request)


def install() -> None:
    stubs.on_new_stub.append(_on_new_stub)
    stubs.on_libjvm.append(_on_libjvm)
    gdb.events.stop.connect(_on_stop)
    gdb.events.exited.connect(_on_exit)
