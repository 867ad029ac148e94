"""The table from which the GDB scripts know each stub's arguments. gdb-scripts/ has a copy for the built-in ones."""

import json
from collections.abc import Sequence
from typing import Any

from rvjdk.intrinsics import AesKey, Array, Stub, registry, unchecked
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.intrinsics.kit.signature import Convention, Parameter

FORMAT = 1


def as_json(library: Sequence[str] = ()) -> str:
    """One stub a line. GDB stops at a fault in any of them, and some routines of the library fault on purpose."""
    rows = ",\n".join(json.dumps(_row(registry.stubs()[name])) for name in (*registry.default(), *library))
    return f'{{"format": {FORMAT},\n"crypto_words": {json.dumps(unchecked.WORDS)},\n"routines": [\n{rows}\n]}}\n'


def _row(stub: Stub) -> dict[str, Any]:
    if isinstance(stub, Inlined):
        # Compiled Java takes its arguments from a1 on, and an array as the address of its header.
        arguments = [
            {"name": p.name, "bits": 64 if isinstance(p, Array) else p.bits} for p in stub.signature.parameters
        ]
        return _usual_row(stub) | {"arguments": arguments, "registers": [f"a{(n + 1) % 8}" for n in range(8)]}
    if stub.convention == Convention():
        return _usual_row(stub)
    return _usual_row(stub) | {"registers": stub.convention.arguments.split(), "result": stub.convention.result}


def _usual_row(stub: Stub) -> dict[str, Any]:
    return {
        "name": stub.name,
        "blob_names": stub.blob_names,
        "result_bits": stub.signature.returns.bits if stub.signature.returns else 0,
        "arguments": list(map(_argument, stub.signature.parameters)),
        "inlines": stub.inlined_by or [stub.reported_name],
        "method": stub.inlined_for,
    }


def _argument(parameter: Parameter) -> dict[str, Any]:
    if not isinstance(parameter, Array):
        return {"name": parameter.name, "bits": parameter.bits}
    return {"name": parameter.name, "size": _bytes(parameter), "is_output": parameter.output}


def _bytes(array: Array) -> str:
    """A GDB expression over the arguments."""
    if isinstance(array, AesKey):
        # The length stands in the array's header, just before the elements.
        return f"4 * *(int *)({array.name} - 4)"
    elements = str(array.size).replace("//", "/")
    if array.first:
        elements = f"{array.first} + ({elements})"
    return elements if array.width == 1 else f"{array.width} * ({elements})"
