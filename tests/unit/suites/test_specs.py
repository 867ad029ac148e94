"""Each specification, on numbers, against its family's model."""

import pytest

from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import selection
from rvjdk.intrinsics.kit.recipe import ALIGNED, Recipe
from rvjdk.suites.proof import shapes, vetting


def cases_of(stub):
    lengths = sorted({stub.nearest_length(length) for length in (0, 77, 300)})
    recipes = [Recipe(length, ALIGNED, "random", selection.plain_tags(stub), salt=length) for length in lengths]
    recipes = [recipe for recipe in stub.own_recipes()[:3] or recipes if shapes.case_of(stub, recipe)]
    middle = recipes[len(recipes) // 2]
    recipes += [middle._replace(layout=layout) for layout in stub.shared_layouts]
    return [*(shapes.case_of(stub, recipe) for recipe in recipes), *shapes.examples_for(stub, middle)]


@pytest.mark.parametrize("name", registry.default())
def test_a_specification_accepts_what_the_model_does_and_no_more(name):
    stub = registry.stubs()[name]
    assert stub.has_spec
    cases = cases_of(stub)
    assert cases
    for case in cases:
        vetting.require_agreement_with_model(stub, case)


def like_poly1305(**members):
    return type("Changed", (type(registry.stubs()["poly1305_processBlocks"]),), members)()


def takes_the_stubs_word(self, proof, data, length, accumulator, r):
    accumulator[:] = accumulator.got[:]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"spec": takes_the_stubs_word}, "accepts what the model rejects"),
        ({"spec": lambda *_: None}, r"disagrees with the model about accumulator\[0\]"),
        ({"precondition": lambda self, data, *_: [data[0].equals(0), data[0].equals(1)]}, "rules out a case"),
    ],
)
def test_a_specification_that_would_prove_nothing_is_refused(members, message):
    stub = like_poly1305(**members)
    with pytest.raises(HarnessError, match=message):
        vetting.require_agreement_with_model(stub, cases_of(stub)[1])
