"""The misaligned accesses that the strict QEMU logged, by routine and instruction."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from rvjdk.intrinsics import registry
from rvjdk.jvm.stubmap import StubMap
from rvjdk.machines import trace
from rvjdk.riscv import disassembly

CODE_MAP = "code.txt"
_FILE = "misaligned.json"
_UNNAMED = "generated code that the JVM did not name"


@dataclass(frozen=True)
class Site:
    """`routine` is a stub, a compiled Java method or the interpreter. `instruction` is as `+0x1c ld a0,0(a1)`."""

    routine: str
    instruction: str
    address: int


def keep(folder: Path, stub_map: StubMap | None) -> None:
    """Of the JVM that ran in `folder`, before its trace goes."""
    if accesses := list(trace.misaligned_accesses(folder / trace.TRACE_FILE)):
        blobs = list(read_code_map(folder / CODE_MAP)) if (folder / CODE_MAP).exists() else []
        sites = [_site(access, stub_map, blobs) for access in accesses]
        (folder / _FILE).write_text(json.dumps(list(map(asdict, sites)), indent=1))


def below(folder: Path, but: Path | None = None) -> list[Site]:
    """Those of all the JVMs of a run, each site once."""
    files = [file for file in sorted(folder.rglob(_FILE)) if but not in file.parents]
    sites = [Site(**entry) for file in files for entry in json.loads(file.read_text())]
    return list({(site.routine, site.instruction): site for site in reversed(sites)}.values())[::-1]


def read_code_map(file: Path) -> Iterator[tuple[range, str]]:
    text = file.read_text(errors="replace")
    for start, size, name in re.findall(r"(?m)^([0-9a-f]+) ([0-9a-f]+) (.+)$", text):
        is_java = "/" in name or re.fullmatch(r"[\w$]+::[\w$<>]+", name)
        yield (
            range(int(start, 16), int(start, 16) + int(size, 16)),
            (name.replace("/", ".") if is_java else registry.routine_name(name)),
        )


def _site(access: trace.MisalignedAccess, stub_map: StubMap | None, blobs: list[tuple[range, str]]) -> Site:
    if stub_map and (name := stub_map.stub_at(access.pc)):
        stub = stub_map.stubs[name]
        return Site(name, stub.instruction(access.pc - stub.address), access.address)
    # HotSpot reports a stub and also the larger blob that holds it.
    around = [blob for blob in reversed(blobs) if access.pc in blob[0]]
    place, name = min(around, key=lambda blob: len(blob[0]), default=(range(0), _UNNAMED))
    return Site(name, f"+{access.pc - place.start:#x} {disassembly.of_word(access.encoding)}", access.address)
