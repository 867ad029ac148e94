"""What `rvjdk mutate` says of a mutant and its source."""

import re
from pathlib import Path

from rvjdk.jvm.lines import Line
from rvjdk.jvm.stubmap import StubCode
from rvjdk.mutate import report, summary
from rvjdk.mutate.campaign import Equivalence
from rvjdk.mutate.operators import Change
from rvjdk.mutate.trials import Mutant
from rvjdk.riscv import disassembly
from rvjdk.riscv.profiles import Catalog


def test_a_survivor_names_its_line_and_the_calls_that_led_there(tmp_path, monkeypatch):
    monkeypatch.setattr(disassembly, "reachable", lambda *_: ["+0x0 li a0,1", "+0x2 ret"])
    (file := tmp_path / "macro.cpp").write_text("\n  li(a0, 1); // \x1b[2J\n")
    sources = {"key": {0: (Line("macro.cpp", 2, "one", file), Line("gen.cpp", 9, "generate", Path("gen.cpp")))}}
    change = Change(0, b"\1\0", "removal", "li a0,1", "nop")
    mutant = Mutant("mulAdd", "key", StubCode("", 0, b""), change, (Catalog.built_in().cpu("rv64gc"),))
    entry = report.make_entry(mutant, {"by": "", "seconds": 1}, [])
    assert report.add_lines(mutant, entry, sources).lines == [f"{file}:2", "gen.cpp:9"]
    assert report.add_lines(mutant, entry, {}).lines == []
    assert list(summary.lines([(mutant, entry)], sources, 1, of_carries=False))[1:5] == [
        "  > +0x0 li a0,1 -> nop",
        "    +0x2 ret",
        f"    at {file}:2  li(a0, 1); // \\x1b[2J",
        "  from gen.cpp:9",
    ]


def judged(*outcomes):
    """Each mutant is also in the list of equivalents."""
    change = Change(0, b"\1\0", "removal", "li a0,1", "nop")
    mutant = Mutant("mulAdd", "key", StubCode("", 0, b""), change, (Catalog.built_in().cpu("rv64gc"),))
    listed = [Equivalence(["mulAdd"], re.compile(".*"), "It looks harmless.")]
    return [(mutant, report.make_entry(mutant, {"by": "", "seconds": 1, **one}, listed)) for one in outcomes]


def test_a_listed_reason_yields_to_a_proof_and_to_a_failing_case():
    pairs = judged({"against": "original", "reason": "at 4"}, {"fault": "it fails", "case": "c.json"}, {"remark": "?"})
    assert [(entry.outcome, entry.proof, entry.reason, entry.case) for _, entry in pairs] == [
        ("equal-at-lengths", "original", "at 4", None),
        ("survived", None, "it fails", "c.json"),
        ("equivalent", None, "It looks harmless.", None),
    ]


def test_a_proof_at_some_lengths_is_counted_apart_from_those_for_every_call(monkeypatch):
    monkeypatch.setattr(disassembly, "reachable", lambda *_: ["+0x0 li a0,1"])
    pairs = judged(
        *[{"by": "crash"}] * 3,
        *[{"against": "original", "reason": "at 4"}] * 4,
        {"proof": "liveness", "reason": "dead"},
        {},
        {"fault": "it fails", "case": "c.json"},
    )
    lines = list(summary.lines(pairs, {}, len(pairs), of_carries=False))
    assert "    The suite lacks this case. Add it to the intrinsic's case_files: c.json" in lines
    assert lines[-5].split() == ["all", "3", "1", "2", "4"]
    assert lines[-4:-1] == [
        "equivalent: 1 proven, 1 only listed",
        "killed: 30.0% of all, 37.5% of those not equivalent",
        "killed: 75.0% of those neither equivalent nor equal at the proved lengths",
    ]
