"""What the api suite passes, whatever becomes of its JVM."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rvjdk.base.errors import HarnessError
from rvjdk.base.process import Finished
from rvjdk.check import ledger
from rvjdk.jvm.evidence import Evidence
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubCode, StubMap
from rvjdk.jvm.watched import Watched
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.api import execution as api
from rvjdk.suites.api.suite import ApiSuite
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run

STUBS = ["md5_implCompress", "sha1_implCompress", "updateBytesCRC32", "base64_encodeBlock"]
ONES, PLAIN = Catalog().cpu("v128-ones"), Catalog().cpu("rv64gcv")

selections = st.lists(st.sampled_from(STUBS), unique=True)


ENDS = {
    "finishes": None,
    "crashes": Result(None, Verdict.FAIL, Kind.CRASH, "crashed"),
    "is killed": Result(None, Verdict.ERROR, detail="killed"),
}


@given(selections.filter(bool), st.sampled_from(list(ENDS)), st.integers(0, 24), st.none() | st.integers(1, 13))
def test_api_passes_only_what_it_saw_whatever_becomes_of_a_jvm(
    target, tmp_path_factory, stubs, end, written, lost_window
):
    """The first JVM ends after `written` lines, and its trace may lack a window. Later ones are sound."""
    folder, seen = tmp_path_factory.mktemp("api"), set()
    stub_map = StubMap(0, 0, {stub: StubCode(stub, 0, b"") for stub in STUBS})

    def jvm(target, profile, own, here, timeout, traced):
        lines = [line for n in range(1, 3 * len(own) + 1) for line in (f"begin {n}", "end 5 5")]
        windows = {n + 1: {own[n // 3]: {0}} for n in range(3 * len(own))} | {0: {}, 3 * len(own) + 1: {}}
        death = ENDS[end] if here == folder else None
        if death:
            lines = lines[:written]
            windows = {n: window for n, window in windows.items() if n <= (len(lines) + 1) // 2}
        if here == folder:
            windows.pop(lost_window, None)
        seen.update((own[n // 3], api.TIERS[n % 3]) for n in range(len(lines) // 2) if n + 1 in windows)
        (here / "api.txt").write_text("".join(f"{line}\n" for line in lines))
        return Watched(Finished(0, "", 0), death, Evidence(stub_map, windows))

    context = Context(None, target, folder, probes={PLAIN: Probe(dict.fromkeys(STUBS, ""))})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(api.watched, "run", jvm)
        patch.setattr(api, "java_arguments", lambda context, own, here: own)
        patch.setattr("rvjdk.jvm.headers.known_flags", lambda target: ())
        try:
            results = ApiSuite().run(context, Run("api", "standard-headers", PLAIN, tuple(stubs)), folder)
        except HarnessError as error:
            results = [Result(None, Verdict.ERROR, detail=str(error))]
    settled = ledger.settled(results, stubs, [])
    assert {result.routine for result in settled} == set(stubs)
    assert {(r.routine, r.test.partition("#")[2]) for r in settled if r.verdict == Verdict.PASS} <= seen
    assert any(result.is_bad for result in settled) == (end != "finishes" or lost_window in range(3 * len(stubs) + 2))
    assert end == "crashes" or all(result.verdict != Verdict.FAIL for result in settled)
