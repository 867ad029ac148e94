"""Each vmIntrinsic that leads to one of the stubs has a Java entry in the api suite, by JDK 26's own source."""

import re

import pytest

from rvjdk.intrinsics import registry
from rvjdk.tools.build import builder

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def hotspot():
    tree = builder.stock_source()
    return lambda name: tree.read(f"src/hotspot/{name}").decode()


@pytest.fixture(scope="module")
def owners(hotspot):
    """By vmIntrinsic: its class."""
    text = hotspot("share/classfile/vmIntrinsics.hpp")
    classes = dict(re.findall(r'do_class\((\w+), *"([^"]+)"', text))
    declared = re.findall(r"do_intrinsic\(_(\w+), *(\w+),", text)
    return {name: classes.get(owner, owner).replace("/", ".") for name, owner in declared}


@pytest.fixture(scope="module")
def inlined_by(hotspot):
    """By function of LibraryCallKit: its body, and the vmIntrinsics that it serves."""
    text = hotspot("share/opto/library_call.cpp")
    bodies = dict(re.findall(r"(?ms)^bool LibraryCallKit::inline_(\w+)\((.*?)^}", text))
    served = {}
    for cases, function in re.findall(r"((?:case vmIntrinsics::_\w+:\s*)+)return +inline_(\w+)\(", text):
        served.setdefault(function, []).extend(re.findall(r"::_(\w+):", cases))
    return {function: (bodies[function], names) for function, names in served.items() if function in bodies}


def test_a_stub_that_several_of_c2s_functions_use_has_all_their_intrinsics_as_entries(inlined_by, owners):
    with_several = set()
    for stub in registry.built_in().values():
        table = "|crc_table_addr" if stub.name == "updateBytesCRC32" else ""
        uses = re.compile(rf"StubRoutines::({stub.name.removesuffix('Worker')}{table})\(")
        users = [names for body, names in inlined_by.values() if uses.search(body)]
        assert users or stub.name.endswith("MB") or stub.since, stub.name
        if len(users) > 1:
            with_several.add(stub.name)
            assert {owners[name] for names in users for name in names} == {stub.entry_class}
    assert with_several == {stub.name for stub in registry.built_in().values() if stub.entry_class}


@pytest.mark.parametrize("name", ["c1_LIRGenerator", "c1_LIRAssembler", "templateInterpreterGenerator"])
def test_the_lower_tiers_call_only_stubs_whose_entries_are_all_known(hotspot, name):
    called = set(re.findall(r"StubRoutines::(\w+)\(", hotspot(f"cpu/riscv/{name}_riscv.cpp")))
    assert all(stub.entry_class for stub in registry.built_in().values() if stub.name in called)
