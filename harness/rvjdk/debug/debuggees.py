"""The Java commands that `rvjdk debug` makes for the user's arguments, a case, a stub's api cases and a jtreg test."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.debug.server import Debuggee
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.large import LargeCase
from rvjdk.jvm import watched
from rvjdk.jvm.launcher import Launcher
from rvjdk.jvm.target import known_flags
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles.profile import UNLOCK_FLAGS
from rvjdk.suites.api import execution as api
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import runner
from rvjdk.suites.jtreg.groups import JtregTest
from rvjdk.suites.stubs import batch, execution
from rvjdk.suites.stubs.large import calls, sparse

_DELAY = "DelayCompilerStubsGeneration"
# jtreg compiles the test and starts its JVM, which only notes how it was started.
_RECORD_COMMAND = """\
for argument; do
    case $argument in *.jta)
        grep -q ClassFileInstaller "$argument" && break
        printf '%s\\0' "$PWD" "$CLASSPATH" "$@" >"$here/command"
        exit 1;;
    esac
done"""


def for_arguments(context: Context, profile: Profile, arguments: Sequence[str]) -> Debuggee:
    # GDB stops after each stub generator. In a compiler thread, that could be while another thread stops.
    early = [*UNLOCK_FLAGS, f"-XX:-{_DELAY}"] if _DELAY in known_flags(context.target) else []
    return Debuggee([str(context.target.jdk.java), *early, *context.target.flags(profile), *arguments], Path.cwd())


def for_case(context: Context, profile: Profile, stub: str, cases: Sequence[Case], folder: Path) -> Debuggee:
    own = batch.custom(registry.stubs()[stub], [(None, one) for case in cases for one in case.with_history()], folder)
    # In this mode the agent leaves a misaligned access to GDB.
    own = replace(own, mode=batch.Mode.RECORDED)
    runs = [execution.BatchRun(own)]
    execution.write_batch_list(context, profile, runs, folder)
    # The JVM would list each method that our small WhiteBox class leaves out.
    arguments = ["-XX:-DisplayVMOutput", *execution.java_arguments(runs)]
    return Debuggee(watched.command(context.target, profile, arguments), folder)


def for_long_call(context: Context, profile: Profile, name: str, case: LargeCase, folder: Path) -> Debuggee:
    stub = registry.stubs()[name]
    arguments = sparse.write_calls(context, profile, stub, [(case, calls.call_of(stub, case)[0])], folder)
    return Debuggee(watched.command(context.target, profile, ["-XX:-DisplayVMOutput", *arguments]), folder)


def for_api(context: Context, profile: Profile, stubs: Sequence[str], folder: Path) -> Debuggee:
    # The JVM would list each method that our small WhiteBox class leaves out.
    arguments = ["-XX:-DisplayVMOutput", *api.java_arguments(context, stubs, folder)]
    return Debuggee(watched.command(context.target, profile, arguments), folder)


def for_test(
    context: Context, profile: Profile, test: JtregTest, number: int | None, stubs: Sequence[str], folder: Path
) -> Debuggee:
    """The run with this `number`, or else the first that reaches one of `stubs`."""
    actions = runner.actions_of(context, test)
    runs = [action for action in actions if not action.is_helper]
    if number is not None and not 1 <= number <= len(runs):
        raise BadInput(f"--run {number}: {test.name} has runs 1 to {len(runs)}")
    chosen = runs[number - 1] if number else next((run for run in runs if set(run.stubs) & set(stubs)), runs[0])
    if chosen.line.startswith("shell"):
        raise BadInput(f"{chosen.name} is a shell test: give the arguments of its JVM after --")
    flags = watched.QUICK_START if runner.is_shortened(context, test) else []
    file = runner.rewritten(
        context, test, [action for action in actions if action.is_helper or action is chosen], folder
    )
    with context.target.machine.user_mode.launcher(profile, range(1)) as emulator:
        launcher = Launcher(context.target, profile, emulator, folder, flags, _RECORD_COMMAND, for_jtreg=True)
        finished = runner.jtreg(context, launcher, file, chosen.part, folder, runner.javac_options(context, test))
    record = next((launch / "command" for launch in launcher.launches() if (launch / "command").exists()), None)
    if record is None:
        raise HarnessError(f"jtreg started no JVM for {chosen.name}: {finished.last_lines()}")
    place, class_path, java, *arguments = os.fsdecode(record.read_bytes()).split("\0")[:-1]
    Path(place).mkdir(parents=True, exist_ok=True)
    return Debuggee([java, *(["-cp", class_path] if class_path else []), *arguments], Path(place))
