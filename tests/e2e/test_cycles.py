"""Cycle estimates of small programs, on LLVM's real models."""

import argparse
import functools
import random
from array import array
from collections import Counter

import msgspec
import pytest

from assembler import encodings
from rvjdk.base.errors import HarnessError
from rvjdk.bench import plot, savings
from rvjdk.bench.estimates import on_core
from rvjdk.bench.execlog import Window
from rvjdk.commands import core_options
from rvjdk.cycles import cores, estimate, hotloop, llvm, pieces
from rvjdk.cycles.estimate import Estimate, NoFigure
from rvjdk.cycles.trace import Trace
from rvjdk.machines.recorder import Visit
from rvjdk.riscv.profiles import Catalog

START, APART = 0x10000, 0x1000
CHAIN, NO_CHAIN = "mul a0, a0, a1", "mul a0, a1, a1"
AES = "vaesem.vs v8, v1"


@pytest.fixture
def blocks(tmp_path):
    """Assembles blocks, whose instructions are separated by semicolons."""

    def one(number, text):
        words = encodings([f".option norvc; {line}" for line in text.split("; ")], tmp_path)
        return tuple((START + APART * number + 4 * at, word) for at, word in enumerate(words))

    return lambda *texts: [one(number, text) for number, text in enumerate(texts)]


def on(core, blocks, runs, vlen=128, **options):
    return estimate.estimate_cycles(cores.named(core), Trace.of_blocks(blocks, runs), vlen, **options)


def loop(*lines):
    return "; ".join([*lines, "addi a5, a5, -1", f"bnez a5, .-{4 * len(lines) + 4}"])


def hot_loop(core, block):
    found = on(core, [block], [0] * 5000, in_detail=True)
    return hotloop.find_hot_loop(found, START, {address - START: word for address, word in block})


@pytest.mark.parametrize("core", ["u74", "x60", "p550", "p670"])
def test_a_dependency_chain_is_slower_than_as_many_free_instructions(blocks, core):
    slow, fast = (hot_loop(core, *blocks(loop(*[line] * 8))) for line in (CHAIN, NO_CHAIN))
    assert slow.cycles > 1.4 * fast.cycles
    assert (slow.is_chain_bound, slow.chain) == (True, frozenset(range(0, 32, 4)))
    assert "dependency chain" in slow.limit


def test_a_busy_unit_is_named(blocks):
    found = hot_loop("p670", *blocks(loop("vsetvli zero, a0, e32, m4, ta, ma", *[AES] * 10)))
    assert (found.is_loop, found.rounds, found.cycles / found.rounds) == (True, 5000, pytest.approx(40, rel=0.01))
    assert "the unit VEXQ0, which works in 100%" in found.limit


def test_the_width_of_a_core_can_be_the_limit(blocks):
    found = hot_loop("p670", *blocks(loop(*["addi a0, a1, 1", "ld a2, 0(a1)", "fadd.d fa0, fa1, fa2"] * 8)))
    assert "the number of instructions that the core starts" in found.limit


def test_vtype_reaches_a_loop_that_does_not_set_it(blocks):
    """The same block runs under two settings, each made long before the piece that is simulated."""
    made = blocks("vsetvli zero, a0, e32, m4, ta, ma", "vsetvli zero, a0, e32, m8, ta, ma", loop(AES))
    assert on("p670", made, [0, *[2] * 20000, 1, *[2] * 30000]).cycles == pytest.approx(320_000, rel=0.01)


def test_a_vtype_from_a_register_needs_a_recording_that_has_it(blocks):
    setting, work = blocks("vsetvl zero, a0, a1", loop(AES))
    runs, e32_m8 = array("I", [0, *[1] * 100]), 0xD3
    assert "from a register" in on("p670", [setting, work], runs).reason
    recorded = Trace([Visit(setting, 0, 0), Visit(work, 32, e32_m8)], runs)
    assert estimate.estimate_cycles(cores.named("p670"), recorded, 128).cycles == pytest.approx(800, rel=0.01)


def irregular(count):
    return random.Random(1).choices(range(3), [6, 3, 1], k=count)


PARTS = (f"ld a2, 0(a3); {CHAIN}; xor a3, a2, a4; add a4, a4, a0", f"{NO_CHAIN}; slli a1, a1, 3", "divu a1, a0, a2")


@pytest.mark.parametrize("core", ["u74", "p670"])
@pytest.mark.parametrize(
    ("runs", "error"), [(([0] * 37 + [1] * 5 + [2]) * 150, 0.005), (irregular(9000), 0.03)], ids=["nested", "irregular"]
)
def test_the_pieces_add_up_to_the_whole(blocks, monkeypatch, core, runs, error):
    made = blocks(*PARTS)
    monkeypatch.setattr(pieces, "MOST_SIMULATED", 10_000)
    monkeypatch.setattr(pieces, "_SAMPLES", 8)
    cut = on(core, made, runs)
    monkeypatch.setattr(pieces, "cut_trace", lambda trace: [pieces.Piece(trace.runs[-500:], trace.runs, 1)])
    whole = on(core, made, runs)
    assert cut.simulated < whole.simulated
    assert cut.cycles == pytest.approx(whole.cycles, rel=error)


@pytest.mark.parametrize("runs", [[2, *[0, 0, 1] * 300_000], irregular(300_000)], ids=["loop", "irregular"])
def test_the_simulation_of_a_long_trace_is_short_and_stands_for_all_of_it(blocks, runs):
    trace = Trace.of_blocks(blocks(*PARTS), runs)
    cut = [(Counter(trace.steps(p.before)), Counter(trace.steps(p.runs)), p.weight) for p in pieces.cut_trace(trace)]
    assert sum(before.total() + own.total() for before, own, _ in cut) <= pieces.MOST_SIMULATED
    assert sum(own.total() * weight for _, own, weight in cut) == pytest.approx(trace.executed.total())


@pytest.mark.parametrize(
    ("core", "line", "vlen", "reason"),
    [
        ("u74", "clmul a0, a0, a1", 128, "the u74 lacks clmul (Zbc or Zbkc)"),
        ("x60", f"vsetvli zero, a0, e32, m1, ta, ma; {AES}", 256, "the x60 lacks vaesem.vs (Zvkned)"),
        ("x60", "vsetvli zero, a0, e32, m1, ta, ma", 128, "the x60 has VLEN 256, and this ran at 128"),
        ("u74", "fence.i", 128, "LLVM's model of the u74 lacks fence.i"),
    ],
)
def test_one_instruction_without_a_timing_leaves_no_figure(blocks, monkeypatch, core, line, vlen, reason):
    """Also if it lies in no piece that is simulated."""
    monkeypatch.setattr(pieces, "cut_trace", lambda trace: [pieces.Piece([0], [0], 100)])
    assert on(core, blocks(CHAIN, line), [0] * 100 + [1], vlen) == NoFigure(reason)


def test_a_fence_takes_time_and_is_declared(blocks):
    with_fences, without = (on("u54", blocks(text), [0] * 10) for text in ("fence; fence; nop", "nop"))
    assert (with_fences.fences, with_fences.cycles, without.cycles) == (20, pytest.approx(30), pytest.approx(10))


def test_the_marks_are_no_part_of_an_operation(blocks):
    made = blocks("ret", "nop", CHAIN, "jr a0")
    empty, window = (Window(array("I", runs), made) for runs in ([0, 1, 3], [0, 2, 2, 3]))
    assert list(window.without_marks(empty).runs) == [2, 2]


def test_every_core_offered_gives_a_figure_and_every_board_has_its_cores_vlen(blocks):
    made, offered = blocks(CHAIN), cores.modelled()
    assert {"u74", "x60", "p550", "p670", "p870", "x280", "ascalon", "scr7"} <= {core.name for core in offered}
    for core in offered:
        assert cores.named(core.name) == core
        assert on(core.name, made, [0]).cycles >= 1
        assert not core.profile.has_vector or f"zvl{core.profile.vlen}b" in llvm.isa_of(core.target)
        assert f"zvl{2 * core.profile.vlen}b" not in llvm.isa_of(core.target)


def test_without_llvm_a_board_still_gets_its_counts(monkeypatch):
    def offline():
        raise HarnessError("cannot fetch LLVM")

    monkeypatch.setattr(llvm, "cpus", offline)
    board = Catalog().cpu("vf2")
    assert core_options.with_cores(arguments([]), [board]) == [(board, [])]
    with pytest.raises(HarnessError):
        core_options.with_cores(arguments(["u74"]), [board])


def arguments(core):
    return argparse.Namespace(core=core, profiles=[])


def test_table_json_and_plot_agree_and_give_no_figure_where_there_is_none():
    parts, cycles = savings.Parts(100, 0, 0, 0), functools.partial(Estimate, width=2)
    figure, lack = cycles(128, 0, {}, simulated=1), NoFigure("the u74 lacks it")
    sides = {64: (figure, cycles(320, 3, {}, simulated=1)), 256: (figure, lack)}
    head, u74 = ("md5_implCompress", "md5_implCompress", "zba", "26"), cores.named("u74")
    rows = [
        savings.Row(*head, n, 100, 100, parts, parts, 1, "", [on_core(u74, n, *pair)], "zba")
        for n, pair in sides.items()
    ]
    small, large = (" ".join(line.split()) for line in savings.cycle_table(rows) if line.startswith("zba"))
    assert small.startswith("zba 64 128 2.00 320 5.00 2.50 off has 3 fences")
    assert large == "zba 256 128 0.50 - - - no figure: the u74 lacks it"
    stored = [msgspec.to_builtins(row)["cores"][0] for row in rows]
    assert [(one["ratio"], one["off"]["per_byte"]) for one in stored] == [(2.5, 5), (None, None)]
    assert [one["off"] for one in stored] == [
        {"cycles": 320, "per_byte": 5, "fences": 3},
        {"cycles": None, "per_byte": None, "reason": "the u74 lacks it"},
    ]
    curves = plot.panels(rows)["md5_implCompress", "estimated cycles a byte"]
    assert curves == {("zba (u74)", "on"): {64: 2, 256: 0.5}, ("zba (u74)", "off"): {64: 5}}
