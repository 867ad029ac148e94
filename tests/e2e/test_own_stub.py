"""A user's description of a stub of stock JDK 26: no model, a 64-bit argument, and code before the entry."""

import re
import subprocess
import sys

import pytest

from checks import assert_refused, rvjdk
from paths import DATA
from released import C595353

PROGRAMS = DATA / "programs"
FILE = PROGRAMS / "montgomery.py"
STUB = ["--cpu=rv64gc", "--stub=montgomeryMultiply"]
ONE_LAYOUT = "--jvm-arg=-XX:-UseCompactObjectHeaders"
MODEL_THAT_IS_WRONG_AT_ONE_LENGTH = """
    def model(self, a, b, n, count, inv, product):
        a, b, n = (number_in(bytearray(view)) for view in (a, b, n))
        result = (a * b * pow(2, -32 * count, n) + (count == 20)) % n
        product.cast("B").cast("I")[:] = __import__("array").array("I", words(result, count))

    def allow("""


def copy_in(folder, old="", new="", file=FILE):
    assert old in file.read_text()
    (folder / "mine.py").write_text(file.read_text().replace(old, new))
    return folder / "mine.py"


def test_a_released_file_is_checked_and_an_edit_is_not_resumed(check, tmp_path):
    file = copy_in(tmp_path, file=C595353 / "montgomery.py")
    arguments = [*STUB, "--suite=stubs,api", "--intrinsics", file, ONE_LAYOUT]
    checked = check(*arguments)
    assert checked.status == 0, checked.text
    assert checked.verdicts(suite="stubs") == checked.verdicts(suite="api") == {"pass"}
    (coverage,) = [result["coverage"] for result in checked.results(suite="stubs")]
    assert len(coverage["unreached"]) < coverage["instructions"] / 10
    copy_in(tmp_path, "range(8, 129, 8)", "range(8, 65, 8)", file)
    assert_refused(rvjdk("check", *arguments, "--out", checked.out, "--resume"), "cannot resume")


def test_gdb_stops_at_its_entry_and_names_its_arguments():
    finished = rvjdk("debug", *STUB, "--intrinsics", FILE, "--batch", "-ex", "x/i $pc", "-ex", "rvjdk finish")
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert re.search(r"=> \w+ <montgomeryMultiply\+\d+>:\s+beqz\s+a3", finished.stdout)
    assert re.search(r"inv = -?\d{11,} \(0x\w+\)\n  product = 0x\w+, 8 bytes", finished.stdout)


@pytest.mark.parametrize(
    ("suite", "old", "new", "line", "words"),
    [
        (
            "stubs",
            "MultiplyIntrinsic",
            "MultiplyIntrinsics",
            "switch =",
            "did you mean UseMontgomeryMultiplyIntrinsic?",
        ),
        ("stubs", "\n    def allow(", MODEL_THAT_IS_WRONG_AT_ONE_LENGTH, "def model", "for 80 bytes"),
        ("api", "static final", "static", "java =", "never called it"),
        (
            "api",
            '"implMontgomeryMultiply"',
            'System.getProperty("os.arch").equals("riscv64") ? "gone" : "implMontgomeryMultiply"',
            "gone",
            "in the JDK under test, `java` throws java.lang.NoSuchMethodException",
        ),
    ],
    ids=["switch", "model", "unreached", "unlinked"],
)
def test_a_mistake_that_only_shows_in_the_jdk_is_no_fail(check, tmp_path, suite, old, new, line, words):
    file = copy_in(tmp_path, old, new)
    one_layout = [ONE_LAYOUT] if suite == "stubs" else ["--", "-k", "standard"]
    checked = check(*STUB, "--suite", suite, "--intrinsics", file, *one_layout)
    number = next(n for n, text in enumerate(file.read_text().split("\n"), 1) if line in text)
    last = checked.text.splitlines()[-1]
    assert checked.status == 2, checked.text
    assert last.startswith(f"rvjdk: {file}:{number}: montgomeryMultiply: ")
    assert words in last
    assert "FAIL" not in checked.text


def test_the_fixture_sees_any_stub_and_compiles_for_the_jdk_under_test(tmp_path):
    (tmp_path / "test_mine.py").write_text(f"""
import pytest
from rvjdk.base.errors import BadInput

def test_it(rvjdk):
    rvjdk.skip_unless("multiplyToLen", "arrayof_jbyte_disjoint_arraycopy", "montgomeryMultiply")
    flags = ["-Xbatch", "-XX:CompileThresholdScaling=0.2", "-XX:CompileCommand=quiet"]
    flags.append("-XX:CompileCommand=compileonly,*Big*::*")
    run = rvjdk.run({str(PROGRAMS / "BigNumbers.java")!r}, jvm_args=flags)
    assert run.output == "ML-KEM-768\\n"
    assert run.stubs_run == {{"multiplyToLen"}}
    assert "arrayof_jbyte_disjoint_arraycopy" in run.all_stubs_run
    run.assert_ran("multiplyToLen", "arrayof_jbyte_disjoint_arraycopy")
    with pytest.raises(pytest.fail.Exception, match="montgomeryMultiply never ran"):
        run.assert_ran("montgomeryMultiply")
    with pytest.raises(pytest.fail.Exception, match="this JVM has no vectorizedMismatch"):
        run.assert_ran("vectorizedMismatch")
    for name in ("crc32", "camelliaBlock", "countPositives"):
        with pytest.raises(BadInput, match=name):
            try:
                rvjdk.skip_unless("updateBytesAdler32", name)
            except pytest.skip.Exception:
                pytest.fail("skipped for ever")
    with pytest.raises(pytest.skip.Exception, match="updateBytesAdler32 is absent"):
        rvjdk.skip_unless("updateBytesAdler32")
""")
    command = [sys.executable, "-m", "pytest", "--rvjdk-cpu=rv64gc", f"--rvjdk-intrinsics={FILE}"]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in finished.stdout, finished.stdout + finished.stderr


def test_lengths_that_leave_most_of_the_stub_unreached_are_a_gap(check, tmp_path):
    text = (PROGRAMS / "crc32.py").read_text().replace("range(600)", "range(12)")
    # Stock JDK 26 gets a negative result wrong.
    text = text.replace(
        "        return make.random.getrandbits(32), make.content(make.length), make.length",
        "        data, crcs = make.content(make.length), iter(lambda: make.random.getrandbits(32), None)\n"
        "        return next(crc for crc in crcs if zlib.crc32(data, crc) < 1 << 31), data, make.length",
    )
    (tmp_path / "mine.py").write_text(text)
    arguments = ["--cpu=rv64gc_zba", "--stub=updateBytesCRC32", "--suite=stubs,api", "-j1", "--", "-k", "not compact"]
    checked = check("--intrinsics", tmp_path / "mine.py", *arguments)
    assert checked.verdicts() == {"pass"}, checked.text
    assert {result["suite"] for result in checked.results() if result.get("gap")} == {"stubs", "api"}
