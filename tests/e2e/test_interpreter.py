"""Every instruction that a proof can follow, against QEMU.

The interpreter runs on unknowns, and its terms are evaluated afterwards. For a longer run, set
INTERPRETER_SEED and INTERPRETER_SCALE.
"""

import itertools
import os
import random
import subprocess
from collections import Counter

import pytest

from assembler import ARCH
from paths import DATA
from rvjdk.base import process
from rvjdk.riscv.decoder import Instruction, all_forms, decode
from rvjdk.riscv.interpreter import Unsupported, has_semantics, paths, vector
from rvjdk.terms.term import forget_all
from rvjdk.tools import toolchain
from rvjdk.tools.qemu import find_qemu
from trials import FIELDS, TEXT, VTYPES, Cpu, random_trial

SEED, SCALE = int(os.environ.get("INTERPRETER_SEED", "1")), int(os.environ.get("INTERPRETER_SCALE", "1"))
CPUS = [Cpu(128, halves_vl=False, cache_block=64), Cpu(256, halves_vl=True, cache_block=128)]
# Each is a matter of chance here, and the only reason for which a drawn trial may be dropped.
RESERVED = ("keeps vl and changes VLMAX", "a vtype that a CPU need not have", "stores elements that overlap")

WITH_ROUND_NUMBERS = ("vaeskf1.vi", "vaeskf2.vi", "aes64ks1i", "vsm4k.vi", "vsm3c.vi")


@pytest.fixture(scope="module")
def qemu(tmp_path_factory):
    folder = tmp_path_factory.mktemp("interpreter")
    options = [f"-Wa,-march={ARCH}", "-nostdlib", "-static", f"-Wl,-N,-Ttext={TEXT:#x},--build-id=none"]
    process.check([*toolchain.cross_gcc(), *options, DATA / "programs/one_instruction.s", "-o", "run"], cwd=folder)

    def states_after(trials, cpu, fills):
        size = FIELDS["v"] + 4 * cpu.vlen
        (folder / "in").write_bytes(b"".join(trial.before.to_bytes(size, "little") for trial in trials))
        model = f"max,vlen={cpu.vlen},cboz_blocksize={cpu.cache_block},cbom_blocksize={cpu.cache_block}"
        flags = {"rvv_vl_half_avl": cpu.halves_vl, "rvv_ta_all_1s": fills, "rvv_ma_all_1s": fills}
        model += "".join(f",{name}=true" for name, is_on in flags.items() if is_on)
        with (folder / "in").open("rb") as given, (folder / "out").open("wb") as out:
            subprocess.run([find_qemu().path, "-cpu", model, folder / "run"], stdin=given, stdout=out, check=True)
        data = (folder / "out").read_bytes()
        return [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]

    return states_after


def is_accepted(form):
    words = (
        form.match | bits & ~form.mask & (0xFFFF_FFFF if form.match & 3 == 3 else 0xFFFF)
        for bits in (0, -1, 0x8888_8888)
    )
    return has_semantics(next(one for one in map(decode, words) if one and one.form is form))


def has_elements(trial):
    return trial.vl > 0 or not trial.instruction.form.is_vector


def trials_with(sew, form, cpu, chooser):
    """Until one has elements, since a vl of 0 shows little. There is none if the form cannot have this SEW."""
    for trial in filter(None, (random_trial(form, cpu, chooser, sew) for _ in range(400))):
        try:
            trial.run()
        except Unsupported as error:
            if not any(reason in str(error) for reason in RESERVED):
                raise
        else:
            yield trial
            if has_elements(trial):
                return


def trials_of(form, count, cpu, chooser):
    """The widths take turns."""
    found, sews = [], chooser.sample(sorted(form.sews), len(form.sews))
    for sew in sews * 4 * count:
        found += trials_with(sew, form, cpu, chooser)
        if sum(map(has_elements, found)) == count:
            break
    return found


def mixes_widths(trial):
    """The ISA makes such an instruction agnostic whatever vtype says, and QEMU does not fill there."""
    instruction: Instruction = trial.instruction
    vectors = [operand for operand in instruction.register_operands if operand.layout]
    return any(
        a.is_written
        and a.layout.eew(trial.vtype) != b.layout.eew(trial.vtype)
        and set(a.registers(trial.vtype)) & set(b.registers(trial.vtype))
        for a, b in itertools.permutations(vectors, 2)
    )


def place_of(bits):
    byte = ((bits & -bits).bit_length() - 1) // 8
    name, start = [field for field in FIELDS.items() if field[1] <= byte][-1]
    return f"byte {byte - start} of {name}"


def differences(trials, cpu, qemu):
    """What QEMU does not fill with ones is defined, and the interpreter must know it."""
    for trial, kept, filled in zip(trials, qemu(trials, cpu, False), qemu(trials, cpu, True), strict=True):
        if wrong := ((trial.after ^ kept) | (trial.after ^ filled)) & ~trial.unknown:
            yield f"{trial}: {place_of(wrong)} is wrong"
        elif defined := trial.unknown & ~filled & (kept ^ trial.before if mixes_widths(trial) else -1):
            yield f"{trial}: {place_of(defined)} is defined"


def count_of(form):
    """The hundreds of vector loads and stores share one handler. A round's number picks a constant."""
    if form.mnemonic in WITH_ROUND_NUMBERS:
        return 60
    if form.group_elements > 1:
        return 10
    if form.mnemonic.startswith(("vset", "csr")):
        return 20
    return 1 if form.is_vector and form.memory else 4


@pytest.mark.parametrize("cpu", CPUS, ids=lambda cpu: f"vlen{cpu.vlen}")
def test_qemu_agrees_on_every_accepted_form(qemu, cpu):
    chooser, trials = random.Random(f"{SEED} {cpu}"), []
    wanted = {form: SCALE * count_of(form) for form in all_forms().values() if is_accepted(form)}
    for form, count in wanted.items():
        trials += trials_of(form, count, cpu, chooser)
        forget_all()
    wrong = list(differences(trials, cpu, qemu))
    assert not wrong, "\n".join(wrong)
    assert Counter(trial.instruction.form for trial in trials if has_elements(trial)) == wanted
    assert {form.mnemonic for form in wanted} >= paths._VECTOR_HANDLERS.keys()
    assert len(wanted) > 700
    require_every_setting([trial for trial in trials if trial.instruction.form.is_vector])


def require_every_setting(trials):
    """Each width with each group, policy and filling of the vector, and each group and policy masked and not."""
    settings = [(trial.vtype, trial.instruction.is_masked) for trial in trials if trial.vl]
    assert len({(vtype.sew, vtype.lmul) for vtype, _ in settings}) == len(VTYPES)
    assert len({(vtype.lmul, is_masked) for vtype, is_masked in settings}) == 2 * 7
    assert len({(vtype.sew, vtype.raw >> 6, is_masked) for vtype, is_masked in settings}) == 2 * 4 * 4
    fillings = {(trial.vtype.sew, trial.vl > 0, trial.vl == trial.vtype.vlmax(trial.cpu.vlen)) for trial in trials}
    assert len(fillings) == 4 * 3
    crypto = [trial for trial in trials if trial.instruction.form.group_elements > 1]
    for form in {trial.instruction.form for trial in crypto}:
        own = [trial for trial in crypto if trial.instruction.form is form]
        assert {trial.vtype.sew for trial in own if trial.vl} == set(form.sews), form.mnemonic
        assert any(trial.vl > form.group_elements for trial in own), form.mnemonic


def swapped(name):
    return lambda patch: patch.setitem(paths._VECTOR_HANDLERS, "vmin.vv", paths._VECTOR_HANDLERS[name])


def with_policy(name, value):
    return lambda patch: patch.setattr(vector.Vtype, name, value)


@pytest.mark.parametrize(
    ("plant", "symptom"),
    [
        (swapped("vminu.vv"), "is wrong"),
        (with_policy("is_tail_agnostic", False), "is wrong"),
        (with_policy("is_mask_agnostic", False), "is wrong"),
        (with_policy("is_tail_agnostic", True), "is defined"),
        (with_policy("is_mask_agnostic", True), "is defined"),
    ],
)
def test_a_planted_mistake_is_found(qemu, monkeypatch, plant, symptom):
    plant(monkeypatch)
    trials = trials_of(all_forms()["vmin.vv"], 25, CPUS[0], random.Random(1))
    assert any(line.endswith(symptom) for line in differences(trials, CPUS[0], qemu))
