"""The survey that knows which flags each generator reads."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rvjdk.check.auto.answers import Variant, flag_key
from rvjdk.check.auto.survey import Survey
from rvjdk.riscv.profiles import Catalog
from surveys import SPACE

EXTENSIONS = ["zba", "zbb", "zbs", "zicond", "zvbb", "zvbc", "zvkg"]


def flags_of(cpu):
    is_fast = cpu.misaligned_scalar == "fast"
    flags = {name: name in cpu.extensions for name in [*EXTENSIONS, "v"]}
    flags["switch"] = flags["zvbc"] or (is_fast and (flags["zba"] or flags["v"]))
    return flags | {"vlen": cpu.has_vector and cpu.vlen, "noise": cpu.spec}


def generate(generator, cpu, shows_reads=True):
    flags, reads = flags_of(cpu), []
    code = generator(lambda name: reads.append(name) or flags[name], cpu)
    return Variant(str(code), reads=tuple(reads) if shows_reads else None) if code else None


def surveyed(generator, shows_reads=True):
    def answer(cpu):
        found = generate(generator, cpu, shows_reads)
        return {flag_key(k): Variant(str(v)) for k, v in flags_of(cpu).items()} | ({"stub": found} if found else {})

    return Survey(SPACE, ["stub"], lambda cpus: {cpu: answer(cpu) for cpu in cpus})


def crc(read, _):
    return read("switch") and [read("zba"), read("zbs") * 0, read("v") and (read("zvbc"), min(read("vlen"), 512))]


def assert_right(survey, generator):
    for point in range(0, SPACE.everything + 1, 7):
        assert survey.variant("stub", point) == generate(generator, SPACE.profile(point))


def test_it_is_right_on_every_cpu_from_fewer_probes_than_the_search():
    survey = surveyed(crc)
    assert_right(survey, crc)
    assert survey.searched == []
    assert len(survey.answers) < 0.85 * len(surveyed(crc, shows_reads=False).answers)
    assert SPACE.titles(survey.features["stub"]) == ["V", "Zba", "Zvbc", "VLEN", "misaligned scalar access"]


@settings(max_examples=25)
@given(st.dictionaries(st.sampled_from(EXTENSIONS), st.booleans(), min_size=3))
def test_code_for_any_mixture_of_present_and_lacking_extensions_is_found(mixture):
    survey = surveyed(lambda read, _: "rare" if all(read(k) == v for k, v in mixture.items()) else "plain")
    assert {region.variant.key for region in survey.regions["stub"]} == {"rare", "plain"}


def test_the_search_misses_such_a_mixture():
    def generator(read, _):
        return (
            "rare"
            if read("zvbc")
            and read("zvkg")
            and read("zbs")
            and not read("zba")
            and not read("zvbb")
            and read("vlen") == 256
            else "plain"
        )

    assert len({region.variant for region in surveyed(generator, shows_reads=False).regions["stub"]}) == 1
    assert len({region.variant for region in surveyed(generator).regions["stub"]}) == 2


@pytest.mark.parametrize(
    "generator",
    [lambda read, cpu: [read("zba"), "zbb" in cpu.extensions], lambda read, _: [read("zba"), bool(read("noise"))]],
    ids=["it learns of the CPU in another way", "a flag follows no rule"],
)
def test_a_stub_that_the_flags_do_not_explain_is_searched(generator):
    survey = surveyed(generator)
    assert survey.searched == ["stub"]
    assert_right(survey, generator)


def test_it_says_where_a_stub_is_absent_unless_it_cannot_know():
    survey = surveyed(crc)
    cpus = ["rv64gc", "zba", "visionfive2", "v256-strict", "detect", "v512-norvc"]
    assert [survey.predict("stub", Catalog().cpu(cpu)) for cpu in cpus] == [False, True, False, True, None, None]
