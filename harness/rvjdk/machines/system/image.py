"""A guest image: Buildroot's output, or Debian's kernel and BusyBox. Either gets rvjdk's init."""

import gzip
import lzma
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import remove_tree
from rvjdk.machines.peer import build_peer
from rvjdk.machines.system import cpio
from rvjdk.machines.user import UserMachine
from rvjdk.riscv.profiles import Profile
from rvjdk.tools.debian import parts

INIT, LOCALES = "rvjdk-init", ".locales"
_NESTED = ("", "images", "output/images")
_MODULES = ("virtio_mmio", "virtio_console", "9pnet_virtio", "9p")
_NETWORK_MODULES = ("virtio_mmio", "virtio_console", "virtio_net")
LIBRARIES = (
    "ld-*",
    "libc.so*",
    "libm.so*",
    "libdl.so*",
    "libpthread.so*",
    "librt.so*",
    "libgcc_s*",
    "libstdc*",
    "libz.*",
)
_KERNEL_MAGIC, _KERNEL_MAGIC_AT = b"RSC\x05", 0x38
_ARCHIVE_MAGICS = (b"070701", b"\x1f\x8b")


@dataclass(frozen=True)
class Image:
    """`origin` is the folder that the user gave, or empty for Debian's."""

    kernel: Path
    initramfs: Path
    origin: str
    fingerprint: str


def from_folder(given: Path) -> Image:
    """A folder with Buildroot's Image and rootfs.cpio, or the Buildroot folder above it."""
    if not given.is_dir():
        raise BadInput(f"--image {given}: no such folder")
    folder = next((given / nested for nested in _NESTED if (given / nested / "Image").is_file()), None)
    if folder is None:
        raise BadInput(f"--image {given} is not a Buildroot image: it has no Image or images/Image")
    root = next((file for name in ("rootfs.cpio", "rootfs.cpio.gz") if (file := folder / name).is_file()), None)
    if root is None:
        raise BadInput(f"--image {given} is not a whole image: {folder} has no rootfs.cpio")
    if not _starts_with(folder / "Image", _KERNEL_MAGIC, _KERNEL_MAGIC_AT):
        raise BadInput(f"{folder / 'Image'} is not a riscv64 Linux kernel")
    if not any(_starts_with(root, magic) for magic in _ARCHIVE_MAGICS):
        raise BadInput(f"{root} is not a cpio archive")

    def assemble(side: Path) -> None:
        shutil.copyfile(root, side / "initramfs")
        with (side / "initramfs").open("ab") as stream:
            stream.write(cpio.padding(stream.tell()) + cpio.archive(_additions()))

    shelf = cache.root() / "images" / f"user-{cache.key_of(str(root.resolve()))}"
    stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in (root, folder / "Image")]
    entry = cache.build_once(shelf / cache.key_of(stamps, _init(), LOCALES), assemble)
    for outdated in set(shelf.glob("[!.]*")) - {entry}:
        remove_tree(outdated)
    return Image((folder / "Image").resolve(), entry / "initramfs", str(given.absolute()), shelf.name + entry.name)


def from_debian(user_mode: UserMachine, *, with_ssh: bool = False) -> Image:
    """The guest gets the same C library as user mode. One `with_ssh` has no driver for the host's folders."""
    kernel, tools = parts.fetch("network-kernel" if with_ssh else "kernel").root, parts.fetch("guest-tools").root
    dropbear = parts.fetch("dropbear").root if with_ssh else None
    modules = _NETWORK_MODULES if with_ssh else _MODULES

    def assemble(side: Path) -> None:
        with ui.progress("Assembling the guest image"):
            packed = next(kernel.glob("boot/vmlinu*")).read_bytes()
            (side / "Image").write_bytes(gzip.decompress(packed) if packed.startswith(b"\x1f\x8b") else packed)
            files = {**_additions(), **_programs(tools, user_mode), **_modules(kernel, modules)}
            files |= _ssh_server(dropbear) if dropbear else {}
            (side / "initramfs").write_bytes(cpio.archive(files))

    key = cache.key_of(kernel, tools, user_mode.sysroot, _init(), modules, LIBRARIES, dropbear)
    entry = cache.build_once(cache.root() / "images" / f"debian-{key}", assemble)
    return Image(entry / "Image", entry / "initramfs", "", entry.name)


def _additions() -> dict[str, bytes | str]:
    """What either image gets: the init, and the locale without which Java cannot open a path with an accent."""
    locales = parts.fetch("guest-tools").root / "usr/lib/locale"
    files = {f"{LOCALES}/{file.relative_to(locales)}": file for file in locales.rglob("*") if file.is_file()}
    return {name: file.read_bytes() for name, file in {INIT: _init(), **files}.items()}


def _starts_with(file: Path, magic: bytes, offset: int = 0) -> bool:
    with file.open("rb") as stream:
        return stream.read(offset + len(magic))[offset:] == magic


def _programs(tools: Path, user_mode: UserMachine) -> dict[str, bytes | str]:
    busybox = tools / "usr/bin/busybox"
    applets = process.check([*user_mode.prefix(Profile()), busybox, "--list"]).split()
    files: dict[str, bytes | str] = {f"usr/bin/{applet}": "busybox" for applet in applets}
    files |= {f"usr/bin/{name}": (tools / "usr/bin" / name).read_bytes() for name in ("busybox", "gdbserver")}
    for pattern in LIBRARIES:
        for library in user_mode.sysroot.glob(f"usr/lib/riscv64-linux-gnu/{pattern}"):
            files[f"usr/lib/{library.name}"] = library.readlink().name if library.is_symlink() else library.read_bytes()
    return files | {"bin": "usr/bin", "lib": "usr/lib", "etc/passwd": b"root::0:0::/root:/bin/sh\n"}


def _ssh_server(dropbear: Path) -> dict[str, bytes | str]:
    files = {f"usr/bin/{Path(name).name}": dropbear / name for name in ("usr/sbin/dropbear", "usr/bin/dropbearkey")}
    files |= {f"usr/lib/{library.name}": library for library in dropbear.glob("usr/lib/*/lib*.so.*")}
    return {name: file.readlink().name if file.is_symlink() else file.read_bytes() for name, file in files.items()}


def _modules(kernel: Path, names: tuple[str, ...]) -> dict[str, bytes]:
    """Those that are not built in, numbered so that each follows the ones that it depends on."""
    available = {file.name.partition(".")[0].replace("-", "_"): file for file in kernel.rglob("*.ko*")}
    ordered: dict[str, bytes] = {}

    def add(name: str) -> None:
        if name in available and name not in ordered:
            file = available[name]
            if file.suffix not in (".ko", ".xz"):
                raise HarnessError(f"cannot unpack the kernel module {file.name}")
            content = lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()
            for dependency in b"".join(re.findall(rb"\0depends=([\w,-]*)", content)).decode().split(","):
                add(dependency.replace("-", "_"))
            ordered[name] = content

    for module in names:
        add(module)
    return {f".modules/{number:02}-{name}": content for number, (name, content) in enumerate(ordered.items())}


def _init() -> Path:
    """Process 1 of the guest."""
    return build_peer(Path(__file__).with_name("init"))
