"""Make unpacked Debian packages work from any folder, on a host with an older C library."""

import os
import stat
import struct
from collections.abc import Iterator
from pathlib import Path

from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile
from elftools.elf.enums import ENUM_D_TAG, ENUM_P_TYPE_BASE

from rvjdk.base.errors import HarnessError

_HOST_TRIPLETS = {"EM_X86_64": "x86_64-linux-gnu", "EM_AARCH64": "aarch64-linux-gnu"}
_PAGE = 0x10000


def _files(root: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(root):
        yield from (Path(folder, name) for name in folders + files)


def fix_symlinks(root: Path) -> None:
    """Point absolute links into `root`. Debian's JDK keeps its security settings behind such links."""
    for path in _files(root):
        if path.is_symlink() and (target := path.readlink()).is_absolute():
            path.unlink()
            path.symlink_to(os.path.relpath(root / target.relative_to("/"), path.parent))
    for name in ("bin", "lib", "lib64"):
        if (root / "usr" / name).is_dir() and not os.path.lexists(root / name):
            (root / name).symlink_to(f"usr/{name}")


def use_own_libraries(root: Path, final_root: Path) -> None:
    """Make the host programs under `root` load its loader and libraries, once it has moved to `final_root`.

    Starting them through `ld.so --library-path` is not enough: java and gcc start further programs.
    patchelf 0.18 gives gcc's fixed-address programs overlapping segments, so the edit is made here.
    """
    for machine, triplet in _HOST_TRIPLETS.items():
        libraries = root / "usr/lib" / triplet
        if not (libraries / "libc.so.6").exists():
            continue
        loader = final_root / next(libraries.glob("ld-linux*")).relative_to(root)
        for path in _files(root / "usr"):
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as stream:
                    is_host_elf = stream.read(4) == b"\x7fELF" and ELFFile(stream)["e_machine"] == machine
                if is_host_elf:
                    relink(path, loader, f"$ORIGIN/{os.path.relpath(libraries, path.parent)}")
        return
    raise HarnessError("rvjdk runs on x86-64 and AArch64 hosts only")


def relink(path: Path, loader: Path, libraries: str) -> None:
    """Give a program a new loader and library path, held in a segment that takes the place of a note."""
    path.chmod(path.stat().st_mode | stat.S_IWUSR)
    with path.open("r+b") as stream:
        elf = ELFFile(stream)
        segments = list(elf.iter_segments())
        dynamic = next((segment for segment in segments if isinstance(segment, DynamicSegment)), None)
        if dynamic is None:
            return
        tags = list(dynamic.iter_tags())
        slots = {tag["d_tag"]: (index, tag) for index, tag in enumerate(tags)}
        kinds = [segment["p_type"] for segment in segments]

        def set_tag(old: str, new: str, value: int) -> None:
            stream.seek(dynamic["p_offset"] + 16 * slots[old][0])
            stream.write(struct.pack("<qQ", ENUM_D_TAG[new], value))

        def set_segment(index: int, kind: str, offset: int, address: int, size: int, align: int) -> None:
            stream.seek(elf["e_phoff"] + index * elf["e_phentsize"])
            kind_number = ENUM_P_TYPE_BASE[kind]
            stream.write(struct.pack("<IIQQQQQQ", kind_number, 4, offset, address, address, size, size, align))

        if "PT_INTERP" not in kinds or "DT_DEBUG" not in slots:
            # A library with a RUNPATH ignores its program's RPATH; one with an RPATH falls back on it.
            if "DT_RUNPATH" in slots:
                set_tag("DT_RUNPATH", "DT_RPATH", slots["DT_RUNPATH"][1]["d_val"])
            return
        slot = next(name for name in ("DT_RUNPATH", "DT_RPATH", "DT_DEBUG") if name in slots)
        old_path = getattr(slots[slot][1], "runpath", "") or getattr(slots[slot][1], "rpath", "")
        new_path = [entry for entry in old_path.split(":") if entry.startswith("$ORIGIN")] + [libraries]
        stream.seek(next(elf.address_offsets(slots["DT_STRTAB"][1]["d_ptr"])))
        old_strings = stream.read(slots["DT_STRSZ"][1]["d_val"])
        strings = old_strings + os.fsencode(":".join(new_path)) + b"\0"
        interpreter = os.fsencode(loader) + b"\0"
        offset = _page_up(stream.seek(0, os.SEEK_END))
        address = _page_up(max(segment["p_vaddr"] + segment["p_memsz"] for segment in segments))
        stream.seek(offset)
        stream.write(strings + interpreter)
        last_note = len(kinds) - 1 - kinds[::-1].index("PT_NOTE")
        set_segment(last_note, "PT_LOAD", offset, address, len(strings + interpreter), _PAGE)
        at = len(strings)
        set_segment(kinds.index("PT_INTERP"), "PT_INTERP", offset + at, address + at, len(interpreter), 1)
        set_tag("DT_STRTAB", "DT_STRTAB", address)
        set_tag("DT_STRSZ", "DT_STRSZ", len(strings))
        set_tag(slot, "DT_RPATH", len(old_strings))


def _page_up(value: int) -> int:
    return -(-value // _PAGE) * _PAGE
