"""Each class of fault is planted in a real JVM's stubs, and must come out with the right kind."""

import json
from pathlib import Path

import pytest

from checks import DEBIANS_QEMU, ONE_LAYOUT, arguments_of
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import selection

pytestmark = pytest.mark.xdist_group("planted")

STUBS = ["--suite", "stubs", ONE_LAYOUT]
HOSTILE = "zvkn,vlen=256,fill=ones"
# Half vl is legal only without element groups, so this CPU has no AES or SHA-2.
HALF_VL = "half-vl"
FRIENDLY = "zvkn,zba=on"

# These depend on the CPU: they fail on the one that is named, and pass on FRIENDLY.
CPU_FAULTS = {
    "sha512_implCompress": ("tail", "wrong-result", HOSTILE),
    "sha1_implCompress": ("mask", "wrong-result", HOSTILE),
    "sha256_implCompress": ("one_vlen", "wrong-result", HOSTILE),
    "md5_implCompress": ("longest_vl", "wrong-result", HALF_VL),
    "aescrypt_encryptBlock": ("unchecked_zba", "illegal-instruction", HOSTILE),
}
# These run on HOSTILE. A stub for many blocks has megabytes of cases, so it gets only the faults that need a length.
ROUNDS = [
    {
        "md5_implCompress": ("stale_vector", "wrong-result", "wrong state"),
        "sha1_implCompress": ("clobbers_s11", "abi", "does not preserve s11, in"),
        "sha256_implCompress": ("clobbers_fs11", "abi", "does not preserve fs11, in"),
        "sha512_implCompress": ("clobbers_tp", "abi", "does not preserve tp, in"),
        "md5_implCompressMB": ("only_large", "wrong-result", "smallest case: 327707 bytes, aligned, random data"),
        "sha1_implCompressMB": ("null_at_77", "crash", "smallest case: 77 bytes"),
        "chacha20Block": ("upper_half", "abi", "garbage in its upper half"),
        "aescrypt_encryptBlock": ("writes_past", "out-of-bounds", "writes byte 16 of output"),
        "aescrypt_decryptBlock": ("longest_key", "out-of-bounds", "reaches byte 239 of key"),
        "base64_decodeBlock": ("inner_padding", "wrong-result", "wrong result"),
    },
    {
        "md5_implCompress": ("aborts_once", "crash", "brings down the JVM"),
        "sha1_implCompress": ("odd_vl", "illegal-instruction", "vl = 5 is no multiple of 4"),
        "sha256_implCompress": ("reads_past", "out-of-bounds", "reaches past the end of input"),
        "sha512_implCompress": ("reads_before", "out-of-bounds", "reaches byte -1 of input"),
        "md5_implCompressMB": ("int_pointers", "wrong-result", "input across address 2 GiB"),
        "sha1_implCompressMB": ("spins_at_77", "hang", "smallest case: 77 bytes"),
        "chacha20Block": ("no_vsetvli", "illegal-instruction", "illegal instruction"),
        "aescrypt_encryptBlock": ("writes_input", "out-of-bounds", "writes to read-only input"),
        "aescrypt_decryptBlock": ("before_header", "out-of-bounds", "reaches byte -17 of key"),
        "base64_decodeBlock": ("does_nothing", "wrong-result", "smallest case: 8192 bytes"),
    },
]


@pytest.fixture(scope="module")
def on_each_cpu(check, plant):
    faults = plant(**{stub: fault for stub, (fault, *_) in CPU_FAULTS.items()})
    return check(*STUBS, "--cpu", HOSTILE, "--cpu", HALF_VL, "--cpu", FRIENDLY, *faults)


@pytest.fixture(scope="module")
def rounds(check, plant):
    return [
        check(*STUBS, "--cpu", HOSTILE, *plant(**{stub: entry[0] for stub, entry in faults.items()}))
        for faults in ROUNDS
    ]


@pytest.mark.parametrize("stub", CPU_FAULTS, ids=[fault for fault, *_ in CPU_FAULTS.values()])
def test_fault_shows_only_on_the_cpu_that_exposes_it(on_each_cpu, stub):
    _, kind, cpu = CPU_FAULTS[stub]
    assert on_each_cpu.verdicts(stub, profile=cpu) == {f"fail {kind}"}
    assert on_each_cpu.verdicts(stub, profile=FRIENDLY) == {"pass"}


@pytest.mark.parametrize(
    ("number", "stub"),
    [pytest.param(n, stub, id=entry[0]) for n, faults in enumerate(ROUNDS) for stub, entry in faults.items()],
)
def test_fault_is_named(rounds, number, stub):
    fault, kind, words = ROUNDS[number][stub]
    assert rounds[number].status == 1
    # Where input and output are one array, a stray write also spoils the result.
    in_place = {"fail wrong-result"} if fault.startswith("writes_") else set()
    assert rounds[number].verdicts(stub) == {f"fail {kind}", *in_place}
    assert words in rounds[number].results(stub, kind=kind)[0]["detail"]


def test_the_same_stubs_pass_without_the_faults(check, plant):
    stubs = dict.fromkeys([*CPU_FAULTS, *ROUNDS[0], *ROUNDS[1]], "none")
    checked = check(*STUBS, "--cpu", HOSTILE, *plant(**stubs))
    assert (checked.status, checked.verdicts(), len(checked.results())) == (0, {"pass"}, len(stubs))


def test_the_other_cases_run_after_a_crash(rounds):
    detail = rounds[0].results("sha1_implCompressMB")[0]["detail"]
    assert "SIGSEGV" in detail
    assert "gave up" not in detail


def test_a_long_case_shrinks_to_the_very_length_in_a_dozen_rounds():
    """As `only_large` does, at a length that would take many more JVMs."""
    stub = registry.built_in()["md5_implCompressMB"]
    recipe = max(selection.recipes(stub, 1), key=lambda recipe: recipe.length)
    for _ in range(12):
        failing = [other for other in (recipe, *selection.simpler(stub, recipe)) if other.length >= 300001]
        recipe = min(failing, key=lambda other: selection.complexity(stub, other))
    assert recipe.length == 300001


def test_the_printed_command_repeats_a_failure(check, rounds):
    again = check(*arguments_of(rounds[1].results("sha256_implCompress")[0]["reproduce"]))
    assert (again.status, again.verdicts()) == (1, {"fail out-of-bounds"})


def test_a_case_file_replays_alone(check, rounds):
    file = Path(rounds[0].results("md5_implCompressMB")[0]["case"])
    assert json.loads(file.read_text())["length"] == 327707
    assert check("--case", file).verdicts() == {"fail wrong-result"}
    sound = check("--case", file, "--jdk", "26")
    assert (sound.status, [r["detail"] for r in sound.results()]) == (0, ["1 case"])


def test_a_case_file_keeps_its_address_and_lies_high_without_one(check, rounds, tmp_path):
    file = Path(rounds[1].results("md5_implCompressMB")[0]["case"])
    assert check("--case", file).verdicts() == {"fail wrong-result"}
    content = json.loads(file.read_text())
    del content["across_2_gib"]
    (tmp_path / "high.json").write_text(json.dumps(content))
    assert check("--case", tmp_path / "high.json").verdicts() == {"pass"}


def test_misaligned_scalar_access_fails_only_where_it_would_trap(check):
    promise = "--jvm-arg=-XX:-AvoidUnalignedAccesses"
    cpus = ["--cpu", "rv64gc,misaligned_scalar=trap", "--cpu", "rv64gc,misaligned_scalar=slow"]
    checked = check("--suite", "stubs", *DEBIANS_QEMU, *cpus, "--stub", "md5_implCompress,base64_encodeBlock", promise)
    assert checked.verdicts("md5_implCompress", profile=cpus[1]) == {"fail misaligned"}
    assert checked.verdicts("md5_implCompress", profile=cpus[3]) == {"pass"}
    assert checked.verdicts("base64_encodeBlock") == {"pass"}


def test_a_stub_buffer_that_is_too_small_fails_at_start_up(check):
    padding = ["--jvm-arg=-XX:CodeEntryAlignment=1024", "--jvm-arg=-XX:CodeCacheSegmentSize=1024"]
    checked = check("--suite", "stubs", *DEBIANS_QEMU, "--cpu", "v512-norvc", "--timeout", 60, *padding)
    assert checked.status == 1
    assert checked.verdicts() <= {"fail crash", "fail illegal-instruction"}
    assert len(checked.results()) == len(registry.built_in())
    assert "FAIL  the JVM does not start, on v512-norvc" in checked.text
    assert "stubs overflows by " in checked.text
    assert "in src/hotspot/cpu/riscv/stubDeclarations_riscv.hpp" in checked.text
    assert min(room["free"] for room in checked.report["stub_buffers"].values()) < 0
    assert list(checked.out.rglob("hs_err*.log"))


def test_wrong_feature_detection_shows_in_both_directions(check):
    believed = check("--suite", "stubs", "--cpu", "rv64gc,detect=on", "--jvm-arg=-XX:+UseZba")
    assert (believed.status, believed.verdicts()) == (1, {"fail illegal-instruction"})
    cpus = ["--cpu", "detect", "--cpu", "detect,detect=off"]
    missed = check("--suite", "stubs", *cpus, "--stub", "aescrypt_encryptBlock", "--require", "core")
    assert missed.verdicts(profile="detect") == {"fail missing"}
    assert "does not detect" in missed.results(profile="detect")[0]["detail"]
    assert missed.verdicts(profile="detect,detect=off") == {"pass"}


def test_a_killed_emulator_is_an_error_and_no_failure(check, plant):
    checked = check("--suite", "stubs", "--cpu", "rv64gc", *plant(md5_implCompress="killed"))
    assert (checked.status, checked.verdicts()) == (3, {"error"})
