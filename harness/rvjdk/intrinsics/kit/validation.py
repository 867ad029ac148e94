"""Tries a description on the host, so that a mistake in it shows before any JDK can be blamed."""

import copy
import inspect
from collections.abc import Iterator

from rvjdk.base.errors import unknown
from rvjdk.intrinsics.kit import large, mistakes, oracle, selection
from rvjdk.intrinsics.kit.case import Case, Observed
from rvjdk.intrinsics.kit.intrinsic import Intrinsic
from rvjdk.intrinsics.kit.maker import KEYS, STATES, Maker
from rvjdk.intrinsics.kit.recipe import Recipe
from rvjdk.intrinsics.kit.signature import Array, signed

_MOST_BYTES = 1 << 30
_GARBAGE = 0x5A5A5A5A5A5A5A5A
_GARBLED = bytes(byte ^ _GARBAGE & 0xFF for byte in range(256))


def vet(intrinsic: Intrinsic, seed: int, twin: Intrinsic | None = None) -> None:
    """`twin` comes from loading the same file again, as each worker does."""
    _require_modest_budget(intrinsic, seed)
    can_fail = False
    for recipe in selection.for_vetting(intrinsic, seed):
        case = oracle.case_of(intrinsic, recipe, seed)
        if any(case != oracle.case_of(other, recipe, seed) for other in (intrinsic, twin) if other):
            raise mistakes.in_member(intrinsic, "inputs", "it must take all its randomness from `make`")
        with mistakes.blamed(intrinsic, "inputs", recipe.length):
            intrinsic.inputs(_TagChecker(intrinsic, recipe, seed))
        _require_exact_sizes(intrinsic, case)
        right = oracle.expected(intrinsic, case)
        oracle.require_published_answer(intrinsic, recipe, right)
        if found := oracle.difference(intrinsic, case, right):
            member = "model" if right != oracle.expected(intrinsic, case) else _judging_member(intrinsic)
            raise mistakes.in_member(intrinsic, member, f"it rejects its own answer ({found.detail}), for {case.label}")
        require_right_model(intrinsic, case)
        can_fail = can_fail or any(oracle.difference(intrinsic, case, wrong) for wrong in spoiled(right))
    if not can_fail:
        problem = "it accepts every outcome, so a pass would prove nothing"
        raise mistakes.in_member(intrinsic, _judging_member(intrinsic), problem)


def _require_modest_budget(intrinsic: Intrinsic, seed: int) -> None:
    if intrinsic.budget is None:
        return
    with mistakes.blamed(intrinsic, "budget"):
        lists = (selection.recipes, selection.for_java, selection.few_recipes)
        size = sum(recipe.length for choose in lists for recipe in choose(intrinsic, seed))
    if size > _MOST_BYTES:
        problem = f"its cases come to {size >> 20:,} MiB, of {_MOST_BYTES >> 20:,} at most: lower it, or `lengths`"
        raise mistakes.in_member(intrinsic, "budget", problem)


def require_judgement(intrinsic: Intrinsic, recipe: Recipe | None, case: Case, right: Observed) -> None:
    """Refuse a `claimed` or an `allow` that takes the stub's word for this case, however strict it is on others."""
    if not _accepts_several(intrinsic):
        return
    garbled = _garbled(case, right)
    has_written = garbled != right.memory
    wrong = [Observed(values, garbled) for values in _other_values(intrinsic, right.values)]
    # An unusual input may leave the outputs open, if the result says so. A plain one must not.
    is_plain = recipe is not None and recipe.tags == selection.plain_tags(intrinsic)
    if has_written and (is_plain or not wrong):
        wrong = [Observed(right.values, garbled)]
    # `allow` may hand one outcome's buffers to another.
    if wrong and not any(oracle.difference(intrinsic, case, copy.deepcopy(outcome)) for outcome in wrong):
        problem = f"it accepts every outcome for {case.label}, so a pass would prove nothing"
        raise mistakes.in_member(intrinsic, _judging_member(intrinsic), problem)


def _accepts_several(intrinsic: Intrinsic) -> bool:
    has_claims = intrinsic.has_model and "claimed" in inspect.signature(intrinsic.model).parameters
    return has_claims or _judging_member(intrinsic) in ("allow", "allow_in")


def _other_values(intrinsic: Intrinsic, values: list[int]) -> list[list[int]]:
    """Some callers look only at a result's sign, or at whether it is zero."""
    if (returns := intrinsic.signature.returns) is None:
        return []
    changes = (lambda v: v ^ _GARBAGE, lambda v: ~v, lambda v: v ^ 1, lambda v: 0)
    others = ([signed(change(value), returns.bits) for value in values] for change in changes)
    return [other for other in others if other != values]


def _garbled(case: Case, right: Observed) -> dict[str, bytearray]:
    """The right outputs, each made wrong from the first to the last byte that the calls change."""
    before, garbled = case.memory(), {}
    for name, content in right.memory.items():
        changed = (int.from_bytes(content) ^ int.from_bytes(before[name])).to_bytes(len(content))
        start, end = len(changed) - len(changed.lstrip(b"\0")), len(changed.rstrip(b"\0"))
        garbled[name] = bytearray(content)
        garbled[name][start:end] = content[start:end].translate(_GARBLED)
    return garbled


def require_right_model(intrinsic: Intrinsic, case: Case) -> None:
    if (
        intrinsic.has_model
        and intrinsic.java
        and intrinsic.runs_on_host
        and large.suits_java(intrinsic.signature, case)
    ):
        oracle.require_agreement_with_java(intrinsic, case)


class _TagChecker(Maker):
    """With a misspelt tag, the inputs that it stands for would never be made."""

    def __init__(self, intrinsic: Intrinsic, recipe: Recipe, seed: int) -> None:
        super().__init__(recipe, seed)
        self._tags = [tag for axis in intrinsic.axes for tag in axis]

    def has(self, tag: str) -> bool:
        if tag not in (*self._tags, *KEYS, *STATES):
            raise ValueError(unknown("tag", tag, self._tags) if self._tags else f"`axes` does not list {tag!r}")
        return super().has(tag)


def _require_exact_sizes(intrinsic: Intrinsic, case: Case) -> None:
    """Spare bytes would lie between the array and its guard page, and hide an over-read."""
    if len(case.calls) > 1:
        return
    memory, signature = case.memory(), intrinsic.signature
    for parameter, view in zip(signature.parameters, oracle.viewed(signature, case.calls[0], memory), strict=True):
        if not isinstance(parameter, Array) or not isinstance(view, memoryview):
            continue
        skipped = parameter.width * case.number(signature, parameter.first) if parameter.first else 0
        if (given := len(memory.get(parameter.name, b"")) - skipped) > view.nbytes:
            problem = f"{parameter.name} has {given} bytes, but its size in the signature comes to {view.nbytes}"
            raise mistakes.in_member(intrinsic, "inputs", problem)


def _judging_member(intrinsic: Intrinsic) -> str:
    if type(intrinsic).allow_in is not Intrinsic.allow_in:
        return "allow_in"
    if type(intrinsic).allow is not Intrinsic.allow:
        return "allow"
    return "model" if intrinsic.has_model else "java"


def spoiled(right: Observed) -> Iterator[Observed]:
    """Where there are outputs, a result such as a count proves too little by itself."""
    if not right.memory:
        yield Observed([value ^ 1 for value in right.values], {})
    for name, content in right.memory.items():
        for at in (0, len(content) // 2, -1) if content else ():
            wrong = copy.deepcopy(right)
            wrong.memory[name][at] ^= 1
            yield wrong
