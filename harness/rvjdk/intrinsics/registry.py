"""The table of stubs in intrinsics.toml."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from rvjdk.base.errors import unknown
from rvjdk.base.resources import PACKAGE


@dataclass(frozen=True)
class Intrinsic:
    name: str
    vm_name: str
    switch: str
    contract: dict[str, Any]
    callers: Sequence[str]
    core: bool = False
    blob_names: Sequence[str] = ()


_DATA = tomllib.loads((PACKAGE / "intrinsics/intrinsics.toml").read_text())
INTRINSICS = {name: Intrinsic(name, **{"vm_name": name, **entry}) for name, entry in _DATA["stub"].items()}
COMMON_FLAGS: list[str] = _DATA["common_flags"]
_BY_BLOB = {blob: stub.name for stub in INTRINSICS.values() for blob in (stub.name, *stub.blob_names)}
# The agent reports the code whose name holds one of these.
BLOB_WORDS: list[str] = [*_DATA["crypto_words"], *_BY_BLOB]


def routine_name(blob: str) -> str:
    """One name for `updateBytesCRC32` and `Stub Generator updateBytesCRC32_stub`, as releases differ."""
    bare = re.sub(r"\(.*\)", "", blob).split()[-1].rpartition("::")[2].removesuffix("_stub")
    return _BY_BLOB.get(bare, bare)


def select(texts: Iterable[str]) -> list[str]:
    """The stubs that a user's names stand for, in the table's order. `core` is the core 13."""
    meanings: dict[str, list[str]] = {"core": [stub.name for stub in INTRINSICS.values() if stub.core]}
    for stub in INTRINSICS.values():
        for name in {stub.name, stub.vm_name}:
            meanings.setdefault(name, []).append(stub.name)
    by_lower_case = {name.lower(): stubs for name, stubs in meanings.items()}
    chosen: set[str] = set()
    for name in (part.strip().lstrip("_") for text in texts for part in text.split(",")):
        if name.lower() not in by_lower_case:
            raise unknown("stub", name, meanings)
        chosen.update(by_lower_case[name.lower()])
    return [name for name in INTRINSICS if name in chosen]
