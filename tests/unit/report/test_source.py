"""The generator's lines in each form of a report."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from reports import report_of, result
from rvjdk.base.errors import BadInput
from rvjdk.report import comparison, diff, files, gate, html, junit, markdown, merge, model, remarks, source
from rvjdk.report.model import Code
from rvjdk.report.reach import pooled
from rvjdk.report.source import Row
from rvjdk.results import Blame, Reach

TREE, PORT = "/home/me/jdk/", "src/hotspot/cpu/riscv/"
GEN, MASM = f"{TREE}{PORT}stubGenerator_riscv.cpp", f"{TREE}{PORT}macroAssembler_riscv.cpp"
HOSTILE = '__ ld(t3, x); // </script><img src=x onerror="alert(1)"> ``` & \x1b[2J'
LOAD = Blame("+0x4 ld t3,0(a3)", (f"{MASM}:34", f"{GEN}:26"), (HOSTILE, "__ load_it(t3);"))
STORE = Blame("+0x8 sd t3,0(a3)", (f"{MASM}:35", f"{GEN}:26"), ("sd(t3, x);", "__ load_it(t3);"))
RETURN = Blame("+0xc ret", (f"{GEN}:27",), ("__ ret();",))
CODE = Code(
    "md5",
    "shape",
    [blame.instruction for blame in (LOAD, STORE, RETURN)],
    [
        (f"{MASM}:34", HOSTILE),
        (f"{GEN}:26", "__ load_it(t3);"),
        (f"{MASM}:35", "sd(t3, x);"),
        (f"{GEN}:27", "__ ret();"),
    ],
    [[0, 1], [2, 1], [3]],
)
FAULT = result("md5", "fail", "misaligned", detail=f"at {LOAD.instruction}", sites=(LOAD.instruction,), blamed=(LOAD,))


def unexamined(*blames):
    places = tuple((int(blame.instruction.split()[0], 16), blame.instruction) for blame in blames)
    reach = Reach("stubs", "key", tuple(offset for offset, _ in places), places)
    return result("md5", "pass", blamed=blames).with_reach(reach)


def with_code(report, code=CODE):
    return replace(report, code={"code of md5": code})


def test_a_call_stands_once_above_what_it_emitted():
    again = replace(STORE, instruction="+0xa nop")
    assert list(source.lay_out([replace(LOAD, texts=()), STORE, again, RETURN, Blame("+0xe nop", (), ()), RETURN])) == [
        Row("", 0, f"{GEN}:26"),
        Row(LOAD.instruction, 1, f"{MASM}:34"),
        Row(STORE.instruction, 1, f"{MASM}:35", "sd(t3, x);"),
        Row("+0xa nop"),
        Row("+0xc ret", 0, f"{GEN}:27", "__ ret();"),
        Row("+0xe nop"),
        Row("+0xc ret", 0, f"{GEN}:27", "__ ret();"),
    ]


def test_a_line_that_emits_after_its_callee_is_shown_again():
    own = Blame("+0xa nop", (f"{GEN}:26",), ("__ load_it(t3);",))
    assert list(source.lay_out([STORE, own]))[-1] == Row("+0xa nop", 0, f"{GEN}:26", "__ load_it(t3);")


def test_an_instruction_is_not_found_in_a_longer_one():
    short = Blame("+0x4 li a0,1", ("a.cpp:1",), ())
    assert source.named_in("+0x4 li a0,16; +0x4 li a0,1,v0.t", [short]) == []
    assert source.named_in("+0xc ret, then +0x4 li a0,1.", [short, RETURN]) == [RETURN, short]


def test_unexamined_code_names_its_lines_everywhere():
    report = report_of(unexamined(LOAD, STORE, replace(STORE, instruction="+0xa nop"), RETURN))
    reason = (
        "no case of the stubs suite reached +0x4 ld t3,0(a3) (at {0}macroAssembler_riscv.cpp:34, from "
        "{0}stubGenerator_riscv.cpp:26); +0x8 sd t3,0(a3); +0xa nop (at macroAssembler_riscv.cpp:35, from the same); "
        "+0xc ret (at stubGenerator_riscv.cpp:27)"
    )
    here, public = reason.format(TREE + PORT), reason.format(PORT)
    assert json.loads(report.to_json(outcome="", headline=""))["unexamined"] == {"md5": [here]}
    assert list(remarks.open_points(report)) == [f"md5 is not fully tested: {here}"]
    assert gate.partly_tested(report.results) == {"md5": public}
    assert public in markdown.summary(report)
    case = ElementTree.fromstring(junit.document(report)).find(".//testcase[@name='outcome']")
    assert public in case.find("error").get("message")
    assert (case.get("file"), case.get("line")) == (f"{PORT}macroAssembler_riscv.cpp", "34")
    assert "__ ret();</td>" in html.page(report)


def test_code_that_another_profile_ran_is_no_longer_blamed():
    first, _ = pooled([unexamined(LOAD, RETURN), unexamined(RETURN)])
    assert first.lines == [f"{GEN}:27"]


def test_excused_code_and_timings_notes_name_their_lines():
    excused = result("md5", "pass", coverage={"code": "code of md5", "unreached": [RETURN.instruction]})
    timed = result("md5", "pass", suite="timing", blamed=(LOAD, STORE, RETURN), declared="a table")
    timed = replace(timed, sites=(LOAD.instruction,), left_behind=(STORE.instruction,), unfollowed=("+0xc ret",))
    report = with_code(report_of(excused, timed))
    text = "\n".join([*remarks.coverage(report), *remarks.circumstances(report)])
    assert f"never reached in md5: +0xc ret (at {GEN}:27)" in text
    assert f"such as +0xc ret (at {GEN}:27)" in text
    assert f"see +0x8 sd t3,0(a3) (at {MASM}:35, from {GEN}:26)" in text
    assert f"see +0x4 ld t3,0(a3) (at {MASM}:34, from {GEN}:26)" in text
    assert TREE not in markdown.summary(report)
    assert html.page(report).count("<div class=listing>") == 4


def test_a_fault_has_its_lines_and_source_stays_text():
    report = with_code(report_of(replace(FAULT, changed=(RETURN,))))
    page, summary, document = html.page(report), markdown.summary(report), junit.document(report)
    assert f'title="{MASM}:34"' in page
    assert "&lt;img src=x" in page
    assert "<img" not in page
    assert page.count("</script>") == 2
    assert f"\n  at {PORT}macroAssembler_riscv.cpp:34  __ ld(t3, x);" in summary
    assert f"\nfrom {PORT}stubGenerator_riscv.cpp:26  __ load_it(t3);\n" in summary
    assert f"case ran:\n  at {PORT}stubGenerator_riscv.cpp:27  __ ret();\n````\n" in summary
    case = ElementTree.fromstring(document).find(".//testcase")
    assert (case.get("file"), case.get("line")) == (f"{PORT}macroAssembler_riscv.cpp", "34")
    assert "stubGenerator_riscv.cpp:27" in case.find("failure").text
    assert not any(words in text for text in (summary, document.decode()) for words in (TREE, "\x1b"))


def test_a_fault_is_not_blamed_on_code_that_did_not_run():
    known = replace(FAULT, blamed=(RETURN, LOAD)).with_reach(unexamined(RETURN).reach)
    assert source.blamed_for_fault(known) == [LOAD]


@pytest.mark.parametrize("likeness", ["defect", "resembles"])
def test_the_lines_of_a_released_risk_are_withheld(likeness):
    risk = result("poly1305_processBlocks", "fail", "timing-leak", blamed=(LOAD,), changed=(RETURN,))
    report = report_of(replace(risk, sites=(LOAD.instruction,), **{likeness: "a-leak"}))
    compared = comparison.render_comparison(report_of(), report, diff.diff([report_of()], [report]))
    for text in (markdown.summary(report), junit.document(report).decode(), compared):
        assert not any(words in text for words in (".cpp", "load_it", "line="))
    assert "macroAssembler_riscv.cpp:34" in markdown.summary(report, discloses=True)


def test_reports_that_differ_only_in_lines_are_equal():
    moved = replace(LOAD, lines=("/elsewhere/a.cpp:99",), texts=("",))
    old = with_code(report_of(FAULT))
    for new in (
        with_code(report_of(replace(FAULT, blamed=(moved,), changed=(moved,))), replace(CODE, lines=[[3]] * 3)),
        with_code(report_of(replace(FAULT, blamed=())), replace(CODE, source=[], lines=[])),
    ):
        found = diff.diff([old], [new])
        assert (found.outcome, len(found.already_broken), found.fixed) == (diff.Outcome.NOTHING_BROKE, 1, [])
        assert "No verdict and no stub's code changed." in comparison.render_comparison(old, new, found)


def test_a_stored_report_draws_the_same_page_and_a_merge_keeps_the_source(tmp_path):
    first = replace(with_code(report_of(replace(FAULT, changed=(RETURN,)), shard=[1, 2])), out=str(tmp_path))
    files.write(first)
    assert html.page(model.load(tmp_path)) == (tmp_path / "report.html").read_text()
    bare = with_code(report_of(result("md5", "pass"), shard=[2, 2]), replace(CODE, source=[], lines=[]))
    whole = merge.merged([model.load(tmp_path), bare], tmp_path / "merged")
    assert list(whole.code["code of md5"].blames.values()) == [LOAD, STORE, RETURN]
    assert whole.results[0].blamed == (LOAD,)


@pytest.mark.parametrize("lines", [[[0]], [[0], [4], []], [[0], [-1], []]])
def test_a_report_whose_lines_do_not_fit_its_code_is_refused(tmp_path, lines):
    data = json.loads(with_code(report_of(FAULT)).to_json(outcome="", headline=""))
    data["code"]["code of md5"]["lines"] = lines
    (tmp_path / "report.json").write_text(json.dumps(data))
    with pytest.raises(BadInput, match="not a valid report"):
        model.load(tmp_path)


@pytest.mark.parametrize(
    ("results", "times"),
    [
        ([replace(FAULT, blamed=()), replace(FAULT, routine="sha1", blamed=())], 1),
        ([replace(unexamined(RETURN), blamed=())], 1),
        ([result("md5", "pass")], 0),
    ],
)
def test_what_would_give_lines_is_said_once_where_they_would_help(results, times):
    jdk = {"home": "/jdk", "version": "26", "argument": "26", "identity": "0123", "why_no_lines": "Build it."}
    report = report_of(*results, jdk=jdk)
    assert [text.count("Build it.") for text in (html.page(report), markdown.summary(report))] == [times] * 2
