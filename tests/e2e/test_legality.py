"""The reasons for an illegal instruction, against QEMU."""

import random
import subprocess

import pytest

import assembler
from paths import DATA
from rvjdk.base import process
from rvjdk.riscv import decoder
from rvjdk.riscv.decoder import File
from rvjdk.riscv.legality import VectorState, why_illegal
from rvjdk.riscv.profiles import Catalog
from rvjdk.tools import toolchain
from rvjdk.tools.qemu import find_qemu

VECTOR = "rv64gcv_zvbb_zvbc_zvkg_zvkned_zvknhb_zvksed_zvksh_zvfh"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    program = tmp_path_factory.mktemp("legality") / "run_words"
    source = DATA / "programs/run_words.c"
    process.check([*toolchain.cross_gcc(), *toolchain.C_FLAGS, "-static", source, "-o", program])
    qemu = find_qemu().path

    def outcomes(cpu, trials):
        """For each line of run_words.c's input: whether QEMU refuses the instruction, and the reason given."""
        profile = Catalog().cpu(cpu)
        options = profile.qemu_cpu + (",rvv_vsetvl_x0_vill=true" if profile.has_vector else "")
        lines = "".join(" ".join(map(hex, trial)) + "\n" for trial in trials)
        done = subprocess.run([qemu, "-cpu", options, program], input=lines, text=True, capture_output=True, check=True)
        found = []
        for trial, line in zip(trials, done.stdout.splitlines(), strict=True):
            refused, *csrs = (int(number, 16) for number in line.split())
            state = VectorState(*csrs, profile.vlen) if profile.has_vector else None
            found.append((bool(refused), why_illegal(trial[0], state, profile.extensions)))
        return found

    return outcomes


def vtype(sew, lmul):
    return (8, 16, 32, 64).index(sew) << 3 | ("m1", "m2", "m4", "m8", "", "mf8", "mf4", "mf2").index(lmul)


def trial(text, sew=32, lmul="m1", vl=4, vstart=0, before="nop"):
    return text, before, vtype(sew, lmul), vl, vstart


AES, ADD = "vaesz.vs v4,v8", "vadd.vv v4,v8,v12"
# The reason, an illegal instruction, and its legal twin.
RULES = [
    ("vl = 5 is no multiple of 4", trial(AES, lmul="m2", vl=5), trial(AES, lmul="m2", vl=8)),
    ("vl = 4 is no multiple of 8", trial("vsm3c.vi v4,v8,0", lmul="m2"), trial("vsm3c.vi v4,v8,0", lmul="m2", vl=8)),
    ("vstart = 1 is no multiple of 4", trial(AES, vstart=1), trial(AES, lmul="m2", vl=8, vstart=4)),
    ("needs vstart = 0, not 1", trial("vcpop.m t0,v1", vstart=1), trial("vcpop.m t0,v1")),
    ("1 x 128 bits is less than", trial("vsha2ms.vv v4,v8,v12", 64), trial("vsha2ms.vv v4,v8,v12", 64, "m2")),
    ("needs SEW = 32, not 8", trial(AES, 8), trial(AES)),
    ("needs SEW = 64, not 32", trial("vclmul.vv v1,v2,v3"), trial("vclmul.vv v1,v2,v3", 64)),
    ("8-bit floating-point", trial("vfadd.vv v1,v2,v3", 8), trial("vfadd.vv v1,v2,v3", 16)),
    ("128-bit elements in v2", trial("vwadd.vv v2,v4,v5", 64), trial("vwadd.vv v2,v4,v5")),
    ("4-bit elements in v4", trial("vzext.vf8 v2,v4"), trial("vzext.vf8 v2,v4", 64)),
    ("vill is set", trial(ADD, 64, "mf8"), trial("vl1re8.v v1,(a0)", 64, "mf8")),
    ("vill is set", trial(ADD, before="vsetvli x0,x0,e64,m1"), trial(ADD, before="vsetvli x0,x0,e64,m2")),
    ("v4 cannot start a group of 8", trial(ADD, lmul="m8"), trial(ADD, lmul="m4")),
    ("v1 cannot start a group of 2", trial("vl2re8.v v1,(a0)"), trial("vl2re8.v v2,(a0)")),
    ("EMUL = 16", trial("vle64.v v0,(a0)", 8, "m2"), trial("vle64.v v0,(a0)", 8)),
    ("more than 8 registers", trial("vlseg3e32.v v4,(a0)", lmul="m4"), trial("vlseg2e32.v v4,(a0)", lmul="m4")),
    ("past v31", trial("vlseg3e32.v v30,(a0)"), trial("vlseg2e32.v v30,(a0)")),
    ("v0 overlaps the mask v0", trial("vadd.vv v0,v1,v2,v0.t"), trial("vmseq.vv v0,v1,v2,v0.t")),
    ("v4-v5 overlaps the source v5", trial("vaesz.vs v4,v5", lmul="m2"), trial("vaesz.vs v4,v5")),
    ("vrgather.vv does not allow", trial("vrgather.vv v1,v1,v2"), trial("vrgather.vv v1,v2,v2")),
    ("only the end of a wider", trial("vwadd.vv v2,v2,v4"), trial("vwadd.vv v2,v3,v4")),
    ("EMUL below 1", trial("vzext.vf2 v2,v2"), trial("vzext.vf2 v2,v3", lmul="m2")),
    ("the start of its source", trial("vnsrl.wi v3,v2,1"), trial("vnsrl.wi v2,v2,1")),
    ("v0 is read both as 32-bit elements and as a mask", trial("vadd.vv v1,v0,v2,v0.t"), trial("vadd.vv v1,v0,v2")),
]


def encoded(trials, folder):
    words = assembler.encodings([text for each in trials for text in each[:2]], folder)
    return [(word, *each[2:], before) for each, word, before in zip(trials, words[::2], words[1::2], strict=True)]


def test_each_rule_of_the_vector_unit(run, tmp_path):
    outcomes = run(VECTOR, encoded([each for _, *pair in RULES for each in pair], tmp_path))
    for (words, *_), (refused, reason), twin in zip(RULES, outcomes[::2], outcomes[1::2], strict=True):
        assert (refused, words in reason, twin) == (True, True, (False, "")), (words, reason)


@pytest.mark.parametrize(
    ("attempt", "lacking", "having", "reason"),
    [
        (trial("sh1add t0,t0,t0"), "rv64gc", "rv64gc_zba", "sh1add needs Zba"),
        (trial("rev8 t0,t0"), "rv64gc", "rv64gc_zbkb", "rev8 needs Zbb or Zbkb"),
        (trial("c.zext.w a0"), "rv64gc_zcb", "rv64gc_zcb_zba", "c.zext.w needs Zba"),
        (trial(ADD), "rv64gc", "rv64gcv", "vadd.vv needs V"),
        (trial(AES), "rv64gcv", "rv64gcv_zvkned", "vaesz.vs needs Zvkned"),
        (trial("vfadd.vv v1,v2,v3", 16), "rv64gcv_zvfhmin", VECTOR, "vfadd.vv with SEW = 16 needs Zvfh"),
        (trial("vsha2ch.vv v2,v4,v6", 64, "m2"), "rv64gcv_zvknha", VECTOR, "vsha2ch.vv with SEW = 64 needs Zvknhb"),
    ],
)
def test_a_missing_extension_is_named(run, tmp_path, attempt, lacking, having, reason):
    trials = encoded([attempt], tmp_path)
    assert run(lacking, trials) == [(True, f"{reason}, which this CPU lacks")]
    assert run(having, trials) == [(False, "")]


def random_word(form, chooser):
    """With the registers that run_words.c allows."""
    word = form.match
    for field, *_ in form.slots:
        if field.role == "vm":
            value = chooser.choice((0, 1, 1))
        elif field.file is File.V:
            value = chooser.choice((chooser.randrange(32), chooser.randrange(4), 8 * chooser.randrange(4)))
        elif field.file is File.X:
            value = 10 if field.role == "rs1" else 5
        else:
            value = 0
        word |= field.encoded(value)
    return word


@pytest.mark.parametrize("cpu", [VECTOR, "rv64gcv_zvkb_zvknha_zvfhmin,vlen=256"])
def test_qemu_refuses_a_vector_instruction_just_when_there_is_a_reason(run, cpu):
    chooser = random.Random(1)
    forms = [form for form in decoder.all_forms().values() if form.is_vector]
    trials = [
        (random_word(form, chooser), chooser.randrange(32), chooser.choice((0, 3, 4, 8)), 0, 0)
        for form in forms
        for _ in range(60 if form.group_elements > 1 else 4)
    ]
    differing = [
        (str(decoder.decode(word)), str(decoder.Vtype(setting)), avl, refused, reason)
        for (word, setting, avl, *_), (refused, reason) in zip(trials, run(cpu, trials), strict=True)
        if refused != bool(reason)
    ]
    assert not differing, "\n".join(map(str, differing))


@pytest.mark.parametrize("cpu", ["rv64gc", "rv64gc_zbkb_zbkc_zkne_zfa_zfhmin_zacas", "rv64gc_zbb_zbc_zknd_zfh_zabha"])
def test_qemu_refuses_a_scalar_instruction_just_when_its_extension_is_missing(run, cpu):
    forms = [form for form in decoder.all_forms().values() if form.extensions[0].startswith("z")]
    words = [random_word(form, None) for form in forms if not form.is_vector and form.extensions[0] != "zcb"]
    words = [word for word in words if not decoder.decode(word).register("csr")]
    outcomes = run(cpu, [(word, 0, 0, 0, 0) for word in words])
    pairs = zip(words, outcomes, strict=True)
    assert not [str(decoder.decode(word)) for word, (refused, reason) in pairs if refused != bool(reason)]
