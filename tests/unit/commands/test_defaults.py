"""rvjdk.toml."""

import os
from pathlib import Path

import pytest

import gittrees
from rvjdk import cli
from rvjdk.base import workplace
from rvjdk.base.errors import BadInput
from rvjdk.commands import commandline


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Two folders below the file."""
    (tmp_path / "a/b").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "a/b")
    return tmp_path


def parsed(words):
    return commandline.parse(words.split(), cli.COMMANDS)


def under(folder, text, words="check"):
    (folder / "rvjdk.toml").write_text(text)
    return parsed(words)


def test_a_table_outranks_the_top_level_and_the_user_is_told(here):
    text = 'format = 1\nseed = 5\njobs = 7\njdk = 25\n[check]\nseed = 6\nAPI_CPU = "zvkn"\nstrict = true\n'
    args = under(here, text)
    assert (args.seed, args.jobs, args.jdk, args.api_cpu, args.strict) == (6, 7, "25", ["zvkn"], True)
    words = "--seed 6 --api-cpu zvkn --strict --jobs 7 --jdk 25"
    assert args.preface.notes == [f"Defaults from {here}/rvjdk.toml: {words}"]
    assert (parsed("mutate").seed, parsed("java").jdk, parsed("cache").preface.notes) == (5, "25", [])
    assert (parsed("check --no-config").seed, parsed("check --no-config").preface.notes) == (1, [])


def test_only_the_nearest_file_counts_and_none_at_a_ceiling(here, monkeypatch):
    under(here, "seed = 5\njobs = 77")
    assert (under(here / "a", "seed = 6").seed, parsed("check").jobs == 77) == (6, False)
    monkeypatch.setenv(workplace.CEILING, str(here / "a"))
    assert parsed("check").seed == 1


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("seed = 5", "check --seed 1", {"seed": 1}),
        ("jobs = 5", "check -j3", {"jobs": 3}),
        ('cpu = ["zvkn", "zba"]', "check --cpu k230", {"cpu": ["k230"]}),
        ('cpu = ["zvkn", "zba"]', "java --cpu k230", {"cpu": "k230"}),
        ('cpu = ["zvkn"]', "java", {"cpu": "zvkn"}),
        ('cpu = "zvkn"', "check --matrix quick", {"cpu": [], "matrix": ["quick"]}),
        ('matrix = "full"', "check --cpu zba", {"cpu": ["zba"], "matrix": []}),
        ('matrix = "full"\n[check]\ncpu = "zba"', "check", {"cpu": ["zba"], "matrix": []}),
        ('matrix = "quick"\ncpu = "zba"', "check", {"cpu": ["zba"], "matrix": ["quick"]}),
        ('jdk = "patched"', "check --source /x", {"jdk": None}),
        ('source = "jdk"', "check --jdk 25", {"source": None}),
        ('jdk = "patched"', "review", {"jdk": None}),
        ('jdk = "patched"', "review --base-jdk 26", {"jdk": "patched"}),
        ('base = "master"', "review --base-jdk 26", {"base": None}),
        ("strict = true", "check --no-strict", {"strict": False}),
        ("strict = true\n[check]\nstrict = false", "check", {"strict": False}),
        ("no-series = true", "build-jdk --series", {"no_series": False}),
        ('stub = "core"', "check --no-stub", {"stub": []}),
        ('stub = "core"\n[check]\nstub = []', "check", {"stub": []}),
        ('api-cpu = "zba"', "check --suite stubs", {"api_cpu": []}),
        ('api-cpu = "zba"', "check --suite stubs,api", {"api_cpu": ["zba"]}),
        ('suite = "stubs"', "check --group aes", {"suite": []}),
        ("memory = 512", "check --backend user", {"memory": None}),
        ('cpu = "zvkn"\nqemu = "debian"', "check --board k3", {"cpu": [], "qemu": None}),
        ('board = "k3"', "check --backend system", {"board": None}),
        ('board = "k3"', "check --cpu zba", {"board": "k3"}),
        ('qemu = "strict"', "check --backend system", {"qemu": None}),
        ("[report]\ncompare = true", "report --merge", {"compare": False}),
        ('cpu = "zba"\nsuite = "api"\njobs = 3', "check --case x", {"cpu": [], "suite": [], "jobs": 3}),
        ('out = "o"', "reproduce --case x --out /y", {"out": Path("/y")}),
    ],
)
def test_the_weightier_option_wins(here, text, words, expected):
    args = under(here, text, words)
    assert {name: getattr(args, name) for name in expected} == expected


def test_paths_count_from_the_file(here):
    gittrees.write(here, {"my jdk/release": "", "mine.toml": '[profile.mine]\nisa = "rv64gc"', "x": "isa : rv64gc\n"})
    args = under(here, 'out = "o"\njdk = "my jdk"\ncpu = ["mine.toml", "mine", "x", "zba"]')
    assert (args.out, args.jdk) == (here / "o", f"{here}/my jdk")
    assert args.cpu == [f"{here}/mine.toml", "mine", f"{here}/x", "zba"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_a_file_from_windows_reads_alike(here, encoding):
    (here / "rvjdk.toml").write_text('# é\n[check]\nout = "café"\n', encoding, newline="\r\n")
    assert parsed("check").out == here / "café"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("# sead\n\nsead = 2", 3, "unknown key 'sead': did you mean seed?"),
        ("seed = 2\n[mutate]\nseed = 3\ncuont = 3", 4, "did you mean count?"),
        ("seed = 2\n[chekc]\n", 2, "unknown table 'chekc': did you mean check?"),
        ('cpu = "zba"\n[review]\ncpu = "zba"\n[java]\ncpu = "zba"', 3, "[review] has no key 'cpu': it is for check"),
        ("jobs = 1\ncheck.sede = 1", 2, "did you mean seed?"),
        ("[[check]]\nseed = 1", 1, "under the line [check]"),
        ('seed = 1\n[check]\nseed = "2"', 3, "takes a whole number, without quotes"),
        ("jobs = true", 1, "takes a whole number"),
        ("jobs = 1.5", 1, "takes a whole number"),
        ("jobs = [1, 2]", 1, "takes one value"),
        ("\njobs = 0", 2, "must be above 0"),
        ("timeout = nan", 1, "must be above 0"),
        ('strict = "no"', 1, "takes true or false"),
        ("out = 5", 1, "takes text in quotes"),
        ('jdk = ""', 1, "leave the key out"),
        ('out = "my\\u00a0results"', 1, "invisible character '\\xa0'"),
        ('out = "results\\today"', 1, "invisible character '\\t'"),
        ('configure = "zgc"', 1, "configure takes"),
        ('jdk = "nowhere"', 1, "there is no"),
        ('intrinsics = "nowhere.py"', 1, "there is no"),
        ('backend = "usr"', 1, "did you mean user?"),
        ('shard = "3/2"', 1, "is not I/N"),
        ('cpu = [\n  "zba",\n  "zvkm",\n]', 3, "unknown CPU 'zvkm'"),
        ('matrix = "quik"', 1, "did you mean quick?"),
        ('stub = "updateBytesCRC23"', 1, "did you mean updateBytesCRC32?"),
        ('suite = "stub"', 1, "did you mean stubs?"),
        ('jdk = 26\nsource = "."', 2, "do not go together"),
        ('[check]\napi-cpu = "zba"\napi_cpu = "zba"', 3, "given twice"),
        ("\nformat = 2", 2, "reads format 1"),
        ("[check]\nformat = 1", 2, "belongs at the top"),
        ("seed = 1\ncpu = zba", 2, "broken TOML"),
    ],
)
def test_a_mistake_gets_its_line(here, capfd, text, line, words):
    (here / "rvjdk.toml").write_text(text)
    assert cli.main(["check"]) == 2
    out, error = capfd.readouterr()
    assert (out, error.partition(" ")[2].partition(" ")[0]) == ("", f"{here}/rvjdk.toml:{line}:")
    assert words in error


def test_a_list_is_not_cut_short_for_a_command_that_takes_one(here):
    with pytest.raises(BadInput, match=r":1: for `rvjdk java`, 'cpu' takes one value"):
        under(here, 'cpu = ["zvkn", "zba"]', "java")


def test_a_file_that_others_could_write_is_ignored_until_it_is_named(here, monkeypatch):
    under(here, "seed = 5")
    (here / "rvjdk.toml").chmod(0o666)
    assert (parsed("check").seed, parsed("check --config ../../rvjdk.toml").seed) == (1, 5)
    assert "anyone may write to it" in parsed("check").preface.notes[0]
    (here / "rvjdk.toml").chmod(0o644)
    if os.geteuid() == 0:
        os.chown(here / "rvjdk.toml", 12345, -1)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: 12345)
    assert (parsed("check").seed, "another user" in parsed("check").preface.notes[0]) == (1, True)


@pytest.fixture
def tree(tmp_path, monkeypatch):
    folder = gittrees.create(tmp_path / "jdk", {"rvjdk.toml": "seed = 5"})
    gittrees.git(folder, "branch", "-M", "master")
    gittrees.git(folder, "checkout", "--quiet", "-b", "theirs")
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.parametrize(
    "line",
    [
        *('intrinsics = "x.py"', 'qemu = "./x.py"', 'worker = "popen"', 'jvm-arg = "-Dx"', 'jdk = "src"'),
        *('out = "../o"', 'board = "theirs"'),
    ],
)
def test_a_file_that_came_with_a_commit_runs_no_code(tree, line):
    gittrees.commit(tree, "Theirs", {"rvjdk.toml": f"seed = 6\n{line}", "x.py": "open('ran', 'w')"})
    with pytest.raises(BadInput, match=r"rvjdk\.toml:2: git tracks this file"):
        parsed("check")
    assert not (tree / "ran").exists()


def test_a_file_that_is_untracked_or_named_may_set_anything(tree):
    gittrees.commit(tree, "Theirs", {"rvjdk.toml": 'jvm-arg = "-Dx"'})
    assert parsed("check --config rvjdk.toml").jvm_arg == ["-Dx"]
    gittrees.git(tree, "rm", "--quiet", "--cached", "rvjdk.toml")
    assert parsed("check").jvm_arg == ["-Dx"]


def test_a_branch_cannot_narrow_its_own_review(tree):
    assert parsed("review").seed == 5
    gittrees.commit(tree, "Theirs", {"rvjdk.toml": 'base = "HEAD"\nstub = "md5_implCompress"'})
    for args in (parsed("review"), parsed("review --base master")):
        assert (args.base == "HEAD", args.stub) == (False, [])
        assert "Ignoring" in args.preface.notes[0]


def test_a_tree_outranks_the_jdk_of_a_file_above_it(tree):
    (tree / "rvjdk.toml").unlink()
    args = under(tree.parent, "jdk = 26\nseed = 7")
    assert (args.jdk, args.seed) == (None, 7)
