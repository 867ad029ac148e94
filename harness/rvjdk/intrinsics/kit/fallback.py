"""The JDK's own Java fallback as an oracle: an intrinsic's `java`, in a JVM on the host with the intrinsic off."""

import atexit
import contextlib
import os
import subprocess
import threading
from collections.abc import Sequence
from typing import Any

from rvjdk.base import process
from rvjdk.base.log import ignoring
from rvjdk.intrinsics.kit import caller, mistakes
from rvjdk.intrinsics.kit.intrinsic import Intrinsic
from rvjdk.tools import toolchain

_lock = threading.Lock()
_running: dict[Intrinsic, "subprocess.Popen[bytes]"] = {}
_jvms = contextlib.ExitStack()
atexit.register(_jvms.close)


def start(intrinsic: Intrinsic) -> None:
    with _lock:
        if intrinsic not in _running:
            _running[intrinsic] = _start(intrinsic)


def call(intrinsic: Intrinsic, arguments: Sequence[Any]) -> int | None:
    """Stands in for `intrinsic.model`."""
    question = caller.encoded(intrinsic.signature, arguments)
    with _lock:
        jvm = _running.pop(intrinsic, None) or _start(intrinsic)
        size, answer = _exchange(jvm, question)
        if not size or len(answer) < abs(size):
            raise mistakes.in_member(intrinsic, "java", "the host's JVM ended while it ran `java`")
        _running[intrinsic] = jvm
    if size < 0:
        raise _complaint(intrinsic, *answer.decode().split(" ", 2))
    return caller.apply_answer(intrinsic.signature, arguments, answer)


def _complaint(intrinsic: Intrinsic, verb: str, number: str, thrown: str = "") -> Exception:
    if verb == "threw":
        return caller.mistake_at(intrinsic, int(number), f"on the host, `java` throws {' '.join(thrown.split())}")
    name = intrinsic.signature.parameters[int(number)].name
    return mistakes.in_member(intrinsic, "signature", f"`java` writes to {name}, which is not marked output=True")


def _start(intrinsic: Intrinsic) -> "subprocess.Popen[bytes]":
    # C1 has hardly any intrinsics, and the flag takes care of those.
    flags = ["-XX:TieredStopAtLevel=1", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UnlockDiagnosticVMOptions"]
    if intrinsic.switch:
        flags.append(f"-XX:-{intrinsic.switch}")
    flags += ["-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx256m", "-Xlog:disable"]
    flags += ["-XX:-PrintWarnings", f"-XX:ErrorFile={os.devnull}", "-XX:+DisplayVMOutputToStderr"]
    flags.append(f"-Drvjdk.watchesInputs={mistakes.is_users(intrinsic)}")
    # `java` finds a newer method by its name, so it compiles without that release.
    release = intrinsic.host_release or intrinsic.since
    home = toolchain.host_jdk_of(release) if release else toolchain.host_jdk()
    command = [home / "bin/java", *flags, *caller.jvm_flags([intrinsic])]
    command += ["-cp", caller.classes(intrinsic), "rvjdk.Fallback", caller.class_name(intrinsic)]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return _jvms.enter_context(process.supervised(list(map(str, command)), env=process.environment(), **streams))


def _exchange(jvm: "subprocess.Popen[bytes]", question: bytes) -> tuple[int, bytes]:
    assert jvm.stdin is not None
    assert jvm.stdout is not None
    with ignoring(BrokenPipeError):
        jvm.stdin.write(b"?" + len(question).to_bytes(4) + question)
        jvm.stdin.flush()
    size = int.from_bytes(jvm.stdout.read(4), signed=True)
    return size, jvm.stdout.read(abs(size))
