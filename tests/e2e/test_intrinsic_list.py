"""rvjdk describes every crypto intrinsic of each JDK that Debian has. The lists come from the JDKs themselves."""

import functools
import re

import pytest

from checks import rvjdk
from paths import DATA
from rvjdk.intrinsics import registry, unchecked
from rvjdk.jvm import guestcode
from rvjdk.tools import jdk

RELEASES = [pytest.param(n, marks=[] if n == int(jdk.DEFAULT) else pytest.mark.slow) for n in (21, 25, 26, 27, 28)]
# libjvm.so names each class that has an intrinsic. jdk.internal.math is no crypto: its intrinsics test C2's nodes.
CRYPTO_CLASS = rb"\0((?:(?:[a-z]+/)+(?:security|crypto|zip)/|java/math/|java/util/Base64)[\w/$]*)(?=\0)"


@pytest.fixture(scope="module")
def intrinsics_of(tmp_path_factory):
    """By the name in vmIntrinsics: the class. The running JVM says which methods of those classes are intrinsics."""
    agent = tmp_path_factory.mktemp("agent") / "libids.so"
    guestcode.compile_library([DATA / "programs/intrinsic_ids.c"], agent)

    @functools.cache
    def ask(release):
        library = jdk.resolve(str(release)).libjvm.read_bytes()
        classes = b",".join(sorted(set(re.findall(CRYPTO_CLASS, library)))).decode()
        options = ["-Xint", "-XX:+UseSerialGC", f"-agentpath:{agent}={classes}", "-version"]
        finished = rvjdk("java", "--jdk", release, "--cpu", "rv64gc", "--", *options)
        assert finished.returncode == 0, finished.stderr
        # The names lie in a row, in the order of their numbers.
        names = ["none", *re.search(rb"_hashCode\0(_\w+\0)+", library)[0].decode()[1:-1].split("\0_")]
        rows = re.findall(r"(?m)^intrinsic (\S+) (\d+)$", finished.stdout)
        return {names[int(number)]: owner.replace("/", ".") for owner, number in rows}

    return ask


@functools.cache
def fields_of(release):
    """The entries in StubRoutines whose names say crypto. One intrinsic may lead to several."""
    library = jdk.resolve(str(release)).libjvm.read_bytes()
    names = [name.decode() for name in re.findall(rb"\0_ZN12StubRoutines\d+_(\w+)E(?=\0)", library)]
    return {name for name in names if unchecked.is_crypto(name) and not re.search("_table_add?r$", name)}


def lacking(stubs, intrinsics, fields):
    """A checksum has several intrinsics, and `api` asks the JVM for all those of its `entry_class`."""
    names, classes = {stub.reported_name for stub in stubs}, {stub.entry_class for stub in stubs}
    unknown = {name for name, owner in intrinsics.items() if name not in names and owner not in classes}
    return unknown | (fields - {stub.name for stub in stubs})


@pytest.mark.parametrize("release", RELEASES)
def test_rvjdk_lacks_no_crypto_intrinsic(intrinsics_of, release):
    assert lacking(registry.built_in().values(), intrinsics_of(release), fields_of(release)) == set()


@pytest.mark.parametrize("release", RELEASES)
def test_each_list_shows_a_stub_that_is_taken_out(intrinsics_of, release):
    stubs = list(registry.built_in().values())
    for stub in stubs:
        if (stub.since or 0) > release or (release == 21 and stub.name.startswith("intpoly")):
            continue
        others = [other for other in stubs if other is not stub]
        assert lacking(others, {}, fields_of(release)) == {stub.name}
        # The five stubs for many blocks share one intrinsic.
        assert stub.name.endswith("MB") or stub.reported_name in lacking(others, intrinsics_of(release), set())
