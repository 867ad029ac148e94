"""The names of cores, and the CPUs that go with them."""

import argparse

import pytest

from rvjdk.base.errors import BadInput
from rvjdk.commands import core_options
from rvjdk.cycles import cores
from rvjdk.riscv.profiles import Catalog


@pytest.mark.parametrize("name", ["u74", " U74", "sifive-u74", "SiFive U74", "VisionFive 2", "vf2"])
def test_a_core_answers_to_its_names_and_boards(name):
    assert (cores.named(name).name, cores.named(name).profile.name) == ("u74", "visionfive2")


@pytest.mark.parametrize(
    ("name", "words"),
    [("veyron-v1", "no scheduling model"), ("e76", "of a 64-bit"), ("s51", "cannot run a JDK"), ("k230", "u74, ")],
)
def test_a_core_without_a_model_is_refused(name, words):
    with pytest.raises(BadInput, match=words):
        cores.named(name)


@pytest.mark.parametrize(
    ("core", "cpus", "pairs"),
    [
        ([], [], [("zvkn", [])]),
        ([], ["orange-pi-rv2", "k230"], [("k1", ["x60"]), ("k230", [])]),
        ([], ["vf2,misaligned_scalar=fast"], [("vf2,misaligned_scalar=fast", ["u74"])]),
        (["none"], ["vf2"], [("visionfive2", [])]),
        (["p670,x60"], [], [("p670", ["p670"]), ("bpi-f3", ["x60"])]),
        (["p550", "u74"], ["zba"], [("zba", ["p550", "u74"])]),
    ],
)
def test_cpus_and_cores_bring_each_other(core, cpus, pairs):
    found = core_options.with_cores(arguments(core), Catalog().select(cpus, []))
    assert [(profile.name, [one.name for one in own]) for profile, own in found] == pairs


def arguments(core):
    return argparse.Namespace(core=core, profiles=[])
