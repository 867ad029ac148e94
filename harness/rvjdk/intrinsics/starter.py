"""The starting file for a stub that rvjdk has no check for."""

import re

from rvjdk.base.errors import BadInput

_TEMPLATE = '''\
"""Describes {name} for `rvjdk check --intrinsics THIS_FILE --stub {name}`.

Change the four numbered parts; they describe a stub that adds 1 to each byte. docs/own-intrinsic.md has the rest.
"""

from rvjdk.intrinsics import Arguments, Array, Int, Maker, Signature, Stub


class {class_name}(Stub):
    name = "{name}"

    # 1. The JVM flag that turns it off.
    switch = "Use{class_name}Intrinsic"

    # 2. Its arguments in the order a0, a1, ..., as library_call.cpp passes them. Use Long for a jlong.
    signature = Signature(
        Array("src", "byte", "len"),
        Array("dst", "byte", "len", output=True),
        Int("len"),
        returns=Int,
    )

    # 3. Java that reaches the intrinsic. `call` has the signature's types, and `method` finds a private method.
    # On the host, with the intrinsic off, it also gives the expected values. A method `model` can do that instead.
    java = """
        static final MethodHandle TARGET =
            method("the.package.TheClass", "theMethod", byte[].class, byte[].class, int.class);

        static int call(byte[] src, byte[] dst, int len) throws Throwable {{
            return (int) TARGET.invokeExact(src, dst, len);
        }}
    """

    # 4. The legal inputs: only what a Java caller can pass. None is an output whose contents do not matter.
    lengths = range(1, 4097)

    def inputs(self, make: Maker) -> Arguments:
        return make.content(make.length), None, make.length


INTRINSICS = [{class_name}()]
'''


def text(typed: str) -> str:
    name = typed.strip().lstrip("_")
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise BadInput(f"--new {typed!r} is not a stub's name, as in StubRoutines without the underscore")
    class_name = "".join(part[:1].upper() + part[1:] for part in name.split("_"))
    return _TEMPLATE.format(name=name, class_name=class_name)
