"""The one ssh connection to a board. It is the user's own ssh, with their configuration, keys and known hosts."""

import atexit
import contextlib
import os
import re
import select
import shlex
import socket
import subprocess
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from rvjdk.base import process, ui
from rvjdk.base.errors import BadInput, BoardLost, HarnessError, RvjdkError
from rvjdk.base.log import ignoring
from rvjdk.machines.board import description
from rvjdk.machines.board.description import Board
from rvjdk.machines.peer import build_peer

FORMAT = 1
"""Of rvjdk's folder on a board."""
SSH_VARIABLE, FOLDER_VARIABLE = "RVJDK_SSH", "RVJDK_BOARD_DIR"
_DESTINATION = re.compile(r"[\w\[][\w.@:%+/\[\]-]*", re.ASCII)
# Such a path is the same word to every shell, and in every option of a JVM.
_PLAIN_PATH = re.compile(r"/[\w./+-]+", re.ASCII)
# Whatever the user's configuration asks for: no terminal, no command of its own, and nothing of the host's forwarded.
_EVERY_SESSION = ("-T", "-a", "-x", "-oClearAllForwardings=yes", "-oRemoteCommand=none", "-oPermitLocalCommand=no")
_FIRST_SESSION = ("-oControlMaster=yes", "-oControlPersist=no", "-oServerAliveInterval=5", "-oServerAliveCountMax=6")
# Without the shared connection, ssh would make a new one.
_LATER_SESSIONS = ("-oControlMaster=no", "-oBatchMode=yes", "-oProxyCommand=false")
_REFUSALS = {
    "Could not resolve hostname": "the host is unknown",
    "REMOTE HOST IDENTIFICATION HAS CHANGED": "its host key has changed",
    "Host key verification failed": "its host key is not known; log in once with ssh itself",
    r"Permission denied \(|Too many authentication failures": "it refuses your key",
    "Can't open user config file|Bad configuration option": "ssh refuses its configuration",
}
_PART, _END = "rvjdk-part", "rvjdk-end"
_ANSWER_TIMEOUT = 120
_ENTER = f"""\
echo {_PART} machine; uname -sm; echo {_PART} folder
[ "$(uname -sm)" = 'Linux riscv64' ] && umask 077 && mkdir -p -- "$folder/board-v{FORMAT}" &&
    cd -P -- "$folder/board-v{FORMAT}" && pwd -P"""
_DESCRIBE = f"""\
echo {_PART} cpuinfo; cat /proc/cpuinfo; echo {_PART} kernel; uname -r; echo {_PART} memory; cat /proc/meminfo
echo {_PART} model; {{ cat /proc/device-tree/model || cat /sys/class/dmi/id/product_name; }} 2>/dev/null; echo
echo {_PART} cores; ./$helper describe; status=$?; echo {_PART} status; echo $status"""


@dataclass(frozen=True)
class Link:
    """All that any process of a check needs to open a session. `root` is rvjdk's folder on the board."""

    destination: str
    ssh: tuple[str, ...]
    control: Path
    root: str = ""
    helper: str = ""

    def command(self, remote: str, options: tuple[str, ...] = _LATER_SESSIONS) -> list[str]:
        return [*self.ssh, *_EVERY_SESSION, *options, "-S", str(self.control), "--", self.destination, remote]

    def lost(self, cause: str) -> BoardLost:
        return BoardLost(f"lost the board: {cause}")

    def trouble(self, text: str) -> HarnessError:
        advice = f"{FOLDER_VARIABLE} names another folder"
        if re.search("No space left|[Qq]uota exceeded", text):
            return HarnessError(f"the folder {self.root} on the board is full ({text}); {advice}")
        return HarnessError(f"cannot use the folder {self.root} on the board ({text}); {advice}")


def parse_destination(text: str) -> str:
    if not _DESTINATION.fullmatch(destination := text.strip()):
        advice = f"give it as [USER@]HOST or ssh://[USER@]HOST:PORT, and ssh's options in {SSH_VARIABLE}"
        raise BadInput(f"--board {text!r} is no destination for ssh: {advice}")
    return destination


_open: dict[str, tuple["_Shell", Link, Board]] = {}
_connecting = threading.Lock()


def connect(destination: str) -> tuple[Link, Board]:
    """The connection lasts as long as this process. One that was lost is made again."""
    with _connecting:
        if destination not in _open or not _open[destination][0].is_alive:
            with contextlib.ExitStack() as stack:
                helper = build_peer(Path(__file__).with_name("helper"))
                control = stack.enter_context(process.private_folder()) / "ssh"
                link = Link(parse_destination(destination), _ssh(), control)
                shell = stack.enter_context(_log_in(link))
                _open[destination] = shell, *_set_up(shell, link, helper)
                atexit.register(stack.pop_all().close)
        return _open[destination][1:]


def _ssh() -> tuple[str, ...]:
    try:
        words = shlex.split(os.environ.get(SSH_VARIABLE, ""))
    except ValueError as error:
        raise BadInput(f"{SSH_VARIABLE} is no command: {error}") from error
    return tuple(os.path.expanduser(word) for word in words or ["ssh"])  # noqa: PTH111 (most words are no paths)


class _Shell:
    """The first session, which holds the connection. It ends when this process does, however that ends."""

    def __init__(self, link: Link, ssh: "subprocess.Popen[bytes]", stream: socket.socket, log: IO[bytes]) -> None:
        self._link, self._ssh, self._stream, self._log = link, ssh, stream, log
        self._has_answered = False

    @property
    def is_alive(self) -> bool:
        return self._ssh.poll() is None

    def ask(self, script: str, **variables: str) -> dict[str, str]:
        """By part: what the script prints. The first answer may wait for the user to type a password."""
        settings = "".join(f"{name}={shlex.quote(value)}\n" for name, value in variables.items())
        received = b""
        try:
            self._stream.sendall(os.fsencode(f"{settings}{{ {script}\n}} 2>&1 </dev/null; echo; echo {_END}\n"))
            while f"\n{_END}\n".encode() not in received:
                if not select.select([self._stream], [], [], _ANSWER_TIMEOUT if self._has_answered else None)[0]:
                    raise self._link.lost(f"it did not answer within {_ANSWER_TIMEOUT} s")
                received += (data := self._stream.recv(1 << 16))
                if not data:
                    raise ConnectionResetError
        except OSError:
            raise self._refusal() from None
        self._has_answered = True
        _, *parts = re.split(rf"{_PART} (\w+)\n", received.decode(errors="replace").partition(f"\n{_END}\n")[0])
        return dict(zip(parts[::2], parts[1::2], strict=True))

    def _refusal(self) -> RvjdkError:
        with ignoring(subprocess.TimeoutExpired):
            self._ssh.wait(5)
        ending = process.Finished(self._ssh.returncode, process.tail(self._log), 0)
        said = ui.printable(ending.last_lines(2)) or f"ssh {ending.describe()}"
        for pattern, cause in _REFUSALS.items():
            if re.search(pattern, ending.output):
                return BadInput(f"cannot log in to {self._link.destination}: {cause} ({said})")
        return (
            self._link.lost(said) if self._has_answered else BoardLost(f"cannot reach {self._link.destination}: {said}")
        )


@contextlib.contextmanager
def _log_in(link: Link) -> Iterator[_Shell]:
    command = link.command("sh", (*_FIRST_SESSION, "-oConnectTimeout=30"))
    process.log_command(command)
    ours, theirs = socket.socketpair()
    with ours, process.memory_file() as log:
        try:
            # In this process's group, so that it may ask for a password on the terminal.
            with theirs:
                ssh = subprocess.Popen(command, stdin=theirs.fileno(), stdout=theirs.fileno(), stderr=log)
        except OSError as error:
            raise BadInput(f"cannot start {command[0]}, which --board needs: {error.strerror}") from error
        try:
            yield _Shell(link, ssh, ours, log)
        finally:
            ours.close()
            with ignoring(subprocess.TimeoutExpired):
                ssh.wait(2)
            ssh.kill()
            ssh.wait()


def _set_up(shell: _Shell, link: Link, helper: Path) -> tuple[Link, Board]:
    chosen, name = os.environ.get(FOLDER_VARIABLE, "").strip(), link.destination
    # ssh starts in the home folder.
    found = shell.ask(_ENTER, folder=chosen.removeprefix("~/") or ".cache/rvjdk")
    machine, root = (ui.printable(found.get(part, "").strip()) for part in ("machine", "folder"))
    if machine != "Linux riscv64":
        raise BadInput(f"{name} is no riscv64 board with Linux: `uname -sm` there says {machine or 'nothing'}")
    if not _PLAIN_PATH.fullmatch(root):
        cause = "a JVM's options cannot hold its path" if root.startswith("/") else "it cannot be made"
        raise BadInput(f"cannot use rvjdk's folder on {name}: {cause} ({root}); {FOLDER_VARIABLE} names another")
    link = Link(name, link.ssh, link.control, root, f"{root}/{helper.parent.name}")
    facts = shell.ask(_DESCRIBE, helper=helper.parent.name)
    if facts.get("status", "").strip() != "0":
        _send_helper(link, helper)
        facts = shell.ask(_DESCRIBE, helper=helper.parent.name)
    if facts.get("status", "").strip() != "0":
        said = ui.printable(facts.get("cores", "").strip())
        if "denied" in said:
            raise BadInput(
                f"{root} on {name} lets no program run, as if mounted noexec; {FOLDER_VARIABLE} names another"
            )
        raise HarnessError(f"rvjdk's helper does not run on {name}: {said}")
    try:
        return link, description.parse(facts, os.environ.get(description.CORES_VARIABLE, ""))
    except BadInput as error:
        raise BadInput(f"cannot use {name}: {error}") from error


def _send_helper(link: Link, helper: Path) -> None:
    """The same words in any login shell. A cut-off copy never gets the helper's name."""
    side, size = f"{link.helper}.{os.urandom(4).hex()}", helper.stat().st_size
    steps = [f"cat >{side}", f"test $(wc -c <{side}) -eq {size}", f"chmod 700 {side}", f"mv {side} {link.helper}"]
    command = link.command(f"sh -c '{' && '.join(steps)} || {{ rm -f {side}; exit 1; }}'")
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with helper.open("rb") as content, process.supervised(command, stdin=content, **streams) as ssh:
        said = process.Finished(None, ssh.communicate()[0].decode(errors="replace"), 0).last_lines(1)
    if ssh.returncode == 1:
        raise link.trouble(ui.printable(said))
    if ssh.returncode != 0:
        raise link.lost("the connection was dropped")
