"""Which stubs may have other code under the other kind of object header."""

from rvjdk.jvm.closure import Closure, Piece
from rvjdk.jvm.flagreads import HEADERS, FlagReads
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubCode


def test_only_a_stub_whose_generators_never_looked_at_the_headers_is_the_same_under_both():
    places = {"looks": 100, "plain": 200, "caller": 300, "unseen": 400, "open": 500}
    stubs = {name: StubCode(name, address, bytes(50)) for name, address in places.items()}
    closures = {name: Closure((Piece(address, bytes(50), is_code=True),), "") for name, address in places.items()}
    closures["caller"] = Closure((*closures["caller"].pieces, Piece(80, bytes(20), is_code=True)), "")
    del closures["open"]
    reads = FlagReads({"looks": (HEADERS,), "plain": ("UseZba",), "caller": (), "open": ()})
    probe = Probe(stubs=stubs, closures=closures, reads=reads)
    assert [name for name in places if not probe.may_vary_with_headers(name)] == ["plain"]
