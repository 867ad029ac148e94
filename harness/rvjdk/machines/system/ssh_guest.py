"""A guest that stands in for a board. It has an ssh server on 127.0.0.1, and no other network or file of the host's."""

import contextlib
import os
import re
import shlex
import socket
import threading
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import BadInput, GuestLost, unwritable
from rvjdk.base.log import ignoring
from rvjdk.machines.channel import Request
from rvjdk.machines.peer import Streams
from rvjdk.machines.system import image
from rvjdk.machines.system.guest import Guest
from rvjdk.machines.system.machine import BOOT_TIMEOUT, bare_command
from rvjdk.machines.user import UserMachine
from rvjdk.riscv.profiles import Profile
from rvjdk.tools.debian import parts
from rvjdk.tools.qemu import Qemu, find_qemu

HOST, CONFIG = "rvjdk-guest", "ssh_config"
MEMORY, CORES = 4096, 2
"""Half of the memory may hold files."""
_KEY, _KNOWN_HOSTS, _CONSOLE = (f"{HOST}.{suffix}" for suffix in ("key", "known_hosts", "log"))
_FIRST_LINE = "# Written by `rvjdk shell --ssh`, which removes it when it ends.\n"
_ENVIRONMENT = {"PATH": "/usr/bin"}
# $1 is the client's public key. The address is the one that QEMU forwards to.
_SET_UP = f"""\
set -e
rm /{image.INIT}
hostname {HOST}
ip link set lo up && ip link set eth0 up && ip address add 10.0.2.15/24 dev eth0
chmod 755 / && chmod 1777 /tmp
printf 'root:x:0:0::/root:/bin/sh\\nboard:x:1000:1000::/home/board:/bin/sh\\n' >/etc/passwd
for home in /root /home/board; do mkdir -p $home/.ssh && printf '%s\\n' "$1" >$home/.ssh/authorized_keys; done
chmod 700 /root && chown -R 1000:1000 /home/board
dropbearkey -t ed25519 -f /etc/host_key
"""
# No passwords and no forwarding. A connection whose client is silent ends after half a minute.
_SERVER = ["dropbear", "-F", "-E", "-s", "-j", "-k", "-K", "10", "-W", "1048576", "-r", "/etc/host_key", "-p", "22"]


def serve(qemu: Qemu, profile: Profile, folder: Path, memory: int | None) -> None:
    """Until the user ends it. `folder` has the client's configuration for as long as the guest answers."""
    if re.search(r'["\\\n]|\$\{', str(folder)):
        raise BadInput(f"--ssh {folder}: ssh's configuration cannot hold a path with a quote, a backslash or ${{")
    with _claimed(folder):
        own = image.from_debian(UserMachine(find_qemu(), parts.fetch("sysroot").root), with_ssh=True)
        process.check(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", HOST, "-f", folder / _KEY])

        def command(channel: int, monitor: int, log: int) -> list[str]:
            words = bare_command(qemu, own, profile, memory or MEMORY, channel, monitor, has_exports=False)
            words += ["-netdev", "user,id=net,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:0-:22"]
            return [*words, "-device", "virtio-net-device,netdev=net", "-smp", str(CORES)]

        with contextlib.closing(Guest(command, folder / _CONSOLE, BOOT_TIMEOUT)) as guest:
            _serve_on(guest, folder)


@contextlib.contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    def clear() -> None:
        for name in (CONFIG, _KEY, f"{_KEY}.pub", _KNOWN_HOSTS):
            (folder / name).unlink(missing_ok=True)

    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(folder / f".{HOST}.lock").acquire(timeout=0)
    except Timeout as error:
        raise BadInput(f"another `rvjdk shell --ssh` is using {folder}") from error
    except OSError as error:
        raise unwritable(folder, error) from error
    with lock:
        if (folder / CONFIG).exists() and not (folder / CONFIG).read_bytes().startswith(_FIRST_LINE.encode()):
            raise BadInput(f"{folder / CONFIG} is not rvjdk's: give --ssh another folder")
        clear()
        try:
            yield
        finally:
            clear()


def _serve_on(guest: Guest, folder: Path) -> None:
    with process.memory_file() as log:
        script = ["sh", "-c", _SET_UP, "sh", (folder / f"{_KEY}.pub").read_text().strip()]
        guest.execute(Request(script, "/", _ENVIRONMENT, ()), Streams(log.fileno(), log.fileno()), BOOT_TIMEOUT)
        output = process.tail(log)
    host_key = re.search(r"ssh-ed25519 \S+", output)
    forward = re.search(r"127\.0\.0\.1 +(\d+)", guest.tell_qemu("info usernet"))
    if host_key is None or forward is None:
        raise GuestLost(f"the guest could not set up its ssh server: {output.strip()}")
    (folder / _KNOWN_HOSTS).write_text(f"{HOST} {host_key[0]}\n")
    threading.Thread(target=_announce, args=(folder, int(forward[1])), daemon=True).start()
    with open(os.devnull, "wb") as nowhere, ignoring(KeyboardInterrupt):  # noqa: PTH123
        status = guest.execute(Request(_SERVER, "/", _ENVIRONMENT, ()), Streams(nowhere.fileno(), nowhere.fileno()))
        raise GuestLost(f"the guest's ssh server {process.Finished(status, '', 0).describe()}")


def _announce(folder: Path, port: int) -> None:
    """Once the server answers. QEMU accepts a connection before that, and drops it."""
    with ignoring(OSError):
        while True:
            with socket.create_connection(("127.0.0.1", port)) as connection, ignoring(ConnectionResetError):
                if connection.recv(4) == b"SSH-":
                    break
        place = str(folder).replace("%", "%%")
        settings = ["HostName 127.0.0.1", f"Port {port}", "User board", f"HostKeyAlias {HOST}", "IdentitiesOnly yes"]
        settings += [f'IdentityFile "{place}/{_KEY}"', f'UserKnownHostsFile "{place}/{_KNOWN_HOSTS}"']
        lines = [f"Host {HOST}", *(f"    {setting}" for setting in (*settings, "StrictHostKeyChecking yes"))]
        cache.write_atomically(folder / CONFIG, os.fsencode(_FIRST_LINE + "\n".join(lines) + "\n"))
        ssh = shlex.join(["ssh", "-F", str(folder / CONFIG)])
        ui.notice(f"The guest answers on 127.0.0.1:{port}. Ctrl-C ends it. In another terminal:")
        ui.notice(f"  RVJDK_SSH={shlex.quote(ssh)} rvjdk check --board {HOST}")
