"""Which known defects have a reproducer."""

from defects import WRONG_RESULTS, WRONG_RESULTS_BEFORE_26
from rvjdk.intrinsics import registry


def test_the_table_has_every_known_defect_that_gives_a_wrong_result():
    defects = registry.defects().values()
    assert {d.name for d in defects if any(s.startswith("wrong-result") for s in d.symptoms.values())} == {
        *WRONG_RESULTS,
        *WRONG_RESULTS_BEFORE_26,
    }
