"""A stub's cases for the api suite: its uses of the public API, and the calls of its own `java`."""

import functools
import random
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.intrinsics import ApiCase, Intrinsic, registry
from rvjdk.intrinsics.kit import apicase, caller, mistakes, offsets, oracle, selection
from rvjdk.suites import seedcache
from rvjdk.suites.context import Context

_OWN_CALLS_IN_LOWER_TIERS = 2
_FEW_OWN_CALLS = 8
"""For a built-in stream, whose `java` only adds the offsets that the public API cannot choose."""


@functools.lru_cache(maxsize=4)
def of_seed(stub: Intrinsic, seed: int) -> list[ApiCase]:
    chooser = random.Random(f"{seed} {stub.name}")
    with mistakes.blamed(stub, "api_cases"):
        given = list(stub.api_cases(chooser))
        cases = [apicase.shaped(case, number, chooser) for number, case in enumerate(given)]
    own = list(_own_calls(stub, seed, are_few=bool(cases) and not stub.budget and not mistakes.is_users(stub)))
    moved = [*offsets.for_streams(stub, given), *offsets.for_own_calls(stub, own)]
    # The first case that fails is the one that is saved, so it should be no more special than it must.
    return [
        *sorted([*cases, *own], key=lambda case: case.length),
        *sorted(moved, key=lambda case: max(case.input_offset, case.output_offset)),
    ]


def _own_calls(stub: Intrinsic, seed: int, *, are_few: bool) -> Iterator[ApiCase]:
    recipes = selection.for_java(stub, seed) if stub.java else []
    for number, recipe in enumerate(recipes[:_FEW_OWN_CALLS] if are_few else recipes):
        call = oracle.first_call(stub, recipe, seed)
        answer = caller.answer_of(oracle.expected(stub, caller.decoded(stub.signature, call)))
        name, label = caller.class_name(stub), recipe.label
        case = ApiCase(apicase.OWN_CALLER, name, call, answer, updates=(len(call),), own_label=label)
        yield replace(case, in_every_tier=not (stub.budget or are_few) or number < _OWN_CALLS_IN_LOWER_TIERS)


def chosen(context: Context, stub: str) -> list[ApiCase]:
    if isinstance(context.replay, ApiCase):
        return [context.replay]
    return of_seed(registry.stubs()[stub], context.seed)


def file_of(context: Context, stub: str, run_folder: Path) -> Path:
    """The chosen cases, as the guest reads them."""
    if isinstance(context.replay, ApiCase):
        return _write([context.replay], run_folder)
    return standard_file(stub, context.seed)


def standard_file(stub: str, seed: int) -> Path:
    def build(folder: Path) -> None:
        _write(of_seed(registry.stubs()[stub], seed), folder)

    return seedcache.of_stub(seed, "api", stub, build) / "cases"


def _write(cases: Sequence[ApiCase], folder: Path) -> Path:
    (folder / "cases").write_bytes(struct.pack(">i", len(cases)) + b"".join(case.encoded() for case in cases))
    return folder / "cases"
