"""GDB's side. GDB is only ever given paths in a private folder, so no text of the user's becomes a command."""

import contextlib
import json
import socket
import subprocess
import sys
import termios
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rvjdk.base import process, resources, ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import ignoring
from rvjdk.debug import server, table
from rvjdk.debug.server import Debuggee
from rvjdk.jvm.target import Target
from rvjdk.riscv.profiles import Profile
from rvjdk.tools.debian import parts

_SETTINGS = """\
set confirm off
set pagination off
set print thread-events off
set print inferior-events off
set debuginfod enabled off
set auto-load python-scripts off
set remotetimeout 120
# Asked for the path of java, QEMU would send its $ and # unescaped.
set exec-file-mismatch off
set sysroot {here}/nothing
set solib-search-path {here}/libraries:{here}/jdk/lib:{here}/jdk/lib/server:{here}/agent
set debug-file-directory {here}/symbols
directory {here}/source
file {here}/jdk/bin/java
source {here}/scripts/rvjdk-gdb.py
rvjdk load {here}/routines.json
"""


@dataclass(frozen=True)
class Orders:
    """`commands` are GDB commands, or files of them. `links` are folders for GDB: agent, symbols and source."""

    inlines: Sequence[str] = ()
    stubs: Sequence[str] = ()
    condition: str = ""
    commands: Sequence[str | Path] = ()
    batch: bool = False
    links: dict[str, Path] = field(default_factory=dict)
    quiet: bool = False
    offset: int | None = None
    """In the first of `stubs`: an instruction to go on to, from its entry."""
    lines: Sequence[str] = ()
    """Each is a file's name without its folder, a colon and a number. With `stubs`, they count from the first stop."""
    line_table: str = ""


def gdb_command() -> tuple[list[str], dict[str, str]]:
    """Debian's GDB, and the environment that it needs."""
    root = parts.fetch("gdb").root
    command = [str(root / "usr/bin/gdb-multiarch"), f"--data-directory={root / 'usr/share/gdb'}", "--quiet"]
    settings = {"PYTHONHOME": str(root / "usr"), "PYTHONPATH": "", "PYTHONNOUSERSITE": "1"}
    return command, settings | {"GCONV_PATH": str(next(root.glob("usr/lib/*/gconv")))}


def run(target: Target, profile: Profile, debuggee: Debuggee, orders: Orders) -> int:
    command, environment = gdb_command()
    with process.private_listener() as listener:
        here = Path(listener.getsockname()).parent
        command += ["-x", str(_prepare(here, target, orders)), "-x", str(here / "driver.py")]
        (here / "driver.py").symlink_to(Path(__file__).with_name("driver.py"))
        commands = [_as_command(entry, here / f"script-{number}") for number, entry in enumerate(orders.commands)]
        stops = {
            "inlines": orders.inlines,
            "stubs": orders.stubs,
            "condition": orders.condition,
            "offset": orders.offset,
            "lines": orders.lines,
        }
        files = {"socket": listener.getsockname(), "verdict": str(here / "verdict")}
        (here / "orders").write_text(json.dumps({**stops, **files, "commands": commands, "quiet": orders.quiet}))
        # Whatever GDB's scripts leave behind goes with the private folder.
        environment = process.environment(
            environment | {"RVJDK_DEBUG_ORDERS": str(here / "orders"), "TMPDIR": str(here)}
        )
        with server.serving(target.machine, profile, debuggee, listener, here / "libraries"):
            status = _in_batch(command, environment) if orders.batch else _at_terminal(command, environment)
        if status < 0 or not (here / "verdict").exists():
            raise HarnessError(f"GDB {process.Finished(status, '', 0).describe()}")
        return (int((here / "verdict").read_text()) if orders.batch else 0) or status


def serve_ide(target: Target, profile: Profile, debuggee: Debuggee, orders: Orders, port: int) -> int:
    """Wait for the user's own GDB, on loopback only."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise BadInput(f"cannot listen on --port {port}: {error.strerror}") from error
    with listener, process.private_folder() as here:
        settings = _prepare(here, target, orders)
        stops = [f"rvjdk break-inline {name}" for name in orders.inlines]
        stops += [f"rvjdk break-stub {name}{orders.condition and f' if {orders.condition}'}" for name in orders.stubs]
        stops += [f"break {place}" for place in orders.lines]
        settings.write_text(settings.read_text() + "".join(f"{line}\n" for line in stops))
        with server.serving(target.machine, profile, debuggee, listener, here / "libraries") as thread:
            ui.notice("The JVM is waiting. Have a riscv64-capable GDB run:")
            print(f"source {settings}\ntarget remote 127.0.0.1:{listener.getsockname()[1]}", flush=True)
            thread.join()
    return 0


def _prepare(here: Path, target: Target, orders: Orders) -> Path:
    links = {"jdk": target.jdk.home, "scripts": resources.data_folder("gdb-scripts"), **orders.links}
    for name in ("nothing", "jdk", "scripts", "agent", "symbols", "source"):
        (here / name).symlink_to(links[name]) if name in links else (here / name).mkdir()
    (here / "routines.json").write_text(table.as_json(target.library))
    settings = _SETTINGS.format(here=here)
    if orders.line_table:
        (here / "lines.json").write_text(orders.line_table)
        settings += f"rvjdk load-lines {here}/lines.json\n"
    (here / "settings.gdb").write_text(settings)
    return here / "settings.gdb"


def _as_command(entry: str | Path, link: Path) -> str:
    if isinstance(entry, str):
        return entry
    link = link.with_suffix(".py" if entry.suffix == ".py" else ".gdb")
    link.symlink_to(entry.absolute())
    return f"source {link}"


def _in_batch(command: list[str], environment: dict[str, str]) -> int:
    with process.supervised([*command, "--nx", "--batch"], env=environment, stdin=subprocess.DEVNULL) as gdb:
        return gdb.wait()


def _at_terminal(command: list[str], environment: dict[str, str]) -> int:
    """GDB stays in the terminal's process group, and Ctrl-C is for it alone."""
    process.log_command(command)
    with process.on_sigint(lambda *_: None), _terminal_kept(), subprocess.Popen(command, env=environment) as gdb:
        try:
            return gdb.wait()
        finally:
            gdb.kill()


@contextlib.contextmanager
def _terminal_kept() -> Iterator[None]:
    settings = termios.tcgetattr(sys.stdin) if sys.stdin.isatty() else None
    try:
        yield
    finally:
        if settings:
            with ignoring(termios.error):
                termios.tcsetattr(sys.stdin, termios.TCSADRAIN, settings)
