"""Joins a recording with the line tables."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import swallowed
from rvjdk.jvm.lines import chains, debuginfo, recording
from rvjdk.jvm.lines.debuginfo import DebugInfo
from rvjdk.jvm.lines.model import Chain, StubLines
from rvjdk.jvm.lines.recording import Recording
from rvjdk.jvm.stubmap import StubCode
from rvjdk.jvm.target import Target
from rvjdk.riscv import disassembly
from rvjdk.riscv.profiles import Profile
from rvjdk.tools.jdk import Jdk


def why_none(jdk: Jdk) -> str:
    """What would give lines. Empty if the JDK has line tables."""
    if debuginfo.find_tables(jdk):
        return ""
    if jdk.is_fetched:
        return f"For source lines, fetch Debian's debug symbols once: rvjdk doctor --jdk {jdk.release} --symbols"
    return (
        "This JDK has no debug information. For source lines, let rvjdk build it (--source), "
        "or configure it with --with-native-debug-symbols=external and keep libjvm.debuginfo beside libjvm.so."
    )


class _ByStub(Mapping[str, StubLines]):
    def __init__(self, recorded: Recording, debug_info: DebugInfo) -> None:
        self._recorded, self._debug_info = recorded, debug_info
        self._found: dict[str, StubLines] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._recorded.stubs)

    def __len__(self) -> int:
        return len(self._recorded.stubs)

    def __getitem__(self, name: str) -> StubLines:
        if name not in self._found:
            code = self._recorded.stubs[name]
            callees = self._recorded.find_callees(code)
            stacks = self._recorded.find_stacks(code, callees)
            lines = self._debug_info.look_up(place for stack in stacks.values() for place in stack)
            cut = {
                stack: chains.find_chain([line for place in stack for line in lines[place]])
                for stack in set(stacks.values())
            }
            by_offset = {offset: cut[stack] for offset, stack in stacks.items() if cut[stack]}
            self._found[name] = StubLines(code, by_offset, callees)
        return self._found[name]


def find_lines(target: Target, profile: Profile) -> Mapping[str, StubLines]:
    """By routine."""
    return find_lines_on(target, [profile])[0]


def find_lines_on(target: Target, profiles: Sequence[Profile], workers: int = 1) -> list[Mapping[str, StubLines]]:
    """For each profile. Lines only explain a verdict, so trouble with them costs a notice and no more."""
    if not profiles or not (tables := debuginfo.find_tables(target.jdk)):
        return [{} for _ in profiles]
    try:
        with ThreadPool(workers) as pool:
            recordings = pool.map(lambda profile: _record(target, profile, tables), profiles)
        debug_info = _debug_info(target.jdk, tables)
        # At once, since a full debug file takes seconds to open.
        debug_info.look_up(place for recorded in recordings if recorded for place in recorded.places)
    except (HarnessError, OSError) as error:
        swallowed(error)
        ui.notice(f"No source lines: {error}")
        return [{} for _ in profiles]
    return [_ByStub(recorded, debug_info) if recorded else {} for recorded in recordings]


def _record(target: Target, profile: Profile, tables: Path) -> Recording | None:
    try:
        return recording.record(target, profile, tables)
    except recording.NoStart as error:
        swallowed(error)
        ui.notice(f"No source lines on {profile.name}: {error}")
        return None


def lines_of(target: Target, profile: Profile, stub: str, code: StubCode) -> Mapping[int, Chain]:
    """By offset. There are none for code that an agent has replaced, or that another machine made differently."""
    found = find_lines(target, profile).get(stub)
    return found.by_offset if found and is_same_code(found.code, code) else {}


def is_same_code(one: StubCode, other: StubCode) -> bool:
    """But for addresses."""
    if one.code == other.code:
        return True
    return disassembly.without_addresses(one.code, one.entry) == disassembly.without_addresses(other.code, other.entry)


_debug_info = functools.cache(DebugInfo)
