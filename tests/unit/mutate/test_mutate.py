"""Cases that rare mutants need."""

import struct

import pytest

from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import oracle, selection


@pytest.mark.parametrize("seed", range(1, 7))
def test_every_seed_reaches_the_rarest_carry_in_poly1305_several_times(seed):
    """The stub folds the product's top back in two additions, once and four times. The first seldom carries."""
    contract, reached = registry.built_in()["poly1305_processBlocks"], 0
    for recipe in (recipe for recipe in selection.recipes(contract, seed) if recipe.length == 16):
        given = oracle.case_of(contract, recipe, seed).memory()
        r, start = (
            sum(limb << 26 * n for n, limb in enumerate(struct.unpack("<5q", given[name])))
            for name in ("r", "accumulator")
        )
        high, low = divmod(start + int.from_bytes(given["input"], "little") + 2**128, 2**64)
        (top, middle), (r1, r0) = divmod(high, 2**64), divmod(r, 2**64)
        product = low * r0 + (middle * (r1 >> 2) + top * (r0 >> 2)) * 5
        product += (low * r1 + middle * r0 + top * (r1 >> 2) * 5 << 64) + (top * (r0 & 3) << 128)
        reached += product % 2**128 + (product >> 130) >= 2**128
    assert reached >= 5
