"""The buffers of fixed size into which HotSpot generates its stubs: the room left in each, and their overflow."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.intrinsics import unchecked
from rvjdk.jvm import misaligned
from rvjdk.results import Kind, Result, Verdict

_LOG = "stub-buffers.log"
LOG_OPTION = f"-Xlog:stubs:file={_LOG}::filecount=0"
_LINE = re.compile(r"StubRoutines \((\w+?) ?stubs\)\s+\[0x\w+, 0x(\w+)\] used: (\d+), free: (-?\d+)")
# A release build looks once the buffer is done. A debug build looks at each instruction, and wants 200 bytes spare.
_COMPLAINT = re.compile(r"sect->end\(\) <= tend|not in CodeBuffer memory|increase _\w+_code_size")
_BUFFER_IN_CRASH = re.compile(r"increase _(\w+)_stubs_code_size|StubGenerator::generate_(\w+)_stubs|(\w+)_stubs_init\(")
_GENERATOR_IN_CRASH = re.compile(r"StubGenerator::generate_(?!\w+_stubs\()(\w+)")
_FIRST_WITH_DECLARATIONS = 25


@dataclass(frozen=True)
class Room:
    """In bytes. `free` is negative after an overflow."""

    size: int
    free: int
    cpu: str = ""


Rooms = dict[str, Room]
"""By HotSpot's name for the buffer, such as `compiler`."""


def read_rooms(folder: Path) -> Rooms:
    """Of the JVM that ran in `folder`."""
    return {name: Room(int(used) + int(free), int(free)) for name, _, used, free in _logged(folder)}


def tightest(rooms: Iterable[Mapping[str, Room]]) -> Rooms:
    """The least room in each buffer, the fullest buffer first."""
    found: Rooms = {}
    for name, room in (item for some in rooms for item in some.items()):
        if name not in found or room.free < found[name].free:
            found[name] = room
    return dict(sorted(found.items(), key=lambda item: item[1].free / max(item[1].size, 1)))


def on_cpu(rooms: Mapping[str, Room], cpu: str) -> Rooms:
    return {name: replace(room, cpu=cpu) for name, room in rooms.items()}


def describe_rooms(rooms: Mapping[str, Room]) -> str:
    """For the result of `tightest`."""
    (name, room), *others = rooms.items()
    state = f"{room.free:,} of {room.size:,} bytes left" if room.free >= 0 else f"{-room.free:,} bytes too few"
    rest = ", ".join(f"{other} {own.free:,}" for other, own in others)
    text = f"the buffer of the {name} stubs has {state} on {room.cpu}"
    return f"{text}; the least room in the others: {rest}" if others else text


def with_overflow(death: Result, folder: Path, release: int) -> Result:
    """If a stub buffer overflowed in the JVM that died in `folder`, that is the cause, whatever it crashed on."""
    crash = "".join(file.read_text(errors="replace") for file in folder.glob("hs_err*.log"))
    overflows = [(name, int(end, 16), -int(free)) for name, end, _, free in _logged(folder) if int(free) < 0]
    if overflows:
        name, end, excess = overflows[0]
        stub, amount = _first_stub_in(range(end, end + excess), folder), f" by {excess:,} bytes"
    elif _COMPLAINT.search(crash) and (frame := _BUFFER_IN_CRASH.search(crash)):
        generators = _GENERATOR_IN_CRASH.findall(crash)
        name, stub, amount = next(filter(None, frame.groups())), "".join(generators[-1:]), ""
    else:
        return death
    cause = f"the buffer of the {name} stubs overflows{amount}" + (f"; it ran out in {stub}" if stub else "")
    advice = f"{_remedy(name, release)}, or generate less code"
    detail, symptom = f"{cause}\n{advice}\n{death.detail}", f"overflows the buffer of the {name} stubs"
    return Result(None, Verdict.FAIL, Kind.CRASH, detail, symptom=symptom, advice=(advice,))


def _logged(folder: Path) -> list[tuple[str, str, str, str]]:
    file = folder / _LOG
    return _LINE.findall(file.read_text(errors="replace")) if file.is_file() else []


def _first_stub_in(beyond: range, folder: Path) -> str:
    """The first that does not fit. The one that grew may be any in the buffer."""
    file = folder / misaligned.CODE_MAP
    blobs = misaligned.read_code_map(file) if file.is_file() else ()
    cut_off = sorted((place.start, name) for place, name in blobs if place.stop - 1 in beyond)
    return next((name for _, name in cut_off if unchecked.is_generated_stub(name)), "")


def _remedy(name: str, release: int) -> str:
    if release >= _FIRST_WITH_DECLARATIONS:
        return f"raise the size in do_arch_blob({name}, ...) in src/hotspot/cpu/riscv/stubDeclarations_riscv.hpp"
    return f"raise _{name}_stubs_code_size in src/hotspot/cpu/riscv/stubRoutines_riscv.hpp"
