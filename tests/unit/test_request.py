"""From the command line to a request, and the key that stands for it."""

from dataclasses import replace

import pytest

from rvjdk.commands import check_options, commandline

MD5, SHA256 = "md5_implCompress", "sha256_implCompress"


def request(*arguments):
    return check_options.request_from(commandline.parse(["check", *map(str, arguments)], {"check": ""}))


@pytest.mark.parametrize("option", ["--require", "--expect"])
def test_a_stub_that_is_demanded_is_also_checked(option):
    assert {MD5, SHA256} <= set(request("--stub", MD5, option, SHA256).stubs)
    assert request(option, SHA256).stubs == ()


@pytest.mark.parametrize(("option", "field"), [("--require", "required"), ("--expect", "expected")])
def test_a_set_demands_no_stub_that_is_newer_than_the_jdk(option, field):
    def demanded(names, too_recent):
        return getattr(request(option, names).without_too_recent(too_recent), field)

    assert set(demanded("crypto", [])) - set(demanded("crypto", ["quad_keccak"])) == {"quad_keccak"}
    assert "quad_keccak" in demanded("all,_QUAD_keccak", ["quad_keccak"])


def test_only_single_stubs_count_as_named():
    assert request("--stub", f"core, _{MD5.upper()}", "--require", f"crypto,{SHA256}").named == (MD5, SHA256)


def test_the_key_follows_a_profile_file_and_not_the_way_of_running(tmp_path):
    file = tmp_path / "board.toml"
    keys = []
    for isa, more in (("rv64gcv", []), ("rv64gcv", ["-j1", "--jdk=25", "--resume", "--shard=1/2"]), ("rv64gc", [])):
        file.write_text(f'format = 1\n[profile.board]\nisa = "{isa}"\n')
        keys.append(request("--cpu", file, *more).key)
    assert keys[0] == keys[1] != keys[2]


def test_the_key_follows_each_part_of_a_group():
    plain = request("--group", "biginteger")
    first, *others = plain.upstream.from_groups
    for change in ({"replacements": (("a", "b"),)}, {"arguments": ("7",)}):
        edited = replace(plain.upstream, from_groups=(replace(first, **change), *others))
        assert replace(plain, upstream=edited).key != plain.key


@pytest.mark.parametrize(
    ("arguments", "is_auto", "count"),
    [
        ([], True, 0),
        (["--cpu=zvkn"], False, 1),
        (["--matrix=quick"], False, 11),
        (["--matrix=auto", "--cpu=zvkn"], True, 1),
        (["--jtreg-cpu=zvkn"], False, 1),
        (["--jtreg-cpu=zvkn", "--suite=stubs,jtreg"], True, 0),
    ],
)
def test_auto_is_the_default_and_a_named_cpu_means_just_that(arguments, is_auto, count):
    made = request(*arguments)
    assert (made.auto, len(made.profiles)) == (is_auto, count)
