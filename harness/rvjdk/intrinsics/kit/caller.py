"""An intrinsic's `java` as a compiled class, and its calls as bytes for java/rvjdk/Caller.java.

A call is the number of arguments, then for each a letter and 64 bits: `N` and a number, or an array's element type
and length, followed by its elements. An output's letter is in lower case. The answer is 64 bits of result and each
output.
"""

import functools
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rvjdk.base import cache, process
from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics.kit import mistakes, pressure
from rvjdk.intrinsics.kit.case import Argument, Buffer, Case, Observed, Pointer
from rvjdk.intrinsics.kit.intrinsic import Intrinsic
from rvjdk.intrinsics.kit.maker import storage_of
from rvjdk.intrinsics.kit.signature import Array, Signature, signed
from rvjdk.tools import toolchain
from rvjdk.tools.jdk import OLDEST_RELEASE

SOURCES = sorted(Path(__file__).with_name("java").rglob("*.java"))
_LETTERS = {"byte": "B", "short": "H", "char": "C", "int": "I", "long": "Q"}
_HEAD, _RESULT = struct.Struct("<cq"), struct.Struct("<q")
_IMPORT = re.compile(r"^[ \t]*import [^;\n]*;", re.M)
_JAVAC_ERROR = r":(\d+): error: (.*)(?:\n.*\n.*\n +(?:symbol|required): +(.*))?"
_LEADING_IMPORTS = re.compile(r"(?:\s*import [^;\n]*;)*")
_PACKAGE_OF_A_CLASS = re.compile(r"\b((?:javax?|jdk|sun|com\.sun)(?:\.[a-z]\w*)+)\.[A-Z*]")


def class_name(intrinsic: Intrinsic) -> str:
    return f"rvjdk.callers.Caller_{intrinsic.name}"


def host_jdk(intrinsic: Intrinsic) -> Path:
    return toolchain.host_jdk_of(intrinsic.host_release) if intrinsic.host_release else toolchain.host_jdk()


def packages(intrinsics: Iterable[Intrinsic], patterns: str = "") -> list[str]:
    """Those of the JDK that the callers name."""
    named = {package for intrinsic in intrinsics for package in _PACKAGE_OF_A_CLASS.findall(intrinsic.java)}
    return sorted(package for package in named if re.match(patterns, package))


def jvm_flags(intrinsics: Iterable[Intrinsic]) -> list[str]:
    """Open the packages that the callers name. Any other would only slow the JVM's start."""
    named = packages(intrinsics, r"(?!java\.lang\.invoke$)")
    return [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in named]


def _source(intrinsic: Intrinsic) -> str:
    """Each line of `java` keeps its number, and the line after the last calls `call`."""
    signature = intrinsic.signature
    arguments = ", ".join(
        f"({p.java_type}) {'' if isinstance(p, Array) else '(long) '}a[{n}]" for n, p in enumerate(signature.parameters)
    )
    call = f"return %s({arguments});" if signature.returns else f"%s({arguments}); return 0;"
    members = _LEADING_IMPORTS.sub("", intrinsic.java, count=1)
    late_imports = " ".join(["import java.lang.invoke.MethodHandle;", *map(str.strip, _IMPORT.findall(members))])
    imports = late_imports + intrinsic.java.removesuffix(members)
    package, _, name = class_name(intrinsic).rpartition(".")
    head = f"package {package}; {imports} public final class {name} extends rvjdk.Caller {{"
    invoke = " ".join(
        f"@Override public long {method}(Object[] a) throws Throwable {{ {call % callee} }}"
        for method, callee in (("invoke", "call"), ("invokeCrowded", "Crowded.crowded"))
    )
    return f"{head} {_IMPORT.sub('', members)}\n{invoke} {_crowded_class(intrinsic)} }}\n"


def _crowded_class(intrinsic: Intrinsic) -> str:
    """A class of its own, so that its names cannot clash with those in `java`."""
    signature = intrinsic.signature
    types = [parameter.java_type for parameter in signature.parameters]
    call = f"call({', '.join(f'p{n}' for n in range(len(types)))})"
    result = signature.returns.java_type if signature.returns else "void"
    method = pressure.caller(
        "crowded", result, types, f"({result}) {call}" if signature.returns else call, pressure.Crowd.SCALAR
    )
    return f"static final class Crowded {{ {method} }}"


def crowded_method(intrinsic: Intrinsic) -> str:
    """It calls `call` with a value in every register."""
    return f"{class_name(intrinsic)}$Crowded::crowded"


@functools.cache
def classes(intrinsic: Intrinsic) -> Path:
    """The class path of the caller, for the host and for every JDK that rvjdk checks."""
    source, javac = _source(intrinsic), host_jdk(intrinsic) / "bin/javac"

    def build(folder: Path) -> None:
        file = folder / f"{class_name(intrinsic).rpartition('.')[2]}.java"
        file.write_text(source, encoding="utf-8")
        for name, text in pressure.sources().items():
            (folder / name).write_text(text)
        # --release would hide the JDK's internal packages. Linking invokedynamic is slow under emulation.
        options = ["-source", str(OLDEST_RELEASE), "-target", str(OLDEST_RELEASE), "-nowarn", "-XDstringConcat=inline"]
        options += [f"--add-exports=java.base/{p}=ALL-UNNAMED" for p in packages([intrinsic], r"jdk|sun|com")]
        sources = [*folder.glob("*.java"), *SOURCES]
        compiled = process.run([javac, "-J-XX:TieredStopAtLevel=1", *options, "-d", folder, *sources])
        if error := re.search(rf"{file.name}{_JAVAC_ERROR}", compiled.output):
            raise _javac_mistake(intrinsic, int(error[1]), f"{error[2]} ({error[3]})" if error[3] else error[2])
        if compiled.status != 0:
            raise HarnessError(f"javac {compiled.describe()}: {compiled.last_lines()}")

    key = cache.key_of(source, pressure.sources(), cache.key_of_files(SOURCES), str(javac))
    return cache.build_once(cache.root() / "guest" / f"caller-{key}", build, quiet=True)


def _javac_mistake(intrinsic: Intrinsic, line: int, complaint: str) -> Exception:
    if line <= len(intrinsic.java.split("\n")):
        return mistake_at(intrinsic, line, f"javac: {complaint}")
    signature = intrinsic.signature
    parameters = ", ".join(f"{parameter.java_type} {parameter.name}" for parameter in signature.parameters)
    wanted = f"static {signature.returns.java_type if signature.returns else 'void'} call({parameters})"
    return mistakes.in_member(intrinsic, "java", f"`java` needs a whole method `{wanted}` (javac: {complaint})")


def mistake_at(intrinsic: Intrinsic, line: int, problem: str) -> Exception:
    """`line` counts within `java`."""
    return mistakes.in_member(intrinsic, "java", problem, "".join(intrinsic.java.split("\n")[line - 1 : line]).strip())


def require_linked(intrinsic: Intrinsic, output: str) -> None:
    """`output` is that of a guest JVM that ended early. Its JDK may lack what the host's has."""
    frame = re.search(rf"\bat {re.escape(class_name(intrinsic))}[.$].*\.java:(\d+)\)", output)
    causes = re.findall(r'(?m)^(?:Exception in thread "main"|Caused by:) (.*)', output)
    if frame and causes and re.search(r"NoSuch|NotFound|NoClassDef|IllegalAccess|Inaccessible", causes[-1]):
        raise mistake_at(intrinsic, int(frame[1]), f"in the JDK under test, `java` throws {causes[-1]}")


def _arrays(signature: Signature, arguments: Sequence[Any]) -> Iterator[tuple[Array, Any, int]]:
    """Each array with its view, and the bytes that a Java array has before that."""
    values = {parameter.name: value for parameter, value in zip(signature.parameters, arguments, strict=True)}
    return ((array, values[array.name], array.width * values.get(array.first, 0)) for array in signature.arrays)


def encoded(signature: Signature, arguments: Sequence[Any]) -> bytes:
    """`arguments` are as a model gets them."""
    contents = {array.name: bytes(skipped) + bytes(view) for array, view, skipped in _arrays(signature, arguments)}
    pieces = [bytes([len(arguments)])]
    for parameter, value in zip(signature.parameters, arguments, strict=True):
        if isinstance(parameter, Array):
            letter, content = _LETTERS[parameter.element], contents[parameter.name]
            letter = letter.lower() if parameter.output else letter
            pieces += [_HEAD.pack(letter.encode(), len(content) // parameter.width), content]
        else:
            pieces.append(_HEAD.pack(b"N", value))
    return b"".join(pieces)


def apply_answer(signature: Signature, arguments: Sequence[Any], answer: bytes) -> int | None:
    """Write the outputs to the views among `arguments`, and return the result."""
    at = _RESULT.size
    for array, view, skipped in _arrays(signature, arguments):
        if array.output:
            at += skipped + view.nbytes
            if view.nbytes:
                view.cast("B")[:] = answer[at - view.nbytes : at]
    return _RESULT.unpack_from(answer)[0] if signature.returns else None


def decoded(signature: Signature, call: bytes) -> Case:
    """An encoded call as a case, each of whose buffers is a whole Java array."""
    buffers, arguments, at = [], list[Argument](), 1
    for parameter in signature.parameters:
        number = _HEAD.unpack_from(call, at)[1]
        at += _HEAD.size
        if isinstance(parameter, Array):
            content = call[at : at + number * parameter.width]
            buffers.append(Buffer(parameter.name, storage_of(parameter), [content], parameter.output))
            at += len(content)
        arguments.append(Pointer(parameter.name) if isinstance(parameter, Array) else number)
    return Case("", 0, buffers, [tuple(arguments)], 0, 0)


def answer_of(outcome: Observed) -> bytes:
    """What the guest gives for a decoded case with this outcome."""
    return _RESULT.pack(outcome.values[0] if outcome.values else 0) + b"".join(outcome.memory.values())


def outcome_of(signature: Signature, case: Case, answer: bytes) -> Observed:
    """The reverse of `answer_of`."""
    values = [signed(_RESULT.unpack_from(answer)[0], signature.returns.bits)] if signature.returns else []
    return Observed(values, case.written(answer[_RESULT.size :]))
