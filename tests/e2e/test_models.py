"""The models of the stubs, against their published answers and the Java code of the host JDK."""

import pytest

from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import validation

# A recent stub's Java code needs a host JDK of its own release.
STUBS = [
    pytest.param(name, marks=[pytest.mark.slow] if stub.since else []) for name, stub in registry.built_in().items()
]


@pytest.mark.parametrize("name", STUBS)
def test_the_model_gives_the_published_answers_and_passes_what_a_users_must(name):
    stub = registry.built_in()[name]
    assert stub.vectors or stub.java, "nothing but itself says that this model is right"
    validation.vet(stub, 1)
