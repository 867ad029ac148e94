"""Following secrets through short programs: what must be found, and what must not be taken for a leak."""

import pytest

from assembler import encodings
from rvjdk.riscv.latency import Promise
from rvjdk.suites.timing.leaks import Sort
from rvjdk.suites.timing.taint import Follower

KEY, STACK, E8, E32 = 0x1FF8, 0x8000, 0, 0x10
BRANCH = "beq t3, t3, ."


@pytest.fixture
def follow(tmp_path):
    """Each line is an instruction, or one with its recorded values. a1 is secret, and so are 16 bytes at KEY."""

    def run(*lines):
        lines = [(line,) if isinstance(line, str) else line for line in lines]
        words = encodings([line[0] for line in lines], tmp_path)
        follower = Follower(128, {11: "k"}, [(range(KEY, KEY + 16), "key")])
        follower.follow((n, word, line[1:]) for n, (word, line) in enumerate(zip(words, lines, strict=True), 1))
        return follower

    return run


def vl(count, vtype=E8):
    return f"vsetivli zero, {count}, e{8 << (vtype >> 3)}, m1, tu, mu", count, vtype


LOAD = ("vle8.v v1, (a0)", KEY)
LEAKY = {
    "through the stack": ([("sd a1, 8(sp)", STACK), ("lbu t3, 15(sp)", STACK), BRANCH], Sort.BRANCH),
    "across a page": ([("lbu t3, 15(a0)", KEY), BRANCH], Sort.BRANCH),
    "a jump's target": (["jr a1"], Sort.BRANCH),
    "a store's address": ([("sd zero, 0(a1)", STACK)], Sort.ADDRESS),
    "a prefetch": (["ori zero, a1, 1"], Sort.OPERAND),
    "Zba": (["sh1add t3, a1, a0"], Sort.OPERAND),
    "a float register": (["fmv.d.x ft0, a1"], Sort.OPERAND),
    "a stride": ([vl(2), ("vlse8.v v1, (a0), a1", STACK, STACK + 8)], Sort.ADDRESS),
    "a slide's distance": ([vl(4), "vslidedown.vx v2, v1, a1"], Sort.INDEX),
    "a reduction": ([vl(4), LOAD, "vredsum.vs v2, v1, v3"], Sort.OPERAND),
    "a tail that stays": ([vl(16), LOAD, vl(4), "vid.v v1", vl(16), "vrgather.vv v3, v2, v1"], Sort.INDEX),
    "one byte of an element": (
        [vl(1), LOAD, vl(1, E32), "vadd.vi v2, v1, 1", ("vse32.v v2, (sp)", STACK), ("lbu t3, 3(sp)", STACK), BRANCH],
        Sort.BRANCH,
    ),
    "gathered": (
        [vl(2), ("vle8.v v1, (a0)", KEY - 1), ("vrgather.vv v3, v1, v2", 1, 0), "vmv.x.s t3, v3", BRANCH],
        Sort.BRANCH,
    ),
    "slid down": (
        [vl(2), ("vle8.v v1, (a0)", KEY - 1), ("vslidedown.vx v3, v1, a0", 1), "vmv.x.s t3, v3", BRANCH],
        Sort.BRANCH,
    ),
    "kept below a slide": ([vl(2), LOAD, "vslideup.vi v1, v2, 1", "vmv.x.s t3, v1", BRANCH], Sort.BRANCH),
    "a masked-off element": ([vl(4), LOAD, "vadd.vi v1, v2, 1, v0.t", "vmv.x.s t3, v1", BRANCH], Sort.BRANCH),
    "a segment's second field": ([vl(1), ("vlseg2e8.v v2, (a0)", KEY - 1), "vmv.x.s t3, v3", BRANCH], Sort.BRANCH),
}
CLEAN = {
    "overwritten": ["mv t3, a1", "li t3, 5", BRANCH],
    "xor with itself": ["xor t3, a1, a1", BRANCH],
    "beside the secret": [("lbu t3, 16(a0)", KEY), ("lbu t4, -1(a0)", KEY), "beq t3, t4, ."],
    "a slot used again": [("sd a1, 0(sp)", STACK), ("sd a0, 0(sp)", STACK), ("ld t3, 0(sp)", STACK), BRANCH],
    "a stale tail": [vl(16), LOAD, vl(4), "vid.v v1", "vrgather.vv v3, v2, v1"],
    "a public lane": [vl(8), ("vle8.v v1, (a0)", KEY - 4), "vadd.vi v2, v1, 1", "vmv.x.s t3, v2", BRANCH],
    "not gathered": [vl(2), ("vle8.v v1, (a0)", KEY - 1), ("vrgather.vv v3, v1, v2", 0, 1), "vmv.x.s t3, v3", BRANCH],
    "slid past": [vl(2), ("vle8.v v1, (a0)", KEY + 15), "vslidedown.vi v3, v1, 1", "vmv.x.s t3, v3", BRANCH],
    "a merge": [vl(4), LOAD, "vmseq.vi v0, v1, 0", "vmerge.vvm v2, v3, v4, v0"],
    "a public index": [vl(4), LOAD, "vid.v v2", "vrgather.vv v3, v1, v2"],
    "a masked-off load": [vl(2), ("vle8.v v1, (a0), v0.t", KEY - 1, 0), "vrgather.vv v3, v2, v1"],
    "a segment's first field": [vl(1), ("vlseg2e8.v v2, (a0)", KEY - 1), "vmv.x.s t3, v2", BRANCH],
}


@pytest.mark.parametrize("name", LEAKY)
def test_a_leak_is_found_at_the_last_instruction_alone(follow, name):
    lines, sort = LEAKY[name]
    assert {pc: leak.sort for pc, leak in follow(*lines).leaks.items()} == {len(lines): sort}


@pytest.mark.parametrize("name", CLEAN)
def test_no_false_alarm(follow, name):
    assert follow(*CLEAN[name]).leaks == {}


def test_the_path_leads_from_the_argument_through_memory(follow):
    lines = ["addi t4, a1, 1", ("sd t4, 0(sp)", STACK), "li t4, 0", ("ld t3, 0(sp)", STACK), BRANCH]
    argument, links = follow(*lines).leaks[5].path()
    assert (argument, [pc for pc, _ in links]) == ("k", [1, 2, 4])


def test_each_promise_is_noted(follow):
    assert follow("mul t3, a1, a1", "add t4, a0, a0").promises == {Promise.ZKT}
    assert follow(vl(4, E32), ("vle32.v v1, (a0)", KEY), "vaesz.vs v2, v1").promises == {Promise.ITS_EXTENSION}
    assert follow(vl(4), LOAD, "vxor.vv v2, v1, v2").promises == {Promise.ZVKT}
