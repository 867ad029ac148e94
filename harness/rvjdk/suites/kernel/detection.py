"""What the JDK makes of the kernel's hwprobe when it is given no flag."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.jvm import watched
from rvjdk.jvm.absence import UNDETECTED
from rvjdk.jvm.target import parse_flags
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles import extensions as table
from rvjdk.suites.context import Context


def perform(context: Context, profile: Profile, stubs: Sequence[str], folder: Path) -> list[Result]:
    # The trace is not needed, but asking for it keeps the profile's guest.
    arguments, traced = ["-XX:+PrintFlagsFinal", "-version"], context.probe(profile).trace_range
    jvm = watched.run(context.target, replace(profile, detect=True), arguments, folder, context.timeout, traced)
    flags = parse_flags(jvm.finished.output)
    groups = {name: members for name, members in table.GROUPS.items() if name != "c"}
    believed = {name: flags[flag] == "true" for name in groups if (flag := table.jvm_flag(name)) in flags}
    # With no flag, nothing is hidden from the JVM on a board.
    real = context.target.machine.board.profile if context.target.machine.board else profile
    present = {name for name in believed if real.extensions.issuperset(groups[name])}
    if invented := [table.title(name) for name in believed if believed[name] and name not in present]:
        return list(map(_invention, invented))
    if jvm.death:
        return [jvm.death]
    if jvm.evidence is None or not believed:
        raise watched.unexplained_end(jvm)
    stub_map = jvm.evidence.stub_map
    found, missed = (
        [table.title(name) for name in sorted(present) if believed[name] == seen] for seen in (True, False)
    )
    results = [
        Result(None, Verdict.PASS, detail=f"detects {', '.join(found) or 'no extension'}, and none that the CPU lacks")
    ]
    if missed:
        results.append(Result(None, Verdict.ABSENT, detail=f"the JDK does not detect {', '.join(missed)}"))
    return results + [Result(stub, Verdict.ABSENT, detail=UNDETECTED) for stub in stubs if stub not in stub_map.stubs]


def _invention(extension: str) -> Result:
    detail = f"the JDK believes that the CPU has {extension}, which it lacks"
    return Result(None, Verdict.FAIL, Kind.WRONG_RESULT, detail, symptom=f"detects {extension}, which the CPU lacks")
