"""A method may use a function's definition where a simulation uses its `compute`, so the two must agree."""

import random

import pytest

from rvjdk.terms import aes, evaluate, variable


@pytest.mark.parametrize("step", sorted(aes.STEPS, key=repr), ids=repr)
def test_a_steps_definition_has_its_values(step):
    block, chooser = variable("block", 128), random.Random(1)
    defined = step.definition(block)
    for value in (0, (1 << 128) - 1, *(chooser.getrandbits(128) for _ in range(40))):
        assert evaluate([defined], {block: value}) == [step.compute(value)]
