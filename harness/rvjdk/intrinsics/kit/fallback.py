"""The JDK's own Java fallback as an oracle: an intrinsic's `java`, in a JVM on the host with the intrinsic off."""

import atexit
import contextlib
import os
import subprocess
import threading
from collections.abc import Sequence
from typing import Any

from rvjdk.base import process
from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics.kit import caller
from rvjdk.intrinsics.kit.intrinsic import Intrinsic

_lock = threading.Lock()
_running: dict[Intrinsic, "subprocess.Popen[bytes]"] = {}
_jvms = contextlib.ExitStack()
atexit.register(_jvms.close)


def call(intrinsic: Intrinsic, arguments: Sequence[Any]) -> int | None:
    """Stands in for `intrinsic.model`."""
    question = caller.encoded(intrinsic.signature, arguments)
    with _lock:
        jvm = _running.pop(intrinsic, None) or _start(intrinsic)
        size, answer = _exchange(jvm, question)
        _running[intrinsic] = jvm
    if size < 0:
        line, _, thrown = answer.decode().partition(" ")
        raise caller.mistake_at(intrinsic, int(line), f"on the host, `java` throws {thrown}")
    return caller.apply_answer(intrinsic.signature, arguments, answer)


def _start(intrinsic: Intrinsic) -> "subprocess.Popen[bytes]":
    # C1 has hardly any intrinsics, and the flag takes care of those.
    flags = ["-XX:TieredStopAtLevel=1", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UnlockDiagnosticVMOptions"]
    flags += [f"-XX:-{intrinsic.switch}", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx256m", "-Xlog:disable"]
    flags += ["-XX:-PrintWarnings", f"-XX:ErrorFile={os.devnull}", "-XX:+DisplayVMOutputToStderr"]
    command = [caller.host_jdk(intrinsic) / "bin/java", *flags, *caller.jvm_flags([intrinsic])]
    command += ["-cp", caller.classes(intrinsic), "rvjdk.Fallback", caller.class_name(intrinsic)]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return _jvms.enter_context(process.supervised(list(map(str, command)), env=process.environment(), **streams))


def _exchange(jvm: "subprocess.Popen[bytes]", question: bytes) -> tuple[int, bytes]:
    assert jvm.stdin is not None
    assert jvm.stdout is not None
    with contextlib.suppress(BrokenPipeError):
        jvm.stdin.write(b"?" + len(question).to_bytes(4) + question)
        jvm.stdin.flush()
    size = int.from_bytes(jvm.stdout.read(4), signed=True)
    answer = jvm.stdout.read(abs(size))
    if not size or len(answer) < abs(size):
        raise HarnessError("the host's JVM ended while it computed an expected value")
    return size, answer
