"""The timing suite's lists of instructions, and its groups of cases."""

import pytest

from rvjdk.intrinsics import Array, registry
from rvjdk.intrinsics.kit import pool, secrets
from rvjdk.riscv import latency
from rvjdk.riscv.decoder import all_forms


def test_the_lists_name_real_instructions():
    assert set(latency._ZKT.split()) <= all_forms().keys()
    assert set(latency._ZVKT.split()) <= {stem for name in all_forms() for stem in (name, name.partition(".")[0])}


@pytest.mark.parametrize("name", ["counterMode_AESCrypt", "intpoly_assign", "mulAdd", "kyber12To16"])
def test_the_cases_of_a_group_differ_in_their_secrets_and_in_nothing_else(name):
    stub = registry.stubs()[name]

    def side(case, *, secret):
        pairs = [(p, value) for p, value in zip(stub.signature.parameters, case.calls[0], strict=True)]
        hidden = {value.buffer for p, value in pairs if p.secret and isinstance(p, Array)}
        buffers = [(b.place, pool.joined(b.pieces, 1)) for b in case.buffers if (b.name in hidden) == secret]
        return repr((buffers, [value for p, value in pairs if (p.secret and not isinstance(p, Array)) == secret]))

    for group in secrets.groups(stub, 1):
        assert len({side(case, secret=False) for case in group}) == 1
        assert len({side(case, secret=True) for case in group}) >= 3
