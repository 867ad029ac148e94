"""The system-mode machine. A process keeps its last guests running, so that one boot serves a profile's tests."""

import contextlib
import functools
import os
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from rvjdk.base import cache, process
from rvjdk.machines import shares
from rvjdk.machines.channel import Request
from rvjdk.machines.peer import Streams, note_signal
from rvjdk.machines.server import Call, serving
from rvjdk.machines.system.guest import Guest
from rvjdk.machines.system.image import INIT, LOCALES, Image
from rvjdk.machines.trace import TRACE_FILE, trace_options
from rvjdk.machines.user import UserMachine
from rvjdk.riscv.profiles import Profile
from rvjdk.tools.qemu import Qemu

DEFAULT_MEMORY = 1536
BOOT_TIMEOUT = 90
# The JVM refuses Sv57, which QEMU would choose.
_PRIVILEGED = "s=true,u=true,mmu=true,pmp=true,sv39=true,sstc=true,svadu=true,priv_spec=v1.12.0"
# A panic, or no memory, ends QEMU.
_KERNEL_ARGUMENTS = f"console=ttyS0 earlycon quiet panic=-1 oops=panic sysctl.vm.panic_on_oom=1 rdinit=/{INIT}"
_ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
    "HOME": "/tmp",
    "LC_ALL": "C.UTF-8",
    "LOCPATH": f"/{LOCALES}",
}
# A profile's guest, and one for a control run on another CPU.
_KEPT_GUESTS = 2
_guests: dict[object, Guest] = {}


@dataclass(frozen=True)
class SystemMachine:
    """Guest commands can write to `writable` only, and see `shared` and the files that their arguments name."""

    backend: ClassVar[str] = "system"
    board: ClassVar[None] = None
    emulator: Qemu
    image: Image
    user_mode: UserMachine
    writable: Path
    consoles: Path
    # Each command gets these anew, so a running guest serves machines that differ in them.
    shared: tuple[Path, ...] = field(default=(), compare=False)
    memory: int = DEFAULT_MEMORY
    boot_timeout: float = BOOT_TIMEOUT

    @property
    def key(self) -> str:
        return cache.key_of(self.emulator.key, self.image.fingerprint, self.memory)

    def cpu(self, profile: Profile) -> str:
        return _cpu(self.emulator, profile)

    def with_folder(self, folder: Path) -> "SystemMachine":
        return replace(self, shared=(*self.shared, folder))

    def run(
        self, profile: Profile, command: process.Command, folder: Path, timeout: float, trace: range | None = None
    ) -> process.Finished:
        with self._guest(profile, trace) as guest, process.memory_file() as log:
            started = time.monotonic()
            status = guest.execute(self.request(command, folder), Streams(log.fileno(), log.fileno()), timeout)
            note_signal(status, log.fileno())
            if trace is not None:
                with (folder / TRACE_FILE).open("wb") as destination:
                    guest.take_trace(destination)
            output = process.tail(log)
            (folder / "output.log").write_text(output, errors="replace")
            return process.Finished(status, output, time.monotonic() - started)

    @contextlib.contextmanager
    def launcher(self, profile: Profile, trace: range) -> Iterator[list[str]]:
        def serve(call: Call) -> int | None:
            status = guest.execute(self.request(call.arguments, call.folder, call.environment), call.streams)
            guest.take_trace(call.trace)
            return status

        with self._guest(profile, trace) as guest, serving(serve) as command:
            yield command

    def request(self, command: process.Command, folder: Path, environment: Mapping[str, str] | None = None) -> Request:
        arguments, variables = list(map(str, command)), {**(environment or {}), **_ENVIRONMENT}
        named = shares.named_in([*arguments, variables.get("CLASSPATH", "")], folder)
        place = shares.place_of(self.writable) / folder.relative_to(self.writable)
        return Request(arguments, str(place), variables, shares.binds(self.writable, self.shared, named))

    def boot(self, profile: Profile, trace: range | None = None, *, logs_at_once: bool = True) -> Guest:
        self.consoles.mkdir(parents=True, exist_ok=True)
        name = re.sub(r"\W+", "-", profile.name or "guest")[:60]
        descriptor, console = tempfile.mkstemp(".log", f"{name}-", self.consoles)
        os.close(descriptor)
        logging = trace_options(trace, "in_asm" if logs_at_once else "") if trace is not None else []
        return Guest(functools.partial(self._command, profile, logging), Path(console), self.boot_timeout)

    @contextlib.contextmanager
    def _guest(self, profile: Profile, trace: range | None) -> Iterator[Guest]:
        """What QEMU traces is settled at boot, so a run without a trace, which finds that range, boots for itself."""
        if trace is None:
            with contextlib.closing(self.boot(profile)) as guest:
                yield guest
            return
        key = (self, self.cpu(profile), trace)
        kept = _guests.pop(key, None)
        while len(_guests) >= _KEPT_GUESTS:
            _guests.pop(next(iter(_guests))).close()
        guest = _guests[key] = kept if kept and not kept.is_lost else self.boot(profile, trace)
        try:
            yield guest
        except BaseException:
            guest.close()
            raise

    def _command(self, profile: Profile, logging: list[str], channel: int, monitor: int, log: int) -> list[str]:
        # With two virtual CPUs, a busy host makes the guest many times slower.
        command = [*bare_command(self.emulator, self.image, profile, self.memory, channel, monitor), "-smp", "1"]
        for tag, folder, access in (("host", "/", "on"), ("writable", str(self.writable), "off")):
            export = f"local,id={tag},path={folder.replace(',', ',,')},readonly={access}"
            command += ["-fsdev", f"{export},security_model=none,multidevs=remap"]
            command += ["-device", f"virtio-9p-device,fsdev={tag},mount_tag={tag}"]
        return [*command, *logging, "-D", f"/dev/fd/{log}"]


def _cpu(qemu: Qemu, profile: Profile) -> str:
    return f"{profile.qemu_cpu_with(qemu.properties)},{_PRIVILEGED}"


def bare_command(
    qemu: Qemu, image: Image, profile: Profile, memory: int, channel: int, monitor: int, *, has_exports: bool = True
) -> list[str]:
    """A guest with a console and a channel, and nothing else of the host's."""
    # norandmaps keeps the code cache where the trace expects it. Init gets the other word as a variable.
    arguments = _KERNEL_ARGUMENTS + (" norandmaps" if has_exports else " RVJDK_NO_EXPORTS=1")
    command = [str(qemu.path), "-machine", "virt", "-cpu", _cpu(qemu, profile), "-m", str(memory)]
    command += firmware_options(qemu)
    command += ["-nodefaults", "-no-user-config", "-display", "none", "-nic", "none", "-no-reboot"]
    command += ["-kernel", str(image.kernel), "-initrd", str(image.initramfs)]
    command += ["-append", arguments, "-serial", "stdio", "-chardev", f"socket,id=channel,fd={channel}"]
    command += ["-device", "virtio-serial-device,max_ports=2", "-device", "virtserialport,chardev=channel,nr=1"]
    return [*command, "-chardev", f"socket,id=monitor,fd={monitor}", "-qmp", "chardev:monitor"]


def firmware_options(qemu: Qemu) -> list[str]:
    """Debian's build looks for its firmware in /usr only."""
    return ["-L", str(qemu.path.parent.parent / "share/qemu")]
