"""The `rvjdk` command, and the exit status for each way in which it can end.

Status 1 means that the JDK is wrong, so nothing else may end in it. The rest of rvjdk is imported late, when
Ctrl-C and a failing import are already taken care of.
"""

import os
import signal
import sys
from collections.abc import Sequence

from rvjdk.base.errors import BadInput, HarnessError, RvjdkError

COMMANDS = {
    "check": "check a JDK's intrinsics on emulated CPUs",
    "review": "say what a branch changed and broke, on one page for its pull request",
    "bisect": "find the commit that broke a stub",
    "reproduce": "write a failing case as a Java test that needs no rvjdk",
    "java": "run the riscv64 JDK on an emulated CPU",
    "shell": "open a shell in a system-mode guest",
    "debug": "stop in GDB at a stub, at an intrinsic's compilation or at a failing case",
    "report": "summarise a check in Markdown, compare two, or merge shards",
    "bench": "measure what each intrinsic saves, in instructions or with JMH",
    "profile": "print a stub's disassembly with each instruction's share",
    "mutate": "count how many one-instruction faults a suite catches",
    "intrinsics": "list the stubs that rvjdk can check, or print a starting file for a new one",
    "profiles": "list the CPU profiles, with their QEMU options and JVM flags",
    "doctor": "say which tools were found, and what is missing",
    "cache": "show what the cache holds, and remove what is old",
    "completion": "print the code for a shell's tab completion",
    "build-jdk": "cross-build a JDK with the patch series, your patches or your source tree",
    "source": "write the source that --patch applies to, as a git tree",
}
INTERRUPTED = 130
# After these, the cache does not age by itself.
_LOOKING_COMMANDS = ("cache", "completion", "doctor")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(arguments: Sequence[str] | None = None) -> int:
    """Without `arguments`, this is the process's own main, and takes over its signals and streams."""
    try:
        try:
            return _run_as_process() if arguments is None else _run(list(arguments))
        finally:
            if arguments is None:
                _on_stop_signals(signal.SIG_IGN)
    except (Exception, KeyboardInterrupt) as error:
        return _explain(error)


def _run(arguments: list[str]) -> int:
    from rvjdk.base import process
    from rvjdk.commands import commandline

    process.exit_on_sigterm()
    args = commandline.parse(arguments, COMMANDS)
    return commandline.run(args)


def _run_as_process() -> int:
    # An exception that is raised inside an import can be swallowed, and so far there is nothing to clean up.
    _on_stop_signals(_leave_at_once)
    from rvjdk.base import collector, streams

    collector.collect_rarely()
    stdout = streams.protect()
    from rvjdk.base import process, pruning
    from rvjdk.commands import commandline

    try:
        args = commandline.parse(sys.argv[1:], COMMANDS)
    except SystemExit as ending:
        # It has printed the help or the version.
        status, prints_its_result = int(ending.code or 0), True
    else:
        _on_stop_signals(signal.default_int_handler)
        process.exit_on_sigterm()
        status, prints_its_result = commandline.run(args), commandline.prints_its_result(args)
        if args.command not in _LOOKING_COMMANDS:
            pruning.age_when_due()
    collector.spare_at_exit()
    sys.stdout.flush()
    # A closed pipe means that its reader has seen enough.
    if prints_its_result and stdout.failure and not isinstance(stdout.failure, BrokenPipeError):
        raise HarnessError(f"cannot write to standard output: {stdout.failure.strerror}")
    return status


def _on_stop_signals(handler: "signal._HANDLER") -> None:
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)


def _leave_at_once(number: int, frame: object) -> None:
    try:
        os.write(2, b"rvjdk: interrupted\n")
    finally:
        os._exit(INTERRUPTED)


def _explain(error: BaseException) -> int:
    status = RvjdkError.exit_status
    # Python wraps a Ctrl-C that comes while a class or an extension module is being set up.
    if isinstance(error, KeyboardInterrupt) or isinstance(error.__cause__, KeyboardInterrupt):
        text, status = "interrupted", INTERRUPTED
    elif isinstance(error, RvjdkError):
        text, status = str(error), error.exit_status
    elif isinstance(error, OSError):
        text = ": ".join(str(part) for part in (error.strerror or error, error.filename) if part)
    elif isinstance(error, MemoryError):
        text = "out of memory"
    elif isinstance(error, RuntimeError) and "determine home directory" in str(error):
        # All that pathlib says of a ~ that it cannot expand.
        text, status = "a path begins with ~, but there is no such home folder: give it in full", BadInput.exit_status
    else:
        import traceback

        traceback.print_exception(error)
        return status
    print(f"rvjdk: {text}", file=sys.stderr)
    return status
