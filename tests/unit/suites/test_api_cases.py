import json

import pytest

from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import apicase
from rvjdk.suites.api import casejson, cases


@pytest.mark.parametrize("name", registry.built_in())
def test_cases_use_every_way_of_passing_data_and_survive_json(name):
    stub = registry.built_in()[name]
    chosen, made_again = cases.of_seed(stub, 1), cases.of_seed.__wrapped__(stub, 1)
    if shapes := {case.shape for case in chosen if case.service in apicase.STREAM_SERVICES}:
        assert shapes >= {"arrays", "heap buffer", "direct buffer"}
    assert any(case.in_every_tier for case in chosen)
    assert chosen == made_again != cases.of_seed(stub, 2)
    for stored in map(casejson.to_json, chosen[:20]):
        assert casejson.to_json(casejson.from_json(stub, json.loads(json.dumps(stored)), "a case")) == stored
