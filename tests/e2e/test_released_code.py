"""Which code counts as released, and so may have a known defect."""

from dataclasses import replace

import pytest

from rvjdk.base.errors import HarnessError
from rvjdk.jvm import released, watched
from rvjdk.jvm.released import is_released
from rvjdk.riscv.profiles import Catalog
from rvjdk.tools import jdk
from rvjdk.tools.build import image

ZVKN, SLOW = Catalog().cpu("zvkn"), Catalog().cpu("rv64gc,misaligned_scalar=slow")
SHA256_CONSTANTS = bytes.fromhex("982f8a42 91443771")


def with_libjvm(target, folder, contents):
    (folder / "libjvm.so").write_bytes(contents)
    image.with_new_hotspot(target.jdk.home, folder / "libjvm.so", folder / "jdk")
    return replace(target, jdk=jdk.resolve(str(folder / "jdk")))


@pytest.fixture(scope="module")
def changed(target, tmp_path_factory):
    """Debian's JDK, with one bit of SHA-256's round constants flipped."""
    stock = target.jdk.libjvm.read_bytes()
    assert SHA256_CONSTANTS in stock
    contents = stock.replace(SHA256_CONSTANTS, b"\x99" + SHA256_CONSTANTS[1:])
    return with_libjvm(target, tmp_path_factory.mktemp("changed"), contents)


def test_debians_build_is_released_under_any_name_and_no_jvm_is_started(target, tmp_path, monkeypatch):
    monkeypatch.delattr(watched, "run")
    by_path = replace(target, jdk=jdk.resolve(str(target.jdk.home)))
    for same in (target, by_path, with_libjvm(target, tmp_path, target.jdk.libjvm.read_bytes())):
        assert is_released(same, ZVKN, "mulAdd", tmp_path)
        assert is_released(same, ZVKN, None, tmp_path)


def test_in_another_build_only_the_unchanged_stubs_are_released(changed, tmp_path, monkeypatch):
    assert is_released(changed, ZVKN, "sha512_implCompress", tmp_path)
    assert not is_released(changed, ZVKN, "sha256_implCompress", tmp_path)
    monkeypatch.delattr(watched, "run")
    assert is_released(changed, ZVKN, "updateBytesCRC32", tmp_path)
    assert not is_released(changed, ZVKN, "counterMode_AESCrypt", tmp_path)
    assert not is_released(changed, ZVKN, None, tmp_path)


def test_early_probes_tell_unless_only_a_table_differs(changed, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(released, "_has_debians_code", lambda *arguments: asked.append(arguments[3]))
    answers = [is_released(changed, ZVKN, name, tmp_path) for name in ("squareToLen", "sha256_implCompressMB")]
    assert (answers, asked) == ([True, False], ["sha256_implCompressMB"])


def test_a_released_stub_that_a_build_turns_on_for_another_cpu_is_released(changed, tmp_path, monkeypatch):
    def with_poly1305(target, profile, arguments, *rest, run=watched.run):
        default = ["-XX:+UsePoly1305Intrinsics"] if target.jdk == changed.jdk else []
        return run(target, profile, [*default, *arguments], *rest)

    monkeypatch.setattr(watched, "run", with_poly1305)
    assert is_released(changed, SLOW, "poly1305_processBlocks", tmp_path)


def test_a_stub_that_an_agent_rewrites_is_not_released(target, plant, tmp_path):
    planted = replace(target, jvm_args=(plant(mulAdd="none")[0].removeprefix("--jvm-arg="),))
    assert not is_released(planted, ZVKN, "mulAdd", tmp_path)
    assert is_released(planted, ZVKN, "montgomerySquare", tmp_path)


def test_without_debians_build_there_is_no_answer(changed, tmp_path, monkeypatch):
    def unreachable(release):
        raise HarnessError("cannot fetch it")

    monkeypatch.setattr(jdk, "nearest_in_debian", unreachable)
    unseen = replace(changed, jdk=replace(changed.jdk, argument="another path"))
    with pytest.raises(HarnessError, match="cannot tell whether this is released code: cannot fetch it"):
        is_released(unseen, ZVKN, "mulAdd", tmp_path)


@pytest.mark.slow
def test_the_patched_jdk_has_released_code_wherever_the_series_left_it_alone(target, tmp_path):
    patched = replace(target, jdk=jdk.resolve("patched"))
    untouched = ["md5_implCompress", "base64_decodeBlock", "jbyte_fill", "countPositives"]
    touched = ["mulAdd", "montgomerySquare", "counterMode_AESCrypt", "vectorizedHashCode_int"]
    assert [name for name in [*untouched, *touched] if is_released(patched, ZVKN, name, tmp_path)] == untouched
