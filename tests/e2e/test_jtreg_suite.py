"""The real jtreg on upstream's tests."""

import time
from xml.etree import ElementTree

import pytest

from checks import CRC32_IN_A_CHILD_JVM, own_group, own_suite, processes_naming, run_check
from rvjdk.suites.jtreg import description, groups, sources, turns

AES = ["aescrypt_encryptBlock", "aescrypt_decryptBlock"]


@pytest.fixture(scope="module")
def upstream(target):
    return sources.matching_root(target.jdk)


@pytest.mark.slow
def test_the_default_group_on_the_stock_jdk(check):
    checked = check("--suite", "jtreg", "--cpu", "zvkn")
    assert checked.status == 0, checked.text
    assert len({r["test"] for r in checked.results() if r["test"].startswith("TestAESMain#")}) == 35
    assert [r["routine"] for r in checked.results(verdict="pass")] == AES * 14
    for stub in ("ghash_processBlocks", "updateBytesCRC32C", "counterMode_AESCrypt", "galoisCounterMode_AESCrypt"):
        assert {(r["verdict"], r["detail"]) for r in checked.results(stub)} == {("absent", "this JDK has no such stub")}
    cases = ElementTree.parse(checked.out / "junit.xml").findall(".//testcase")
    assert len(cases) == len({(r["test"].partition("#")[0], r["routine"]) for r in checked.results()})
    assert [case.get("name") for case in cases if len(case) == 0] == [f"TestAESMain {stub}" for stub in AES]


@pytest.mark.slow
def test_a_later_run_in_a_shared_jvm_takes_its_reference_from_java_again(check, plant):
    checked = check("--test", "TestAESMain", "--cpu", "zvkn", *plant(aescrypt_encryptBlock="wrong_at_odd_output"))
    found = [(r["test"].split()[0], r["verdict"], r["kind"]) for r in checked.results(AES[0])]
    passed = [(f"TestAESMain#{number}", "pass", None) for number in (1, 2)]
    assert (checked.status, found) == (1, [*passed, ("TestAESMain#3", "fail", "wrong-result")])
    assert {r["detail"] for r in checked.results(verdict="pass")} == {turns.DETAIL}


@pytest.mark.slow
@pytest.mark.parametrize("stub", AES)
def test_a_wrong_aes_stub_fails_the_shortened_test(check, plant, stub):
    checked = check("--test", "TestAESMain", "--cpu", "zvkn", *plant(**{stub: "wrong"}))
    assert (checked.status, checked.verdicts(stub)) == (1, {"fail wrong-result"})


@pytest.mark.slow
def test_a_stub_that_exists_and_never_runs_fails(check, plant):
    checked = check("--group", "digests", "--cpu", "rv64gc", *plant(md5_implCompress="never_called"))
    assert (checked.status, checked.verdicts()) == (1, {"fail not-executed"})


@pytest.mark.slow
def test_a_known_defect_explains_a_failure_and_absence_has_its_reason(check):
    checked = check("--group", "crc32", "--cpu", "v128-ones", "--cpu", "rv64gc", "--cpu", "rv64gc_zbb")
    assert checked.status == 0, checked.text
    assert [(r["verdict"], r["defect"]) for r in checked.results(profile="v128-ones")] == [
        ("known", "crc32-vector-tail")
    ]
    (absent,) = checked.results(profile="rv64gc_zbb")
    assert (absent["detail"], absent["shared_with"]) == ("it needs V or Zba. `--cpu zba` has enough", "rv64gc")


@pytest.mark.slow
def test_a_failure_that_the_known_defects_do_not_explain_stays(check, plant):
    checked = check("--group", "crc32", "--cpu", "zba", *plant(updateBytesCRC32="wrong_from_2000"))
    assert checked.verdicts() == {"fail wrong-result"}


def test_a_crash_keeps_its_hs_err_file(check, plant):
    checked = check("--group", "crc32", "--cpu", "zba", *plant(updateBytesCRC32="crashes"))
    assert checked.verdicts() == {"fail crash"}
    assert list(checked.out.rglob("hs_err.log"))


@pytest.fixture(scope="module")
def idle(check, tmp_path_factory):
    suite = own_suite(tmp_path_factory.mktemp("idle"), "")
    return check("--cpu", "zba", *suite, "--require", "updateBytesCRC32,updateBytesAdler32")


@pytest.mark.xdist_group("idle")
def test_a_guest_that_hangs_is_killed(check, idle, tmp_path):
    # With what this check leaves in the cache, the short limit applies only to the test's own JVM.
    assert idle.verdicts(stub=None) == {"pass"}
    checked = check("--cpu", "zba", "--timeout", 3, *own_suite(tmp_path, "Thread.sleep(Long.MAX_VALUE);"))
    assert (checked.status, checked.verdicts()) == (1, {"fail hang"})
    time.sleep(0.5)
    assert not processes_naming(str(checked.out))


@pytest.mark.xdist_group("idle")
def test_a_test_that_runs_no_stub_proves_none(idle):
    assert (idle.verdicts(stub=None), idle.verdicts("updateBytesAdler32")) == ({"pass"}, {"fail missing"})
    assert "Mine passed; it tests no stub" in idle.text
    assert "ran jtreg (Mine, as upstream describes them) on zba" in idle.text
    assert "required, but no test that ran has a verdict on it: updateBytesCRC32\n" in idle.text
    assert "No stub tested" in (idle.out / "report.html").read_text()


def test_a_test_that_fails_with_no_stub_to_blame(check, tmp_path):
    checked = check("--cpu", "zba", *own_suite(tmp_path, "throw new Error();"))
    assert (checked.status, checked.verdicts(stub=None)) == (1, {"fail test-failed"})


def test_a_test_that_does_not_compile_is_an_error(check, tmp_path):
    checked = check("--cpu", "zba", *own_suite(tmp_path, "not java"))
    assert (checked.status, checked.verdicts()) == (3, {"error"})


def test_a_child_jvm_counts_and_odd_paths_work(tmp_path):
    own_suite(tests := tmp_path / "my tésts, v2", CRC32_IN_A_CHILD_JVM)
    checked = run_check(tmp_path / "résultats, 100%p '$x'", "--cpu", "zba", *own_group(tests, "Mine.java"))
    assert checked.verdicts("updateBytesCRC32") == {"pass"}, checked.text


def test_a_test_that_no_group_describes_proves_no_stub_that_it_runs(check, plant, tmp_path):
    body = 'var md5 = java.security.MessageDigest.getInstance("MD5");'
    body += "for (int i = 0; i < 300; i++) md5.digest(new byte[9]);"
    only = "-XX:CompileCommand=compileonly,sun.security.provider.MD5::implCompress"
    suite = own_suite(tmp_path, body, f"@run main/othervm -Xcomp -XX:-TieredCompilation {only} Mine")
    checked = check("--cpu", "zba", "--strict", *suite, *plant(md5_implCompress="wrong"))
    assert (checked.status, checked.report["outcome"], checked.results("md5_implCompress")) == (3, "nothing-proven", [])
    assert "md5_implCompress:" in next(checked.out.rglob("executed.log")).read_text()


@pytest.mark.slow
def test_without_matching_tests_the_suite_gives_error(check, target, tmp_path):
    for entry in target.jdk.home.iterdir():
        if entry.name != "release":
            (tmp_path / entry.name).symlink_to(entry)
    (tmp_path / "bin").unlink()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/java").symlink_to(target.jdk.java)
    (tmp_path / "release").write_text('JAVA_VERSION="26"\nJAVA_RUNTIME_VERSION="26-internal-adhoc.me.jdk"\n')
    checked = check("--jdk", tmp_path, "--suite", "jtreg", "--cpu", "rv64gc")
    assert (checked.status, checked.verdicts()) == (3, {"error", "absent"})
    assert {error["test"] for error in checked.results(verdict="error")} == {"TestAESMain", "TestGHASH", "TestCRC32C"}
    assert "--test-root" in checked.text


@pytest.mark.parametrize("test", groups.described(), ids=lambda test: test.name)
def test_shortening_keeps_every_run_and_changes_the_class_only_as_it_says(upstream, test):
    source = (upstream / test.path).read_text()
    actions = description.actions(test, source)
    assert {stub for action in actions for stub in action.stubs} == set(test.stubs)
    short = description.shortened(test, source, actions)
    assert [action.stubs for action in description.actions(test, short)] == [action.stubs for action in actions]
    neighbours = [file.read_text() for file in (upstream / test.path).parent.glob("*.java") if test.replacements]
    for old, new in test.replacements:
        assert (source.count(old) or sum(text.count(old) for text in neighbours)) == 1
        source = source.replace(old, new)
    assert short.rpartition("@run")[2].partition("*/")[2] == source.rpartition("@run")[2].partition("*/")[2]
    assert short.count("\n") == source.count("\n")


@pytest.mark.parametrize(
    "typed", [" testghash", "TestGHASH.java", "test/jdk/com/sun/crypto/provider/Cipher/AES/TestGHASH.java"]
)
def test_a_test_is_found_by_name_or_path(upstream, typed):
    assert [test.stubs for test in sources.find(upstream, typed)] == [["ghash_processBlocks"]]


def test_a_test_root_may_be_the_tree_its_test_folder_or_a_suite(upstream):
    assert {sources.given_root(f) for f in (upstream.parent, upstream, upstream / "hotspot/jtreg")} == {upstream}


SHELL_TEST = """\
# @test
# @build Mine
# @run shell mine.sh
"$TESTJAVA/bin/java" -Xbatch -cp "$TESTCLASSES" Mine child
"""


def test_ids_shell_tests_and_tests_without_a_run(check, tmp_path):
    own_suite(tmp_path, CRC32_IN_A_CHILD_JVM)
    files = {
        "mine.sh": SHELL_TEST,
        "tool.sh": '# @test\n"$TESTJAVA/bin/keytool"\n',
        "lone.sh": "# @test id=only\nexit 1\n",
        "Parts.java": "/* @test id=off\n @ignore 1\n @run main P */ /* @test\n @compile Parts.java */ class Parts {}",
        "two.sh": "# @test id=good\n# @run shell two.sh 0\n\n# @test\n# @run shell two.sh 1\nexit $1\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    checked = check("--cpu", "zba", *own_group(tmp_path, "mine.sh"), "--test", "TEST=tool lone#only Parts two#good")
    assert {(r["test"], r["routine"], r["verdict"], r["kind"]) for r in checked.results()} == {
        ("mine", "updateBytesCRC32", "pass", None),
        ("tool", None, "error", None),
        ("lone", None, "fail", "test-failed"),
        ("Parts#off", None, "absent", None),
        ("Parts#id1", None, "pass", None),
        ("two#good", None, "pass", None),
    }


TWO_CHECKSUMS = """
    byte[] data = new byte[100];
    long first = 0;
    for (int i = 0; i < 3000; i++) {
        java.util.zip.Checksum crc = new java.util.zip.CRC32(), adler = new java.util.zip.Adler32();
        crc.update(data, 0, 100);
        adler.update(data, 0, 100);
        long both = crc.getValue() << 32 | adler.getValue();
        if (i == 0) first = both;
        else if (both != first && i == 2999) throw new RuntimeException("-XX:+HeapDumpOnOutOfMemoryError");
    }"""


@pytest.mark.slow
def test_only_the_stub_without_which_a_test_passes_is_blamed(check, plant, tmp_path):
    own_suite(tmp_path, TWO_CHECKSUMS, "@run main/othervm Mine")
    (tmp_path / "group.toml").write_text("""format = 1
        [[test]]
        path = "Mine.java"
        compile_after = { "java.util.zip.*::update" = 500 }
        run = [{ match = "", stubs = ["updateBytesCRC32", "updateBytesAdler32"] }]""")
    faults = plant(updateBytesCRC32="none", updateBytesAdler32="wrong_at_100")
    checked = check("--cpu", "vcrypto", "--test-root", tmp_path, "--group", tmp_path / "group.toml", *faults)
    assert checked.verdicts("updateBytesAdler32") == {"fail wrong-result"}, checked.text
    assert checked.verdicts("updateBytesCRC32") == {"pass"}


@pytest.mark.slow
def test_a_test_that_cannot_bear_flags_drops_out_and_runs_where_there_are_none(check):
    test = ["--test", "TestUseSHA256IntrinsicsOptionOnUnsupportedCPU"]
    checked = check(*test, "--cpu", "zvkn", "--cpu", "rv64gc,detect=on")
    (dropped,) = checked.results(profile="zvkn")
    assert (dropped["verdict"], "vm.flagless" in dropped["detail"]) == ("absent", True)
    assert checked.verdicts() == {"absent", "pass"}
