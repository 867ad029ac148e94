"""What `rvjdk mutate` says of a mutant's source."""

from pathlib import Path

from rvjdk.jvm.lines import Line
from rvjdk.jvm.stubmap import StubCode
from rvjdk.mutate import report, summary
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
