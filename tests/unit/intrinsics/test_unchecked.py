"""Which of a JVM's generated code needs a check."""

import pytest

from paths import DATA
from rvjdk.intrinsics import registry, unchecked
from rvjdk.jvm.probe import Probe


def unchecked_among(blobs):
    return Probe(generated=tuple(map(registry.routine_name, filter(unchecked.is_generated_stub, blobs)))).unchecked


def test_the_released_jdks_generate_nothing_unknown():
    """The file has the names that JDK 21, 25, 26, 27 and 28 list, with each of their collectors."""
    assert unchecked_among((DATA / "blob-names.txt").read_text().splitlines()) == []


@pytest.mark.parametrize("name", ["camelliaBlock", "vectorizedMismatch", "dsin", "array_sort", "sm4_barrier"])
@pytest.mark.parametrize("spelling", ["{}", "Stub Generator {}_stub", "{}_stub (stub gen)"])
def test_any_other_stub_is_named(name, spelling):
    assert unchecked_among([spelling.format(name)]) == [name]
