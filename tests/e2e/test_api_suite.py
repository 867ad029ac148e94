import pytest

from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.api.suite import ApiSuite
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run

STANDARD = ["--", "-k", "standard"]


def test_each_tier_that_uses_a_stub_is_proven_with_both_header_layouts(check):
    checked = check("--suite", "api", "--cpu", "zvkn", "--stub", "updateBytesCRC32,aescrypt_decryptBlock")
    headers = ("standard-headers", "compact-headers")
    passed = {(r["routine"], r["test"]) for r in checked.results(verdict="pass")}
    assert passed == {
        # This JDK's interpreter leaves CRC32 to zlib.
        *(("updateBytesCRC32", f"{h}#C1") for h in headers),
        *(("aescrypt_decryptBlock", f"{h}#C2") for h in headers),
    }
    known = {(r["test"], r["defect"]) for r in checked.results(verdict="known")}
    assert known == {(f"{h}#C2", "checksum-sign-extension") for h in headers}


def test_a_pass_rests_on_the_stubs_that_ran_for_it_and_a_failure_also_on_those_before(plant, tmp_path):
    stubs = md5, sha1, sha1_blocks = "md5_implCompress", "sha1_implCompress", "sha1_implCompressMB"
    agent = plant(sha1_implCompress="wrong")[0].removeprefix("--jvm-arg=")
    context = Context.start(TargetSpec(jvm_args=(agent,)), tmp_path)
    results = ApiSuite().run(context, Run("api", "standard-headers", Catalog().cpu("rv64gc"), stubs), tmp_path / "run")
    assert {result.routine: (result.verdict, result.stubs_run) for result in results} == {
        md5: ("pass", (md5,)),
        sha1: ("fail", (md5, sha1)),
        sha1_blocks: ("pass", (sha1_blocks,)),
    }


@pytest.mark.slow
def test_planted_faults_fail_and_a_crash_costs_only_its_own_stub(check, plant):
    faults = plant(
        aescrypt_encryptBlock="wrong",
        md5_implCompress="crashes",
        sha1_implCompress="none",
        base64_decodeBlock="inner_padding",
    )
    checked = check("--suite", "api", "--cpu", "zvkn", *faults, *STANDARD)
    assert checked.status == 1
    assert checked.verdicts("aescrypt_encryptBlock") == {"fail wrong-result"}
    assert checked.verdicts("md5_implCompress") == {"fail crash"}
    assert checked.verdicts("sha1_implCompress") == {"pass"}
    (decoding,) = checked.results("base64_decodeBlock")
    assert "accepts invalid input" in decoding["detail"]
    assert check("--case", decoding["case"], *STANDARD).verdicts() == {"fail wrong-result"}
    assert check("--case", decoding["case"], "--jdk", "26", *STANDARD).verdicts() == {"pass"}


def test_a_stub_that_c2_does_not_use_is_no_pass_and_a_flag_excuses_only_its_own(check, plant):
    md5_off = ["--stub", "md5_implCompress", "--jvm-arg=-XX:DisableIntrinsic=_md5_implCompress"]
    checked = check("--suite", "api", "--cpu", "rv64gc", *plant(sha1_implCompress="never_called"), *md5_off, *STANDARD)
    assert (checked.status, checked.verdicts("sha1_implCompress")) == (1, {"fail not-executed"})
    assert (checked.verdicts("md5_implCompress"), checked.verdicts()) == ({"absent"}, {"absent", "fail not-executed"})
    assert "--jvm-arg" in checked.results("md5_implCompress")[0]["detail"]


@pytest.mark.parametrize(("flag", "crc32"), [("-XX:TieredStopAtLevel=1", {"pass", "absent"}), ("-Xint", {"absent"})])
def test_what_a_users_flag_turns_off_is_absent_and_the_rest_is_judged(check, flag, crc32):
    stubs = ["--stub", "md5_implCompress,updateBytesCRC32"]
    checked = check("--suite", "api", "--cpu", "zba", *stubs, f"--jvm-arg={flag}", *STANDARD)
    assert (checked.status, checked.verdicts("md5_implCompress")) == (3, {"absent"}), checked.text
    assert "--jvm-arg" in checked.results("md5_implCompress")[0]["detail"]
    assert checked.verdicts("updateBytesCRC32") == crc32


def test_a_jvm_that_dies_before_its_first_line_gives_every_stub_a_verdict(check, plant):
    faults = plant(md5_implCompress="none", sha1_implCompress="crashes_early")
    checked = check("--suite", "api", "--cpu", "rv64gc", *faults, *STANDARD)
    assert [checked.verdicts(stub) for stub in ("md5_implCompress", "sha1_implCompress")] == [{"fail crash"}] * 2


OWN_STUBS = """
from rvjdk.intrinsics import Array, Int, Signature, Stub

class Mine(Stub):
    name, switch = "myAdler", "UseAdler32Intrinsics"
    signature = Signature(Array("data", "byte", "length"), Int("length"), returns=Int)
    lengths = range(100)
    java = "static int call(byte[] d, int n) { var a = new java.util.zip.Adler32(); a.update(d, 0, n); return 0; }"

    def inputs(self, make):
        return make.content(make.length), make.length

    def model(self, data, length):
        return 0

class Unreleased(Mine):
    name, runs_on_host = "nextYears", False
    java = 'static MethodHandle m = method("java.util.zip.Adler32", "later"); ' + Mine.java

INTRINSICS = [Unreleased(), Mine()]
"""


def test_a_flag_that_is_on_without_its_stub_fails_only_where_c2_trusts_it(check, late_flag, tmp_path):
    """So does a user's stub, unless the JDK lacks its method."""
    (tmp_path / "mine.py").write_text(OWN_STUBS)
    stubs = ["--stub", "updateBytesAdler32,bigIntegerLeftShiftWorker,nextYears,myAdler"]
    checked = check("--cpu", "rv64gc", "--intrinsics", tmp_path / "mine.py", *stubs, *late_flag("UseAdler32Intrinsics"))
    (fault,), (own,) = (checked.results(stub, verdict="fail") for stub in ("updateBytesAdler32", "myAdler"))
    assert (checked.status, fault["symptom"], own["kind"]) == (1, "jumps to address 0", "crash"), checked.text
    assert "UseAdler32Intrinsics is on, but the JDK did not generate the stub" in fault["detail"]
    assert checked.verdicts("bigIntegerLeftShiftWorker") == checked.verdicts("nextYears") == {"absent"}
    assert (checked.verdicts(), len(checked.results(verdict="fail"))) == ({"fail crash", "absent"}, 2)


OWN_INDEX = '''
import zlib
from rvjdk.intrinsics import Array, Int, Signature, Stub

class LowBytes(Stub):
    name, switch, blob_names = "lowBytes", "UseAdler32Intrinsics", ("updateBytesAdler32",)
    signature = Signature(Array("data", "int", "end - start", first="start"), Int("start"), Int("end"), returns=Int)
    lengths = range(4, 100, 4)
    java = """
        static int call(int[] data, int start, int end) {
            byte[] low = new byte[end - start];
            for (int i = 0; i < low.length; i++) low[i] = (byte) data[(4 * start < 0 ? 0 : start) + i];
            var sum = new java.util.zip.Adler32();
            sum.update(low, 0, low.length);
            return (int) sum.getValue() & 0xffff;
        }
    """

    def inputs(self, make):
        return make.content(make.length), 1, 1 + make.length // 4

    def model(self, data, start, end):
        return zlib.adler32(bytes(data)[::4]) & 0xFFFF

INTRINSICS = [LowBytes()]
'''


@pytest.mark.parametrize("own_heap", [[], ["--jvm-arg=-XX:+UseSerialGC"]])
def test_a_users_index_goes_past_2_gib_unless_the_collector_is_theirs(check, tmp_path, own_heap):
    (tmp_path / "mine.py").write_text(OWN_INDEX)
    arguments = ["--intrinsics", tmp_path / "mine.py", "--stub", "lowBytes", *own_heap]
    (result,) = check("--suite", "api", "--cpu", "rv64gcv", *arguments, *STANDARD).results("lowBytes")
    if own_heap:
        assert (result["verdict"], "end at 16 MiB" in result["detail"]) == ("pass", True)
    else:
        assert (result["kind"], "start 536,870,916 higher" in result["detail"]) == ("wrong-result", True)
        assert "in 1 case" in result["detail"]
