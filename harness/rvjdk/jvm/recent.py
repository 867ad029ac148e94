"""The intrinsics that are too recent for a JDK. Its libjvm.so tells, since one may be backported or come late."""

import functools
from collections.abc import Sequence

from rvjdk.intrinsics import registry
from rvjdk.tools.jdk import Jdk


def find_too_recent(jdk: Jdk) -> tuple[str, ...]:
    """The stubs with a `since` whose intrinsic this HotSpot does not know, so that no Java method leads to them."""
    recent = [stub for stub in registry.stubs().values() if stub.since]
    known = _find_names(jdk, tuple(stub.reported_name for stub in recent))
    return tuple(stub.name for stub in recent if stub.reported_name not in known)


def narrow_sets(jdk: Jdk, stubs: Sequence[str], texts: Sequence[str]) -> list[str]:
    """`stubs`, which a user chose by `texts`, less those that only a set stands for and that are too recent."""
    named = set(map(str.lower, registry.names_in(texts)))
    return [stub for stub in stubs if stub.lower() in named or stub not in find_too_recent(jdk)]


@functools.cache
def _find_names(jdk: Jdk, names: tuple[str, ...]) -> frozenset[str]:
    """Every build has a table of its vmIntrinsics' names, for -XX:ControlIntrinsic."""
    library = jdk.libjvm.read_bytes()
    return frozenset(name for name in names if f"\0_{name}\0".encode() in library)
