"""`rvjdk reproduce`, and its reproducers under plain QEMU and jtreg."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from checks import DEBIANS_QEMU, assert_refused, rvjdk
from defects import WRONG_RESULTS
from rvjdk.base import process
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import apicase, caller, oracle, selection
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.reproduce import one_method, public_api
from rvjdk.suites.api import cases
from rvjdk.tools import jdk, toolchain
from rvjdk.tools.qemu import find_qemu

HOSTILE = "rv64gcv,vlen=256,fill=ones,half_vl=on"


def case_of(check, defect, stub, cpu=HOSTILE):
    checked = check(*DEBIANS_QEMU, "--suite", "stubs", "--cpu", cpu, "--stub", stub)
    return checked.results(defect=defect)[0]["case"]


def run_script(folder, release):
    """Given only java, it finds qemu-riscv64 on the PATH."""
    chosen = jdk.resolve(release)
    environment = {"PATH": f"{find_qemu().path.parent}:{os.defpath}", "QEMU_LD_PREFIX": str(jdk.sysroot(chosen))}
    return subprocess.run([folder / "run.sh", chosen.java], env=environment, capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.parametrize(("defect", "stub"), WRONG_RESULTS.items())
def test_a_reproducer_fails_on_the_stock_jdk_and_passes_on_the_patched(check, tmp_path, defect, stub):
    out = tmp_path / "a bug's folder"
    finished = rvjdk("reproduce", "--case", case_of(check, defect, stub), "--out", out)
    assert (finished.returncode, "The reproducer works" in finished.stdout) == (0, True), finished.stderr
    assert f"Run it with: {shlex.quote(str(out / 'run.sh'))} " in finished.stdout
    assert all("openjdk.org/legal/ai" in text for text in (finished.stdout, (out / "bug-report.md").read_text()))
    assert "rvjdk" not in (out / "Reproducer.java").read_text() + (out / "run.sh").read_text()
    assert ("may be a vulnerability" in (out / "bug-report.md").read_text()) == defect.startswith(
        ("poly", "mont", "mul")
    )
    stock, patched = run_script(out, "26"), run_script(out, "patched")
    assert (stock.returncode, "wrong result in round" in stock.stderr) == (1, True)
    assert (patched.returncode, patched.stdout) == (0, "passed\n")
    if defect in ("crc32-vector-tail", "hashcode-longest-vl"):
        as_a_test = check("--cpu", HOSTILE, "--test-root", out, "--test", "Reproducer.java")
        assert (as_a_test.status, "wrong result in round" in as_a_test.text) == (1, True), as_a_test.text


def test_where_java_cannot_show_a_fault_it_gives_the_instruction_and_the_case(check, tmp_path):
    case = case_of(check, "aes-misaligned-elements", "aescrypt_encryptBlock", "zvkn,misaligned_vector=trap")
    finished = rvjdk("reproduce", "--case", case, "--out", tmp_path)
    assert finished.returncode == 0, finished.stderr
    assert "Java cannot show this fault" in finished.stdout
    assert all("32.v v" in text for text in (finished.stdout, (tmp_path / "bug-report.md").read_text()))
    assert {file.name for file in tmp_path.iterdir()} == {"bug-report.md", "case.json"}
    assert (tmp_path / "case.json").read_bytes() == Path(case).read_bytes()
    assert_refused(rvjdk("reproduce", "--case", case, "--out", tmp_path), "is in the way")
    passing = rvjdk("reproduce", "--case", case, "--cpu", "zvkn", "--out", tmp_path / "new")
    assert_refused(passing, "the case passes on JDK 26")
    assert not (tmp_path / "new").exists()


def programs():
    """One for each way in which Java is written."""
    by_form = {}
    for stub in map(registry.stubs().get, registry.default()):
        for case in cases.of_seed(stub, 1):
            form = (case.service, case.algorithm, case.backwards, case.shape, case.exception, len(case.updates) > 1)
            offset = max(case.input_offset, case.output_offset)
            form += (offset >= 1 << 16,)
            # All programs share one JVM here.
            if offset >= 1 << 24:
                continue
            if case.service != apicase.OWN_CALLER and case.length and not case.algorithm.startswith("SHAKE"):
                by_form.setdefault(form, public_api.program(case, "A test"))
            elif case.service == apicase.OWN_CALLER and stub.runs_on_host and not (stub.host_release or stub.since):
                by_form.setdefault(stub, one_method.program(stub, caller.decoded(stub.signature, case.input), "A test"))
    for stub in registry.library().values():
        if isinstance(stub, Inlined) and stub.name.startswith(("vectorizedHashCode", "countPos", "clear", "round")):
            case = oracle.case_of(stub, selection.recipes(stub, 1)[40], 1)
            by_form[stub] = one_method.program(stub, case, "A test")
    return list(by_form.values())


@pytest.mark.slow
def test_every_form_of_reproducer_compiles_and_passes_on_a_right_jdk(tmp_path):
    made = programs()
    assert len(made) > 80
    for number, program in enumerate(made):
        program.rounds = 1
        (folder := tmp_path / f"p{number}").mkdir()
        (folder / "Reproducer.java").write_text(f"package p{number};\n{program.source(['-Xbatch'])}")
        for name, data in program.data_files.items():
            (folder / name).write_bytes(data)
    run_one = 'System.setProperty("test.src", "p" + n); Class.forName("p" + n + ".Reproducer")'
    run_one += '.getMethod("main", String[].class).invoke(null, (Object) a);'
    loop = f"for (int n = 0; n < {len(made)}; n++) {{ {run_one} }}"
    main = f"public static void main(String[] a) throws Throwable {{ {loop} }}"
    (tmp_path / "All.java").write_text(f"public class All {{ {main} }}")
    opened = {package for program in made for package in program.opened}
    exports, opens = ([f"--add-{how}=java.base/{p}=ALL-UNNAMED" for p in opened] for how in ("exports", "opens"))
    programs_of_host = toolchain.host_jdk() / "bin"
    process.check([programs_of_host / "javac", *exports, *tmp_path.rglob("*.java")])
    assert process.check([programs_of_host / "java", *opens, "All"], cwd=tmp_path).split() == ["passed"] * len(made)
