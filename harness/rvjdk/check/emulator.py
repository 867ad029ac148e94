"""Gives a check the strict QEMU where its profiles need that, and says what is not seen without it."""

from collections.abc import Iterable
from dataclasses import replace

from rvjdk.base import ui
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import swallowed
from rvjdk.machines.user import UserMachine
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.tools import strict_qemu
from rvjdk.tools.qemu import identify_qemu

_TRAPS = "misaligned access outside the direct calls of stubs"
_HALF_VL = "half vl beside vector crypto"
_DETECTION = "the detection of slow misaligned access"


def list_unseen(profiles: Iterable[Profile]) -> list[str]:
    """What these profiles promise, and only the strict QEMU keeps."""
    found: set[str] = set()
    for profile in profiles:
        speeds = {profile.misaligned_scalar, profile.misaligned_vector}
        needs = {
            _TRAPS: "trap" in speeds,
            _HALF_VL: profile.half_vl and not profile.halves_vl,
            _DETECTION: profile.detect and speeds != {"fast"},
        }
        found.update(text for text, is_needed in needs.items() if is_needed)
    return [text for text in (_TRAPS, _HALF_VL, _DETECTION) if text in found]


def on_strict_qemu(context: Context) -> Context:
    """Unless the user has named a QEMU, or it cannot be had."""
    machine = context.target.machine
    if context.spec.qemu is not None or not isinstance(machine, UserMachine):
        return context
    try:
        emulator = identify_qemu(strict_qemu.build_unless_hopeless())
    except HarnessError as error:
        swallowed(error)
        ui.notice(f"Going on with Debian's QEMU: {error}")
        return context
    target = replace(context.target, machine=replace(machine, emulator=emulator))
    return replace(context, spec=replace(context.spec, qemu="strict"), target=target, probes={})
