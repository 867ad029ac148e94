"""The `rvjdk` commands. Their docstrings are GDB's help."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Callable
from pathlib import Path

import gdb

from rvjdk_gdb import (
    breakpoints,
    calls,
    comparison,
    lines,
    linetable,
    routines,
    signals,
    stubs,
    target,
    tracefile,
    tracer,
    vectors,
)


def _break_stub(text: str) -> None:
    """Stop at the entry of a stub, even one that does not exist yet.
    Usage: rvjdk break-stub NAME [if CONDITION]

    NAME may hold * and ?. CONDITION is an expression over the stub's arguments:
      rvjdk break-stub updateBytesCRC32 if len > 600 && buf[0] == 0xff
    The crypto stubs and their arguments are:
    """
    found = re.fullmatch(r"(\S+)(?:\s+if\b\s*(.+))?", text)
    if not found:
        raise gdb.GdbError("Usage: rvjdk break-stub NAME [if CONDITION]")
    breakpoints.on_stub(found[1], found[2] or "")


def _break_inline(text: str) -> None:
    """Stop when C2 compiles an intrinsic, in its LibraryCallKit::inline_* function.
    Usage: rvjdk break-inline [NAME]

    NAME is a stub's name, or that of any inline_* function, and may hold * and ?.
    Without it, this stops at every crypto and checksum intrinsic.
    """
    breakpoints.on_inline(text or "crypto")


def _stubs(text: str) -> None:
    """List the stubs that HotSpot has generated so far.
    Usage: rvjdk stubs [PATTERN]

    Without PATTERN it lists the crypto and checksum stubs; * lists all.
    Each has a symbol of its name, as in `disassemble updateBytesCRC32`.
    """
    target.require_running()
    stubs.refresh()
    if text:
        chosen = [stub for stub in stubs.known if routines.matches(stub.name, text)]
    else:
        chosen = [stub for stub in stubs.known if routines.is_crypto(stub.name)]
    print(
        "\n".join(f"{stub.start:#x} {stub.end - stub.start:6} bytes  {stub.name}" for stub in chosen)
        or "No such stub yet."
    )


def _args(text: str) -> None:
    """Print the arguments of the stub that this thread is in, with buffers in hex.
    Usage: rvjdk args [BYTES]

    BYTES is how much of each buffer to print (default: 64).
    """
    print(calls.current().describe(_count(text, calls.USUAL_BYTES)))


def _finish(text: str) -> None:
    """Run until the stub returns, and print its result and the buffers that it writes.
    Usage: rvjdk finish
    """
    calls.finish()


def _vectors(text: str) -> None:
    """Print vector registers as the current vtype and vl see them, with the tail marked.
    Usage: rvjdk vectors [REGISTER...]

    Example: rvjdk vectors v4 v8
    """
    target.require_running()
    names = text.replace(",", " ").replace("$", "").lower().split()
    if odd := [name for name in names if name not in [f"v{number}" for number in range(32)]]:
        raise gdb.GdbError(f"{odd[0]} is not one of v0 to v31.")
    print(vectors.describe([int(name[1:]) for name in names]))


def _trace(text: str) -> None:
    """Step through one call of a stub, and write each instruction and the registers that it changed to a file.
    Usage: rvjdk trace FILE [LIMIT]

    The thread must be at the stub's entry. The trace ends after LIMIT instructions (default: 100000).
    """
    words = gdb.string_to_argv(text)
    if len(words) not in (1, 2):
        raise gdb.GdbError("Usage: rvjdk trace FILE [LIMIT]")
    tracer.trace(Path(words[0]).expanduser(), _count("".join(words[1:]), tracer.USUAL_LIMIT))


def _compare(text: str) -> None:
    """Find the first instruction at which the live values of two traces part.
    Usage: rvjdk compare FILE FILE

    The traces are of one case on two CPUs. A difference counts if it reaches a store, a branch or the result.
    """
    files = [Path(word).expanduser() for word in gdb.string_to_argv(text)]
    if len(files) != 2:
        raise gdb.GdbError("Usage: rvjdk compare FILE FILE")
    print(comparison.compare(tracefile.load(files[0]), tracefile.load(files[1]), (files[0].stem, files[1].stem)))


def _load(text: str) -> None:
    """Learn the arguments of stubs of your own.
    Usage: rvjdk load FILE

    FILE is what `rvjdk intrinsics --gdb --intrinsics YOURS.py` prints. `rvjdk debug` loads it by itself.
    """
    words = gdb.string_to_argv(text)
    if len(words) != 1:
        raise gdb.GdbError("Usage: rvjdk load FILE")
    routines.load(Path(words[0]).expanduser())


def _load_lines(text: str) -> None:
    """Learn the generator's line for each instruction of the stubs.
    Usage: rvjdk load-lines FILE

    `rvjdk debug --write-lines FILE` writes it for a JDK and a CPU. `rvjdk debug` loads it by itself.
    Then `list`, `info line`, `break FILE:LINE`, `next`, `bt` and `disassemble /s` work in generated code.
    """
    words = gdb.string_to_argv(text)
    if len(words) != 1:
        raise gdb.GdbError("Usage: rvjdk load-lines FILE")
    stubs.use_lines(linetable.load(Path(words[0]).expanduser()))


def _where(text: str) -> None:
    """Print the instruction that this thread is at, the line that emitted it, and the calls that led there.
    Usage: rvjdk where
    """
    target.require_running()
    if stubs.at(target.register("pc")) is None:
        raise gdb.GdbError("This thread is not in a stub. `rvjdk break-stub NAME` stops in one.")
    print(lines.describe_place())


def _count(text: str, usual: int) -> int:
    if text and not text.isdecimal():
        raise gdb.GdbError(f"{text} is not a number.")
    return int(text or usual)


class _Prefix(gdb.Command):
    """Commands for HotSpot's RISC-V crypto and checksum stubs.

    HotSpot's own signals are passed on without a stop. A fault inside a crypto stub does stop.
    """

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f"There is no command `rvjdk {argument}`. Try `help rvjdk`.")
        gdb.execute("help rvjdk")


class _Command(gdb.Command):
    def __init__(self, action: Callable[[str], None], completion: str = "", more_help: str = "") -> None:
        self.__doc__ = inspect.cleandoc(action.__doc__ or "") + more_help
        self._action, self._completion = action, completion
        super().__init__("rvjdk " + action.__name__.strip("_").replace("_", "-"), gdb.COMMAND_USER)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        try:
            self._action(argument.strip())
        except (OSError, ValueError, gdb.error) as error:
            raise gdb.GdbError(str(error)) from None

    def complete(self, text: str, word: str) -> object:
        if self._completion == "file":
            return gdb.COMPLETE_FILENAME
        names = {*routines.ROUTINES, *(stub.name for stub in stubs.known)} if self._completion else set()
        return sorted(name for name in names if name.startswith(word or ""))


_is_installed = False


def install() -> None:
    global _is_installed
    if _is_installed:
        return
    _is_installed = True
    _Prefix.__doc__ = inspect.cleandoc(_Prefix.__doc__ or "")
    _Prefix("rvjdk", gdb.COMMAND_USER, gdb.COMPLETE_COMMAND, True)
    signatures = [f"{r.name}({', '.join(a.name for a in r.arguments)})" for r in routines.ROUTINES.values()]
    _Command(_break_stub, "stub", "\n" + textwrap.indent("\n".join(signatures), "  "))
    for action in (_break_inline, _stubs):
        _Command(action, "stub")
    for action in (_trace, _compare, _load, _load_lines):
        _Command(action, "file")
    for action in (_args, _finish, _vectors, _where):
        _Command(action)
    try:
        from rvjdk_gdb import disassembler
    except ImportError:
        print("rvjdk: vector instructions will not be decoded; that needs GDB 13 or later.")
    else:
        disassembler.install()
    signals.install()
    breakpoints.install()
    lines.install()
    stubs.install()
