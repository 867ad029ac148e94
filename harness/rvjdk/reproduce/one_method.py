"""One call of the JDK's own method for an intrinsic, which need not be public, as plain Java."""

import re
import textwrap

from rvjdk.intrinsics import Intrinsic
from rvjdk.intrinsics.kit import caller, inlined, oracle
from rvjdk.intrinsics.kit.case import Case, Pointer
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.intrinsics.kit.signature import Array
from rvjdk.reproduce.program import Program

_IMPORT = re.compile(r"^[ \t]*import ([^;\n]*);\n?", re.M)
_METHOD = """
static MethodHandle method(String owner, String names, Class<?>... parameters) {
    for (String name : names.split(",")) {
        try {
            java.lang.reflect.Method method = Class.forName(owner).getDeclaredMethod(name, parameters);
            method.setAccessible(true);
            return java.lang.invoke.MethodHandles.lookup().unreflect(method);
        } catch (ReflectiveOperationException otherRelease) {
            continue;
        }
    }
    throw new LinkageError("this JDK has no " + owner + "::" + names);
}
"""


def program(intrinsic: Intrinsic, case: Case, summary: str) -> Program:
    """`case` has one call, and each of its buffers is a whole Java array."""
    made, signature = Program(summary, imports={"java.lang.invoke.MethodHandle"}), intrinsic.signature
    right, before = oracle.expected(intrinsic, case), case.memory()
    # Where several results are right, the JDK's Java, which runs in the first rounds, may give another.
    javas = oracle.expected(intrinsic, case, by_java=True) if intrinsic.java and intrinsic.runs_on_host else right
    lines, arguments, checks, arrays = [], [], [], dict[str, Array]()
    for parameter, value in zip(signature.parameters, case.calls[0], strict=True):
        if isinstance(parameter, Array) and isinstance(value, Pointer):
            arrays.setdefault(value.buffer, parameter)
            arguments.append(arrays[value.buffer].name)
        else:
            arguments.append(f"{value}L" if parameter.java_type == "long" else f"({parameter.java_type}) {value}")
    for buffer, array in arrays.items():
        given = made.constant(f"given_{array.name}", bytes(before[buffer]))
        lines.append(f"{array.java_type} {array.name} = {_array(array, given)};")
        if buffer in right.memory:
            expected = _array(array, made.constant(f"expected_{array.name}", bytes(right.memory[buffer])))
            checks.append(f"expect({expected}, {array.name});")
        if buffer in right.memory and javas.memory[buffer] != right.memory[buffer]:
            other = _array(array, made.constant(f"also_right_{array.name}", bytes(javas.memory[buffer])))
            checks[-1] = f"if (!Arrays.equals({other}, {array.name})) {checks[-1]}"
    call = f"call({', '.join(arguments).replace('(int) ', '')})"
    if isinstance(intrinsic, Inlined) and intrinsic.allocates:
        lines, checks = [], [checks[0].rpartition(", ")[0] + f", {call.replace(arguments[0], 'null', 1)});"]
    elif signature.returns:
        lines.append(f"expect({right.values[0]}L, (long) {call});")
    else:
        lines.append(f"{call};")
    members = _members(intrinsic, made)
    body = textwrap.indent("\n".join([*lines, *checks]), "    ")
    helpers = [_reader(array) for array in {a.element: a for a in arrays.values() if a.element != "byte"}.values()]
    parts = [members, f"static void check() throws Throwable {{\n{body}\n}}", *helpers]
    made.members = "\n\n".join(part.strip() for part in [*parts, *([_METHOD] if "method(" in members else [])])
    return made


def _members(intrinsic: Intrinsic, made: Program) -> str:
    if not isinstance(intrinsic, Inlined):
        made.imports |= set(_IMPORT.findall(intrinsic.java))
        made.opened = [package for package in caller.packages([intrinsic]) if package != "java.lang.invoke"]
        return _indented(_IMPORT.sub("", intrinsic.java))
    handle = ""
    if method := intrinsic.method:
        made.opened = [method.owner.rpartition(".")[0]]
        types = ", ".join(f"{name}.class" for name in method.parameters.split())
        handle = f'method("{method.owner}", "{method.names.replace(" ", ",")}", {types})'
    return "\n\n".join(inlined.members(intrinsic, handle)).replace(
        "rvjdk.Inlining.RELEASE", "Runtime.version().feature()"
    )


def _indented(java: str) -> str:
    """By its braces, since it comes from a string in Python's source."""
    lines, depth = [], 0
    for line in map(str.strip, java.splitlines()):
        lines.append(f"{'    ' * (depth - line.startswith('}'))}{line}".rstrip())
        depth += line.count("{") - line.count("}")
    return "\n".join(lines)


def _array(array: Array, constant: str) -> str:
    return f"{constant}.clone()" if array.element == "byte" else f"{array.element}s({constant})"


def _reader(array: Array) -> str:
    view = f"as{array.element.capitalize()}Buffer"
    return (
        f"static {array.java_type} {array.element}s(byte[] bytes) {{\n"
        f"    {array.java_type} array = new {array.element}[bytes.length / {array.width}];\n"
        f"    java.nio.ByteBuffer.wrap(bytes).order(java.nio.ByteOrder.LITTLE_ENDIAN).{view}().get(array);\n"
        "    return array;\n}"
    )
