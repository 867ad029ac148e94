"""The files in released/ are in the forms of the first release, and must open for good. Never write them anew.

It wrote the reports, the journal and known/cases itself. Its `casejson` wrote one legal case of each stub in
contracts/, and it accepts the two TOML files. Only the paths in them were changed.
"""

from paths import DATA
from rvjdk.suites import casefile

RELEASED = DATA / "released/e52eb2f"
CONTRACTS = sorted(RELEASED.glob("contracts/*.json"))


def test_a_case_file_of_each_stub():
    assert len(CONTRACTS) == 24
    for file in CONTRACTS:
        saved = casefile.load(file)
        assert (saved.suite, saved.stub) == ("stubs", file.stem)
