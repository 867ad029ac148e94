"""An intrinsic that C2 inlines, and the Java class in which it is compiled and called."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache, process
from rvjdk.intrinsics.kit import pressure
from rvjdk.intrinsics.kit.intrinsic import Stub
from rvjdk.intrinsics.kit.pressure import Crowd
from rvjdk.intrinsics.kit.signature import Array
from rvjdk.tools import toolchain
from rvjdk.tools.jdk import OLDEST_RELEASE

PACKAGE = "rvjdk.inlined"
VECTOR_API = "--add-modules=jdk.incubator.vector"
_VECTORS = Path(__file__).with_name("vectors") / "Vectors.java"
_OTHER_CALLERS = {
    "Kept": Crowd.FEW,
    "AmongSaved": Crowd.CALLEE_SAVED,
    "Crowded": Crowd.SCALAR,
    "AmongVectors": Crowd.VECTOR,
}
_DEFAULTS = {"byte[]": "new byte[2]", "char[]": "new char[1]", "Object": "new byte[2]"}


@dataclass(frozen=True)
class Method:
    """A static method of the JDK. `names` are those that it has had; the first that is an intrinsic is taken."""

    owner: str
    names: str
    parameters: str
    result: str = "int"

    @property
    def spec(self) -> str:
        """As guest/java/rvjdk/Inlining.java takes it."""
        return "/".join(",".join(words.split()) for words in (self.owner, self.names, self.parameters))


@dataclass(frozen=True)
class Index:
    """The arguments that count from an array's start. `unit` is the bytes in which they count, unless its elements'."""

    array: str
    numbers: Sequence[str]
    unit: int = 0
    is_result: bool = False
    """Whether a result that is not negative counts so too."""


class Inlined(Stub):
    """Its entry is that of a small Java method, which C2 compiles with the intrinsic in it.

    Each Array of its signature is a whole Java array, from `Maker.java_array`.
    """

    switch = ""
    method: Method | None
    """None for code that C2 emits by itself, as to clear a new array."""
    body: str = ""
    """That of the caller, which returns a long and calls the intrinsic as `target`. By default it passes all on."""
    indices: Sequence[Index] = ()
    """The guest repeats each call with one of these arrays much longer in front."""
    allocates: bool = False
    """The caller returns a new array, which the guest makes C2's code place where the first argument lies."""

    @property
    def availability(self) -> str:
        """The method that C2 must have an intrinsic for. Without one of its own, C2 only has to be there."""
        return (self.method or Method("java.lang.Math", "min", "int int")).spec


def _call(intrinsic: Inlined, suffix: str = "") -> str:
    parameters = intrinsic.signature.parameters
    passed_on = f"target({', '.join(parameter.name for parameter in parameters)})"
    body = intrinsic.body or (f"return {passed_on};" if intrinsic.signature.returns else f"{passed_on}; return 0;")
    body = re.sub(r"\btarget\(", f"target{suffix}(", body)
    declared = ", ".join(f"{parameter.java_type} {parameter.name}" for parameter in parameters)
    result = "Object" if intrinsic.allocates else "long"
    return f"static {result} call{suffix}({declared}) throws Throwable {{\n    {body}\n}}"


def members(intrinsic: Inlined, handle: str) -> list[str]:
    """The caller, `call`, with what it needs. `handle` is an expression for the method's MethodHandle."""
    call, method = _call(intrinsic), intrinsic.method
    if method is None:
        return [call]
    types = method.parameters.split()
    names = ", ".join(f"p{number}" for number in range(len(types)))
    result = "" if method.result == "void" else f"return ({method.result}) "
    return [
        f"static final java.lang.invoke.MethodHandle TARGET = {handle};",
        f"static {method.result} target({', '.join(f'{kind} p{n}' for n, kind in enumerate(types))}) "
        f"throws Throwable {{\n    {result}TARGET.invokeExact({names});\n}}",
        call,
    ]


def _other_callers(intrinsic: Inlined) -> list[str]:
    """Each is like `call`, and needs some registers after each use of the intrinsic."""
    method = intrinsic.method
    types = method.parameters.split() if method else [p.java_type for p in intrinsic.signature.parameters]
    call = f"{'target' if method else 'call'}({', '.join(f'p{n}' for n in range(len(types)))})"
    own = []
    for suffix, crowd in _OTHER_CALLERS.items():
        name, result = (f"target{suffix}", method.result) if method else (f"call{suffix}", "Object")
        own.append(pressure.caller(name, result, types, call, crowd, is_inlined=True))
        if method:
            own.append(_call(intrinsic, suffix))
    return own


def _index_table(intrinsic: Inlined) -> str:
    """As guest/callsite.c reads it."""
    parameters, rows = intrinsic.signature.parameters, []
    names = [parameter.name for parameter in parameters]
    for index in intrinsic.indices:
        array = parameters[names.index(index.array)]
        assert isinstance(array, Array)
        numbers = sum(1 << names.index(name) for name in index.numbers)
        rows += [names.index(index.array), ord(array.element[0].upper()), array.width, index.unit or array.width]
        rows += [numbers, int(index.is_result)]
    return f"static final int[] INDICES = {{{', '.join(map(str, rows))}}};"


def _source(intrinsic: Inlined) -> str:
    own = members(intrinsic, f'rvjdk.Inlining.handle("{intrinsic.availability}")')
    own += [*_other_callers(intrinsic), _index_table(intrinsic)]
    if intrinsic.method:
        defaults = ", ".join(_DEFAULTS.get(kind, f"({kind}) 0") for kind in intrinsic.method.parameters.split())
        own.append(f"static void link() throws Throwable {{ target({defaults}); }}")
    return f"final class {intrinsic.name} {{\n" + "\n".join(own) + "\n}\n"


def classes(intrinsics: Iterable[Inlined], class_path: Path) -> Path:
    """Their callers. `class_path` has rvjdk.Inlining."""
    source = f"package {PACKAGE};\n" + "".join(map(_source, intrinsics))

    def build(folder: Path) -> None:
        (folder / "Callers.java").write_text(source)
        # --release would hide the Vector API.
        options = ["-source", str(OLDEST_RELEASE), "-target", str(OLDEST_RELEASE), "-nowarn", VECTOR_API]
        options += ["-J-XX:TieredStopAtLevel=1", "-cp", str(class_path)]
        process.check([toolchain.host_jdk() / "bin/javac", *options, "-d", folder, folder / "Callers.java", _VECTORS])

    key = cache.key_of(source, cache.key_of_files([_VECTORS]))
    return cache.build_once(cache.root() / "guest" / f"inlined-{key}", build, quiet=True)
