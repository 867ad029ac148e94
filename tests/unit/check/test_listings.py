"""Which variants of a report get their source, and in what form."""

from dataclasses import replace
from pathlib import Path

from reports import report_of, result
from rvjdk.check import listings
from rvjdk.jvm.lines import Line
from rvjdk.report import html
from rvjdk.report.model import Code
from rvjdk.results import Blame

BLAME = Blame("+0x0 ret", ("a.cpp:1",), ("",))


def chosen(variants, *results):
    code = {key: Code(stub, "", []) for own in variants.values() for stub, key in own.items()}
    return listings.choose_listings(replace(report_of(*results), code=code), variants)


def each_with_its_own(profiles, stubs):
    return {f"cpu{cpu}": {f"stub{stub}": f"{cpu} {stub}" for stub in range(stubs)} for cpu in range(profiles)}


def test_a_small_check_has_the_source_of_every_variant():
    assert chosen(each_with_its_own(2, 2)) == {f"cpu{cpu}": ["stub0", "stub1"] for cpu in range(2)}


def test_a_large_check_pays_for_few_profiles_and_still_has_each_stub():
    assert len(chosen(each_with_its_own(100, 1))) == 2
    found = chosen(each_with_its_own(100, 48) | {"odd": {"rare": "key"}})
    assert {name: len(stubs) for name, stubs in found.items()} == {"cpu0": 48, "odd": 1}


def test_each_blamed_variant_has_its_source_and_so_has_the_one_with_most_excused_code():
    blamed = [result("stub2", "fail", "abi", f"cpu{n}", blamed=(BLAME,)) for n in range(50, 55)]
    excused = [
        result("stub1", "pass", None, f"cpu{n}", coverage={"unreached": ["+0x0 ret"] * (1 + (n == 13))})
        for n in range(10, 20)
    ]
    found = chosen(each_with_its_own(100, 48), *blamed, *excused)
    assert found.keys() == {"cpu13", *(one.profile for one in blamed)}
    assert all("stub2" in found[one.profile] for one in blamed)
    assert "stub1" in found["cpu13"]


def test_unreached_instructions_get_their_lines(tmp_path):
    (file := tmp_path / "a.cpp").write_text("  __ ret();\n  finish();\n")
    chain = (Line("a.cpp", 1, "finish", file), Line("b.cpp", 2, "generate", Path("b.cpp")))
    code = listings.with_source(Code("md5", "", ["+0x0 nop", "+0x2 ret"]), {2: chain})
    assert (code.source, code.lines) == ([(f"{file}:1", "__ ret();"), ("b.cpp:2", "")], [[], [0, 1]])
    passed = result("md5", "pass", coverage={"code": "key", "unreached": ["+0x2 ret"]})
    assert listings.with_unreached_lines(passed, {"key": code}).coverage["lines"] == {
        "+0x2 ret": [f"{file}:1", "b.cpp:2"]
    }


def test_the_page_says_how_to_get_the_source_that_it_lacks():
    bare = Code("md5", "", ["+0x0 ret"])
    report = replace(report_of(result("md5", "pass")), code={"code of md5": bare})
    assert "--cpu rv64gcv --stub md5" not in html.page(report)
    report.code["another"] = replace(bare, source=[("a.cpp:1", "")], lines=[[0]])
    assert "--cpu rv64gcv --stub md5" in html.page(report)
