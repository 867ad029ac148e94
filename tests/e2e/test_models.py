"""The models of the stubs, against their published answers and the Java code of the host JDK."""

import pytest

from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import validation


@pytest.mark.parametrize("name", registry.built_in())
def test_the_model_gives_the_published_answers_and_passes_what_a_users_must(name):
    stub = registry.built_in()[name]
    assert stub.vectors or stub.java, "nothing but itself says that this model is right"
    validation.vet(stub, 1)
