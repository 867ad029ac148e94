"""An intrinsic that C2 inlines, and the Java class in which it is compiled and called."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache, process
from rvjdk.intrinsics.kit.intrinsic import Stub
from rvjdk.tools import toolchain
from rvjdk.tools.jdk import OLDEST_RELEASE

PACKAGE = "rvjdk.inlined"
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


class Inlined(Stub):
    """Its entry is that of a small Java method, which C2 compiles with the intrinsic in it.

    Each Array of its signature is a whole Java array, from `Maker.java_array`.
    """

    switch = ""
    method: Method | None
    """None for code that C2 emits by itself, as to clear a new array."""
    body: str = ""
    """That of the caller, which returns a long and calls the intrinsic as `target`. By default it passes all on."""
    allocates: bool = False
    """The caller returns a new array, which the guest makes C2's code place where the first argument lies."""

    @property
    def availability(self) -> str:
        """The method that C2 must have an intrinsic for. Without one of its own, C2 only has to be there."""
        return (self.method or Method("java.lang.Math", "min", "int int")).spec


def members(intrinsic: Inlined, handle: str) -> list[str]:
    """The caller, `call`, with what it needs. `handle` is an expression for the method's MethodHandle."""
    parameters, method = intrinsic.signature.parameters, intrinsic.method
    passed_on = f"target({', '.join(parameter.name for parameter in parameters)})"
    body = intrinsic.body or (f"return {passed_on};" if intrinsic.signature.returns else f"{passed_on}; return 0;")
    declared = ", ".join(f"{parameter.java_type} {parameter.name}" for parameter in parameters)
    call = f"static {'Object' if intrinsic.allocates else 'long'} call({declared}) throws Throwable {{\n    {body}\n}}"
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


def _source(intrinsic: Inlined) -> str:
    own = members(intrinsic, f'rvjdk.Inlining.handle("{intrinsic.availability}")')
    if intrinsic.method:
        defaults = ", ".join(_DEFAULTS.get(kind, f"({kind}) 0") for kind in intrinsic.method.parameters.split())
        own.append(f"static void link() throws Throwable {{ target({defaults}); }}")
    return f"final class {intrinsic.name} {{\n" + "\n".join(own) + "\n}\n"


def classes(intrinsics: Iterable[Inlined], class_path: Path) -> Path:
    """Their callers. `class_path` has rvjdk.Inlining."""
    source = f"package {PACKAGE};\n" + "".join(map(_source, intrinsics))

    def build(folder: Path) -> None:
        (folder / "Callers.java").write_text(source)
        options = ["-J-XX:TieredStopAtLevel=1", "--release", str(OLDEST_RELEASE), "-Werror", "-cp", str(class_path)]
        process.check([toolchain.host_jdk() / "bin/javac", *options, "-d", folder, folder / "Callers.java"])

    return cache.build_once(cache.root() / "guest" / f"inlined-{cache.key_of(source)}", build, quiet=True)
