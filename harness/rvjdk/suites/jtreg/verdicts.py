"""From what jtreg and the emulator recorded about one `@run` to its verdicts."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rvjdk.base import ui
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles.profile import UNLOCK_FLAGS
from rvjdk.suites.jtreg.jtr import Section

TESTS_NO_STUB = "passed, tests no stub"


@dataclass(frozen=True)
class Stubs:
    """What is known of the stubs in one `@run`."""

    aimed_at: Sequence[str]
    """Those that a group's rule names for it."""
    chosen: Collection[str]
    existing: Collection[str]
    entered: Collection[str]


def refuses_flags(conditions: Sequence[str], flags: Sequence[str]) -> bool:
    """Whether the test asks for a JVM without flags, with no alternative, and this one has some."""
    asking = (text for text in conditions if re.match(r"@requires[^|]*(?<!!)\bvm\.flagless\b[^|]*$", text))
    return any(asking) and bool(flags)


def why_not_selected(conditions: Sequence[str], flags: Sequence[str]) -> str:
    if refuses_flags(conditions, flags):
        shown = ui.listed([flag for flag in flags if flag not in UNLOCK_FLAGS] or flags, 3)
        cure = "with detect=on and fast misaligned access, rvjdk adds none"
        return f"the test requires vm.flagless, and the JVM gets {shown}; {cure}"
    reason = f"jtreg did not select the test: {'; '.join(conditions) or 'its TEST.ROOT or @modules rule it out'}"
    if flags and any("vm.cpu.features" in text for text in conditions):
        reason += ". vm.cpu.features holds what the JDK detects, and not what a flag turns on"
    return reason


def unreached(stubs: Collection[str], existing: Collection[str], reason: str) -> list[Result]:
    return [
        Result(stub, Verdict.FAIL, Kind.NOT_EXECUTED, f"the stub exists and never ran: {reason}")
        if stub in existing
        else Result(stub, Verdict.ABSENT)
        for stub in stubs
    ]


def judge_pass(section: Section, stubs: Stubs) -> list[Result]:
    judged = [stub for stub in stubs.aimed_at if stub in stubs.chosen]
    missed = [stub for stub in judged if stub not in stubs.entered]
    passes = [Result(stub, Verdict.PASS) for stub in judged if stub not in missed]
    return passes + unreached(missed, stubs.existing, f"jtreg says {section.status}")


def list_absent(stubs: Stubs) -> list[Result]:
    """Those of a failed run that are not there to judge."""
    absent = [stub for stub in stubs.aimed_at if stub in stubs.chosen and stub not in stubs.existing]
    return [Result(stub, Verdict.ABSENT) for stub in absent]
