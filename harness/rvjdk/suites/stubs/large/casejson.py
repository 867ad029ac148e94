"""A long call in a case file: its recipe under the key `large`, which has a version of its own."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from rvjdk.base import userfiles
from rvjdk.intrinsics import Intrinsic
from rvjdk.intrinsics.kit import large
from rvjdk.intrinsics.kit.large import LargeCase
from rvjdk.intrinsics.kit.recipe import LAYOUTS, SHARED_LAYOUTS, Recipe

KEY = "large"
_Natural = Annotated[int, Meta(ge=0, le=(1 << 63) - 1)]


@dataclass(frozen=True)
class _Call:
    format: Literal[1]
    layout: str
    pattern: Literal["random", "zeros", "ones"]
    tags: tuple[str, ...]
    salt: _Natural
    exact: bool
    hole: tuple[str, _Natural, _Natural] | None


@dataclass(frozen=True)
class _Stored:
    label: str
    length: _Natural
    seed: _Natural
    large: _Call


def to_json(case: LargeCase) -> dict[str, Any]:
    recipe: Any = case.recipe
    call = _Call(1, recipe.layout, recipe.pattern, recipe.tags, recipe.salt, case.is_exact, case.hole)
    return dict(msgspec.to_builtins(_Stored(recipe.label, case.length, case.seed, call)))


def from_json(stub: Intrinsic, data: object, where: str) -> LargeCase:
    """Raises ValueError for a call that no caller could make."""
    stored = userfiles.converted(data, _Stored, where)
    call = stored.large
    are_tags = len(call.tags) == len(stub.axes) and all(
        tag in axis for tag, axis in zip(call.tags, stub.axes, strict=True)
    )
    if not are_tags or not (call.layout in LAYOUTS or call.layout in SHARED_LAYOUTS.keys() & stub.shared_layouts):
        raise ValueError(f"{stub.name} has no such layout or tags")
    recipe = Recipe(stored.length, call.layout, call.pattern, call.tags, salt=call.salt)
    shape = large.shape_of(stub, recipe, stored.seed)
    if shape is None or shape.at(recipe.length).length != recipe.length or recipe.length > shape.longest(stub):
        raise ValueError(f"no caller passes {recipe.length:,} bytes in one call")
    if call.hole:
        name, start, stop = call.hole
        buffer = next((one for one in shape.at(recipe.length).buffers if one.name == name), None)
        if call.exact or buffer is None or not start < stop <= buffer.size:
            raise ValueError("a hole must lie in one of the buffers, and no exact call has one")
        if stop - start < large.SMALLEST_UNMAPPED and not buffer.writable:
            raise ValueError(f"a hole in an input has at least {large.SMALLEST_UNMAPPED:,} bytes")
    return LargeCase(recipe, stored.seed, call.exact, call.hole)
