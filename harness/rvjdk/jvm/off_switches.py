"""The one way to turn stubs off."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics import Intrinsic

_Found = TypeVar("_Found")


def by_name(vm_name: str) -> str:
    """It affects this intrinsic alone, but only in the compilers."""
    return f"-XX:DisableIntrinsic=_{vm_name}"


def by_switch(intrinsic: Intrinsic) -> str:
    """It also turns off the others that have this switch."""
    return f"-XX:-{intrinsic.switch}" if intrinsic.switch else by_name(intrinsic.reported_name)


def turned_off(
    stubs: Sequence[Intrinsic], attempt: Callable[[list[str]], tuple[_Found, Collection[str]]]
) -> tuple[_Found, list[str]]:
    """What `attempt` finds under the narrowest flags that work, and those flags. It also says which stubs ran."""
    flags = [by_name(stub.reported_name) for stub in stubs]
    found, still_on = attempt(flags)
    if still_on:
        flags = [by_switch(stub) if stub.name in still_on else flag for stub, flag in zip(stubs, flags, strict=True)]
        found, still_on = attempt(flags)
    if still_on:
        raise HarnessError(f"no flag turns off {', '.join(sorted(still_on))}: it still runs with {' '.join(flags)}")
    return found, flags
