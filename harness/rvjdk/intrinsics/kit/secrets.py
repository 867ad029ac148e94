"""Cases that differ in their secrets alone, for the timing suite."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rvjdk.base.log import swallowed
from rvjdk.intrinsics.kit import oracle, pool, selection
from rvjdk.intrinsics.kit.case import Case, Pointer
from rvjdk.intrinsics.kit.intrinsic import Intrinsic
from rvjdk.intrinsics.kit.recipe import Recipe

_MOST_CALLS = 2
_EXTREME_TAGS = {"zeros": ("all-zero key", "zero state"), "ones": ("all-0xFF key", "largest state")}
_RANDOM_VARIANTS, _TAGGED_VARIANTS, _RARE_VARIANTS = 2, 2, 3


@dataclass(frozen=True)
class Secrets:
    """One or two cases that show a leak. `offset` is that of the leaking instruction, if it lies in the stub."""

    cases: list[Case]
    offset: int | None = None

    @property
    def length(self) -> int:
        return self.cases[0].length


def has_secrets(intrinsic: Intrinsic) -> bool:
    return any(parameter.secret for parameter in intrinsic.signature.parameters)


def groups(intrinsic: Intrinsic, seed: int) -> list[list[Case]]:
    """The cases of a group have the same public arguments, in the same places."""
    chooser = random.Random(seed)
    tags = [(place, tag) for place, axis in enumerate(intrinsic.axes) for tag in axis]
    in_turn, salts, found = itertools.cycle(tags), itertools.count(1 << 20), []
    for recipe in selection.for_timing(intrinsic, seed):
        first = _case(intrinsic, recipe, seed)
        # The same salt keeps the sizes that an intrinsic draws at random.
        others = [_extreme(intrinsic, recipe, pattern) for pattern in _EXTREME_TAGS]
        others += [recipe._replace(salt=next(salts)) for _ in range(_RANDOM_VARIANTS)]
        others += [_with_tag(recipe, *tag) for tag in itertools.islice(in_turn, _TAGGED_VARIANTS)]
        rare = [tag for tag in tags if tag[1] in intrinsic.rare_tags]
        for tag in chooser.choices(rare, k=_RARE_VARIANTS) if rare else ():
            others.append(_with_tag(recipe, *tag)._replace(salt=next(salts)))
        variants = (with_secrets_of(intrinsic, first, _case(intrinsic, o, seed)) for o in others if o != recipe)
        found.append([first, *filter(None, variants)])
    return found


def aimed_group(intrinsic: Intrinsic, recipe: Recipe, seed: int) -> list[Case]:
    """Only two cases, since they may be long."""
    first, plain = _case(intrinsic, recipe, seed), recipe._replace(fixed=None)
    other = with_secrets_of(intrinsic, first, _case(intrinsic, _extreme(intrinsic, plain, "ones"), seed))
    return [first, other] if other else [first]


def _case(intrinsic: Intrinsic, recipe: Recipe, seed: int) -> Case:
    case = oracle.case_of(intrinsic, recipe, seed)
    return replace(case, calls=case.calls[:_MOST_CALLS])


def _extreme(intrinsic: Intrinsic, recipe: Recipe, pattern: str) -> Recipe:
    pairs = zip(intrinsic.axes, recipe.tags, strict=True)
    tags = tuple(next((extreme for extreme in _EXTREME_TAGS[pattern] if extreme in axis), tag) for axis, tag in pairs)
    return recipe._replace(pattern=pattern, tags=tags)


def _with_tag(recipe: Recipe, place: int, tag: str) -> Recipe:
    return recipe._replace(tags=(*recipe.tags[:place], tag, *recipe.tags[place + 1 :]))


def _secret_buffers(intrinsic: Intrinsic, case: Case) -> Iterator[str]:
    for call in case.calls:
        for parameter, value in zip(intrinsic.signature.parameters, call, strict=True):
            if parameter.secret and isinstance(value, Pointer):
                yield value.buffer


def with_secrets_of(intrinsic: Intrinsic, case: Case, donor: Case) -> Case | None:
    """None if the donor's secrets do not fit, as with a key of another size."""
    names, theirs = set(_secret_buffers(intrinsic, case)), {buffer.name: buffer.pieces for buffer in donor.buffers}
    sizes = {buffer.name: pool.size_of(buffer.pieces) for buffer in case.buffers}
    if len(donor.calls) != len(case.calls) or any(pool.size_of(theirs.get(n, [])) != sizes[n] for n in names):
        return None
    is_secret = [parameter.secret for parameter in intrinsic.signature.parameters]
    calls = [
        tuple(b if secret and isinstance(a, int) else a for secret, a, b in zip(is_secret, *pair, strict=True))
        for pair in zip(case.calls, donor.calls, strict=True)
    ]
    buffers = [replace(b, pieces=theirs.get(b.name, [])) if b.name in names else b for b in case.buffers]
    mixed = replace(case, label=donor.label, buffers=buffers, calls=calls)
    try:
        oracle.require_legal_contents(intrinsic, mixed)
    except ValueError as error:
        swallowed(error)
        return None
    return mixed
