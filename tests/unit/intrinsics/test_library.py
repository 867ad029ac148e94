"""The set `library`: when it is demanded, and what proves that C2 inlined a routine."""

import pytest

from rvjdk.commands import check_options, commandline
from rvjdk.intrinsics import registry
from rvjdk.jvm import inlining

USED = """rvjdk: compiling countPositives
rvjdk: the intrinsic is java.lang.StringCoding::countPositives
  @ 4   java.lang.StringCoding::countPositives (33 bytes)   (intrinsic)
rvjdk: compiling equalsB
rvjdk: stayed in C2's code for countPositives
"""


def test_a_gate_on_all_does_not_demand_the_library_and_one_that_names_a_routine_runs_it():
    def options(*arguments):
        return check_options.request_from(commandline.parse(["check", *arguments], {"check": ""}))

    assert options().stubs == ()
    assert options("--stub", "all").stubs == (*registry.default(), *registry.library())
    assert options("--stub", "all", "--expect", "all").expected == tuple(registry.default())
    assert options("--expect", "countPositives").stubs == (*registry.default(), "countPositives")


@pytest.mark.parametrize(
    ("before", "after", "doubt"),
    [
        ("", "", ""),
        ("(intrinsic)", "inline (hot)", "did not use it"),
        (
            "(intrinsic)",
            "(intrinsic)\n  @ 9   java.lang.StringCoding::countPositives (33 bytes)  too big",
            "did not use",
        ),
        ("(intrinsic)", "failed to inline (intrinsic)", "did not use it"),
        (
            "rvjdk: stayed",
            "rvjdk: compiling more of countPositives\nrvjdk: with values in vector registers\nrvjdk: stayed",
            "Vector API",
        ),
        ("compiling countPositives", "compiling equalsC", "did not use it"),
        ("code for countPositives", "code for equalsB", "over to the interpreter"),
    ],
)
def test_a_pass_needs_c2s_word_for_that_caller(before, after, doubt):
    found = inlining.doubt_about(registry.stubs()["countPositives"], USED.replace(before, after))
    assert doubt in found
    assert bool(found) == bool(doubt)


@pytest.mark.parametrize("stub", inlining.find_inlined(registry.library()), ids=lambda stub: stub.name)
def test_each_offset_of_inlined_code_is_an_index_that_the_guest_moves(stub):
    offsets = {parameter.name for parameter in stub.signature.parameters} & {"from", "to", "end", "count"}
    assert {name for index in stub.indices for name in index.numbers} == offsets
