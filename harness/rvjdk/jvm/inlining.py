"""A JVM that compiles and calls inlined intrinsics: its options, and the evidence that C2 used them."""

import os
import re
from collections.abc import Iterable, Sequence

from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import inlined, pressure
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.jvm import guestcode, watched

_AS_INTRINSIC = r"(?<!failed to inline )\(intrinsic\)"
_OPENED = ("java.lang", "jdk.internal.util", "sun.nio.cs")


def find_inlined(names: Iterable[str]) -> list[Inlined]:
    return [stub for stub in map(registry.stubs().__getitem__, names) if isinstance(stub, Inlined)]


def _class_path() -> str:
    own = inlined.classes(find_inlined(registry.library()), guestcode.classes())
    return f"-Xbootclasspath/a:{guestcode.classes()}{os.pathsep}{own}"


def asking_arguments(intrinsics: Sequence[Inlined]) -> list[str]:
    """For a JVM that only says which of these C2 has."""
    specs = dict.fromkeys(intrinsic.availability for intrinsic in intrinsics)
    return [*watched.COMPILES_ON_REQUEST, f"-Xbootclasspath/a:{guestcode.classes()}", "rvjdk.Inlining", *specs]


def available(intrinsics: Sequence[Inlined], output: str) -> list[str]:
    lines = set(output.splitlines())
    return [intrinsic.name for intrinsic in intrinsics if f"available {intrinsic.availability}" in lines]


def compiling_flags(intrinsics: Sequence[Inlined]) -> list[str]:
    """For a JVM whose agent calls them."""
    if not intrinsics:
        return []
    return [
        *watched.COMPILES_ON_REQUEST,
        f"-XX:CompileCommand=inline,{inlined.PACKAGE}.*::target*",
        f"-XX:CompileCommand=inline,{inlined.PACKAGE}.*::call",
        *(f"-XX:CompileCommand=inline,{inlined.PACKAGE}.Vectors::{name}" for name in ("load", "store")),
        "-XX:CompileCommand=dontinline,rvjdk.*::compare",
        inlined.VECTOR_API,
        "-Djdk.incubator.vector.VECTOR_ACCESS_OOB_CHECK=0",
        f"-XX:CompileCommand=PrintIntrinsics,{inlined.PACKAGE}.*::call*",
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED),
        _class_path(),
        f"-Drvjdk.inlined={','.join(intrinsic.name for intrinsic in intrinsics)}",
    ]


def doubt_about(intrinsic: Inlined, output: str) -> str:
    """Why calls of this caller say nothing of the intrinsic; empty if they do."""
    if not _was_used(intrinsic, output):
        return "C2 has this intrinsic, but did not use it in rvjdk's caller; output.log says why"
    if not _has_vectors_in_registers(_printed_for(intrinsic, output)):
        return "C2 did not keep the Vector API's values in registers in rvjdk's caller; output.log says why"
    if f"rvjdk: stayed in C2's code for {intrinsic.name}\n" not in output:
        return "C2's code handed some calls over to the interpreter"
    return ""


def _printed_for(intrinsic: Inlined, output: str) -> str:
    return "".join(
        output.partition(f"rvjdk: compiling {which}{intrinsic.name}\n")[2].partition("rvjdk: compiling ")[0]
        for which in ("", "more of ")
    )


def _has_vectors_in_registers(printed: str) -> bool:
    _, was_asked, rest = printed.partition("rvjdk: with values in vector registers")
    return not was_asked or len(re.findall(rf"VectorSupport::load .*{_AS_INTRINSIC}", rest)) >= pressure.VECTORS


def _was_used(intrinsic: Inlined, output: str) -> bool:
    """Whether HotSpot says that each call of the method in its callers became the intrinsic."""
    if intrinsic.method is None:
        return True
    section = _printed_for(intrinsic, output)
    if not (method := re.search(r"rvjdk: the intrinsic is (\S+)", section)):
        return False
    calls = re.findall(rf"@ \d+ +{re.escape(method[1])} \(.*", section)
    return bool(calls) and all(re.search(_AS_INTRINSIC, call) for call in calls)
