"""Chooses a stream's huge call: as long as its callers, the emulator, the model and the host's memory allow."""

from dataclasses import replace
from pathlib import Path

from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit import huge, large, selection
from rvjdk.intrinsics.kit.large import LargeCase
from rvjdk.intrinsics.kit.recipe import ALIGNED, Recipe
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.stubs.large import sparse

MOST_BYTES, SECONDS = 1 << 30, 30
_TRIAL = 4 << 20


def can_be_called(stub: Stub, seed: int) -> bool:
    return huge.is_stream(stub) and large.is_limit_known(stub) and _longest(stub, seed) > 0


def _recipe(stub: Stub, length: int) -> Recipe:
    """With the data that makes sums greatest."""
    length -= (length - stub.lengths.start) % stub.lengths.step
    return Recipe(length, ALIGNED, "ones", selection.plain_tags(stub))


def _longest(stub: Stub, seed: int) -> int:
    shape = large.shape_of(stub, _recipe(stub, stub.lengths[-1]), seed)
    return shape.longest(stub) if shape else 0


def choose_call(context: Context, profile: Profile, stub: Stub, folder: Path) -> tuple[LargeCase, str]:
    """With what limits its length."""
    seed, longest = context.seed, _longest(stub, context.seed)
    trial = LargeCase(_recipe(stub, min(_TRIAL, longest)), seed, is_exact=True)
    _, (outcome,) = sparse.execute(context, profile, stub, [(trial, huge.call_of(stub, trial))], folder)
    if outcome.signal:
        raise HarnessError(f"a call of {trial.length:,} bytes did not return")
    guest_pace = max(outcome.nanoseconds, 1) / 1e9 / trial.length
    model_pace = huge.seconds_per_byte(stub, trial.recipe, seed)
    limits = {
        # Just under it, a call has a tail of every size.
        "the cap of 1 GiB": MOST_BYTES - 1,
        "its callers": longest,
        "half a minute of the emulator": int(SECONDS / guest_pace),
        "half a minute of the model": int(SECONDS / model_pace),
        "the host's memory": huge.most_bytes(stub, trial.recipe, seed),
    }
    limit = min(limits, key=limits.__getitem__)
    case = replace(trial, recipe=_recipe(stub, max(limits[limit], trial.length // 4)))
    return case, limit
