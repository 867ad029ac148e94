"""Say which tools were found, what is missing or too old, and what that hides. It downloads nothing by itself.

examples:
  rvjdk doctor
  rvjdk doctor --fetch                  get everything now, to work offline later
  rvjdk doctor --qemu /usr/bin/qemu-riscv64 --jdk ~/jdk
  rvjdk doctor --backend system         also boot the guest, fetching what that needs
"""

import argparse
import contextlib
import functools
import platform
import shutil
from collections.abc import Callable

from rvjdk.base import cache, ui
from rvjdk.base.errors import BadInput, RvjdkError
from rvjdk.base.log import swallowed
from rvjdk.commands import options
from rvjdk.jvm import lines
from rvjdk.jvm.target import Target, known_flags
from rvjdk.machines.system.machine import SystemMachine
from rvjdk.machines.user import UserMachine
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.jtreg import sources
from rvjdk.tools import jdk, strict_qemu
from rvjdk.tools.build import builder
from rvjdk.tools.debian import origin, parts
from rvjdk.tools.qemu import Qemu, find_qemu

_NEEDED_FOR = {
    "sysroot": "every command",
    "host-jre": "the suites that run Java",
    "cross-gcc": "every check",
    "jtreg": "the jtreg suite",
    "gdb": "rvjdk debug",
    "llvm": "cycle estimates",
    "qemu-system": "system mode",
    "kernel": "system mode without --image",
    "guest-tools": "system mode",
}
_SPACE_NEEDED = 3 << 30


class _Doctor:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._spec = options.machine_spec(args)
        self._choice_error: BadInput | None = None
        try:
            self._spec = options.target_spec(args)
        except BadInput as error:
            swallowed(error)
            self._choice_error = error
        self._qemu: Qemu | None = None
        self._jdk: jdk.Jdk | None = None
        self.status = 0

    def examine(self, subject: str, look: Callable[[], tuple[str, str]]) -> None:
        try:
            state, text = look()
        except RvjdkError as error:
            state, text = "problem", str(error)
            self.status = self.status or error.exit_status
        ui.output.print(f"{state:8} {subject:12} {text}")

    def storage(self) -> tuple[str, str]:
        root = cache.root()
        free = shutil.disk_usage(next(folder for folder in (root, *root.parents) if folder.exists())).free
        advice = "; a first set-up needs about 3 GB" if free < _SPACE_NEEDED else ""
        return "warning" if advice else "ok", f"{root.parent} ({free / 1e9:.0f} GB free{advice})"

    def mirror(self) -> tuple[str, str]:
        return "ok", origin.describe()

    def part(self, name: str) -> tuple[str, str]:
        found = parts.fetch(name) if self._args.fetch else parts.cached(name)
        if found is None:
            return _missing(_NEEDED_FOR[name], is_damaged=parts.is_damaged(name))
        return "ok", f"{parts.upstream_version(found.version)} from Debian {found.suite}"

    def qemu(self) -> tuple[str, str]:
        own = None if self._spec.backend == "system" else self._spec.qemu
        if options.word(own or "") == "strict" and not (self._args.fetch or strict_qemu.cached()):
            return "missing", "built on first use or by --fetch, from Debian's source"
        if own is None and not (self._args.fetch or parts.cached("qemu")):
            return _missing("every command", is_damaged=parts.is_damaged("qemu"))
        self._qemu = qemu = find_qemu(own)
        return "too old" if qemu.blind_spots else "ok", "; ".join([f"{qemu.title} at {qemu.path}", *qemu.blind_spots])

    def jdk(self) -> tuple[str, str]:
        if self._choice_error:
            raise self._choice_error
        if source := self._spec.source:
            # A build may download much, so it has to be asked for.
            if not (self._args.source or self._args.fetch or builder.is_built(source.request)):
                return "missing", f"built from {source.folder} on first use, or by --fetch"
        elif self._args.jdk is None and not (
            self._args.fetch or self._args.symbols or parts.cached("jre", int(jdk.DEFAULT))
        ):
            return _missing("a check without --jdk", is_damaged=parts.is_damaged("jre", int(jdk.DEFAULT)))
        argument = self._spec.built().jdk
        if self._args.fetch:
            jdk.fetch_programs(argument)
        self._jdk = found = jdk.default() if argument is None else jdk.resolve(argument)
        text = f"{found.version} at {found.home}"
        if self._qemu and parts.cached("sysroot"):
            flags = known_flags(Target(found, UserMachine(self._qemu, jdk.sysroot(found))))
            vector_flags = " ".join(sorted(flag for flag in flags if flag.startswith("UseZv")))
            text += f"; it starts, and knows {vector_flags or 'no flag for vector crypto'}"
        return "ok", text

    def source_lines(self) -> tuple[str, str]:
        if self._jdk is None:
            return "optional", "there is no JDK yet"
        if self._args.symbols:
            if not self._jdk.is_fetched:
                raise BadInput("--symbols is for Debian's JDKs, such as --jdk 26")
            lines.fetch_debians(self._jdk)
        why = lines.why_none(self._jdk)
        return ("optional", why) if why else ("ok", "each instruction gets the line that generated it")

    def guest(self) -> tuple[str, str]:
        consoles = cache.root() / "consoles"
        system = self._spec.target(consoles, consoles).machine
        assert isinstance(system, SystemMachine)
        with contextlib.closing(system.boot(Profile())) as guest:
            guest.console.unlink()
        text = f"{system.image.origin or system.image.kernel.parent} boots on QEMU {system.emulator.version}"
        return "too old" if system.emulator.blind_spots else "ok", "; ".join([text, *system.emulator.blind_spots])

    def tests(self) -> tuple[str, str]:
        if self._jdk is None or not (self._args.fetch or self._jdk.own_tests or sources.is_cached(self._jdk)):
            return _missing("the jtreg suite without --test-root")
        return "ok", str(sources.matching_root(self._jdk))


def _missing(purpose: str, *, is_damaged: bool = False) -> tuple[str, str]:
    if is_damaged:
        return "damaged", f"fetched again on next use or by --fetch; offline, this stops {purpose}"
    return "missing", f"fetched on first use or by --fetch; offline, this stops {purpose}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    parser.add_argument("--fetch", action="store_true", help="download what is missing")
    parser.add_argument(
        "--symbols", action="store_true", help="download a Debian JDK's debug symbols, for source lines"
    )


def run(args: argparse.Namespace) -> int:
    options.refuse_rest(args)
    doctor = _Doctor(args)
    doctor.examine("python", lambda: ("ok", platform.python_version()))
    doctor.examine("cache", doctor.storage)
    doctor.examine("mirror", doctor.mirror)
    doctor.examine("qemu", doctor.qemu)
    for name in _NEEDED_FOR:
        doctor.examine(name, functools.partial(doctor.part, name))
    doctor.examine("jdk", doctor.jdk)
    doctor.examine("lines", doctor.source_lines)
    doctor.examine("tests", doctor.tests)
    if options.machine_spec(args).backend == "system":
        doctor.examine("guest", doctor.guest)
    return doctor.status
