"""A stub's groups of cases that differ only in their secrets, made once for each seed."""

import pickle
from pathlib import Path

from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit import secrets
from rvjdk.intrinsics.kit.case import Case
from rvjdk.suites import seedcache


def standard_groups(stub: Stub, seed: int) -> list[list[Case]]:
    def build(folder: Path) -> None:
        (folder / "groups").write_bytes(pickle.dumps(secrets.groups(stub, seed)))

    return list(pickle.loads((seedcache.of_stub(seed, "timing", stub.name, build) / "groups").read_bytes()))
