"""What rvjdk makes of a board's answers, and which files it gives one. The boards here are made up."""

import os
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.machines.board import connection, description, files, store
from rvjdk.machines.board.mirror import Mirror
from rvjdk.machines.channel import Message
from rvjdk.riscv.profiles import Catalog

VECTORS = "vlenb=32 misaligned_vector=-1 tail_ones=0 mask_ones=0 half_vl=0 keeps_vectors=1"
CRYPTO = "rv64imafdcv_zicsr_zba_zbb_zkt_zvbb_zvkned_sscofpmf_svinval"
FLAGS = {"UseRVC", "UseRVV", "UseZba", "UseZbb", "UseZvbb", "UseZvkned", "AlignVector", "AvoidUnalignedAccesses"}


def board_of(*cores, model="Some Board\0", wanted=""):
    """Each core is its ISA string, its name, and what the helper found."""
    harts = [
        f"processor\t: {n}\nhart\t\t: {n}\nisa\t\t: {isa}\nuarch\t\t: {name}\nmarchid\t\t: 0x8000{len(name)}\n"
        for n, (isa, name, _) in enumerate(cores)
    ]
    usual = "scalar_speed=3 vector_speed=0 cache_block=0 misaligned_scalar=1"
    tried = [f"core={n} {usual} {found}" for n, (_, _, found) in enumerate(cores)]
    facts = {"cpuinfo": "\n".join(harts), "cores": "\n".join(tried), "model": model, "kernel": "6.6.0\n"}
    return description.parse({**facts, "memory": "MemTotal:  3900000 kB"}, wanted)


BOARD = board_of(*[(CRYPTO, "maker,big", VECTORS)] * 4)
MIXED = [(CRYPTO, "maker,big", VECTORS)] * 2 + [(CRYPTO, "maker,wide", f"{VECTORS} vlenb=128")] * 2


def test_the_profile_is_what_the_board_lists_and_does():
    assert BOARD.profile.spec == "rv64gcv_zba_zbb_zkt_zvbb_zvkned,vlen=256,misaligned_vector=trap"
    assert (BOARD.model, BOARD.emulator, BOARD.pinning, BOARD.most_jvms) == ("Some Board", "", "", 2)
    assert {"tail fill", "a VLEN other than 256"} <= set(BOARD.cannot_show)
    filling = board_of((CRYPTO, "x", f"{VECTORS} tail_ones=1 scalar_speed=1"))
    assert (filling.profile.misaligned_scalar, "tail fill" in filling.cannot_show) == ("slow", False)
    assert board_of((CRYPTO, "x", VECTORS), model="riscv-virtio,qemu\0").emulator == "QEMU"


def test_of_cores_that_differ_one_kind_is_taken_and_named():
    assert board_of(*MIXED).pinning == "pinned to 2 of its 4 cores (0,1: maker,big, VLEN 256)"
    assert board_of(("rv64imafdc", "maker,small", ""), *MIXED[2:]).cores == (1, 2)
    wide = board_of(*MIXED, wanted=" 2 - 3")
    assert (wide.cores, wide.profile.vlen) == ((2, 3), 1024)
    for wanted in ("1,2", "9", "big", "3-2", "0,"):
        with pytest.raises(BadInput, match="choose among 0,1 or 2,3"):
            board_of(*MIXED, wanted=wanted)


@pytest.mark.parametrize(
    ("isa", "found", "why"),
    [
        (CRYPTO, f"{VECTORS} keeps_vectors=0", "loses the vector registers at a signal"),
        (CRYPTO, "", "lets no program use V"),
        ("rv64imafdcvsu", f"{VECTORS} vlenb=-1", "a draft of the vector extension"),
    ],
)
def test_vectors_that_would_give_false_alarms_are_left_out(isa, found, why):
    profile = board_of((isa, "x", found)).profile
    assert not any(name.startswith(("v", "zv")) for name in profile.extensions)
    assert why in profile.input_notes[0]


def test_flags_turn_off_what_a_profile_lacks_and_an_extension_without_a_flag_stays():
    poorer = BOARD.nearest(Catalog().cpu("rv64gc_zba"), FLAGS)
    assert (poorer.spec, BOARD.can_run(poorer)) == ("rv64gc_zba_zkt", True)
    flags = poorer.jvm_flags(FLAGS, surplus=BOARD.surplus(poorer))
    assert {"-XX:+UseZba", "-XX:-UseZbb", "-XX:-UseRVV", "-XX:-UseZvbb", "-XX:-UseZvkned"} <= set(flags)


def test_what_no_flag_brings_about_is_named():
    hostile = Catalog().cpu("rv64gcv_zvkg,vlen=512,fill=ones")
    assert BOARD.lacks(hostile) == ["Zvkg", "VLEN 512", "misaligned vector access"]
    assert BOARD.ignores(hostile) == ["tail fill", "mask fill"]
    assert BOARD.nearest(hostile, FLAGS).spec == "rv64gcv_zkt,vlen=256,misaligned_vector=trap"
    assert not BOARD.can_run(replace(BOARD.profile, tail_ones=True))


@pytest.mark.parametrize("text", ["-oProxyCommand=x", "a b", "a;b", "$(x)", "`x`", "a'b", "", "a\nb", "a|b"])
def test_a_destination_is_never_an_option_or_a_command(text):
    with pytest.raises(BadInput, match="is no destination for ssh"):
        connection.parse_destination(text)


@pytest.mark.parametrize("text", ["k3", "me@k3.lab", "ssh://me@[::1]:2222", "fe80::1%eth0"])
def test_what_ssh_takes_is_a_destination(text):
    assert connection.parse_destination(f" {text}\n") == text


def made(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    return folder


def test_a_board_gets_only_what_is_named_and_nothing_hidden(tmp_path):
    here = made(tmp_path / "here", "notes.txt", "Main.class", "p/Q.class", "lib/a.jar", "lib/.key", "other/B.class")
    (here / "lib/loop").symlink_to(".")
    arguments = [
        "-cp",
        ".:lib/*",
        f"-Dhome={Path.home()}",
        "-Da=/etc:/proc/cpuinfo",
        f"-Db={tmp_path}",
        "p.Q",
        "absent",
    ]
    assert files.named(arguments, here) == {"lib": here / "lib"}
    assert list(files.below(here / "lib")) == [here / "lib/a.jar"]
    assert set(files.for_main_class(arguments, here)) == {here / "Main.class", here / "p/Q.class"}
    assert not list(files.for_main_class(["-version"], here))


def session_with(*messages):
    """It says that the board has everything, and then gives these messages."""
    answers = list(messages)

    def send(message, content=b""):
        if message == Message.SURVEY:
            answers.insert(0, (message, b"\1" * (content.count(b"\0") // 3)))

    return SimpleNamespace(folder="runs/1", send=send, receive=lambda: answers.pop(0))


def returning(contents):
    parts = [[(Message.FILE, os.fsencode(n)), (Message.DATA, c), (Message.DATA, b"")] for n, c in contents.items()]
    return session_with(*(message for part in parts for message in part), (Message.DONE, b""))


def test_paths_are_translated_whole_however_they_are_quoted(tmp_path):
    out, jdk = made(tmp_path / "it's 100% out", "run/x"), made(tmp_path / "jdk", "bin/java")
    tree = store.Tree({"bin/java": store.object_of(jdk / "bin/java")})
    mirror = Mirror(out, {jdk: tree})
    mirror.send(session_with(), "/b")
    assert mirror.there(f"-cp {jdk}/lib:{jdk}2:/x{jdk}:{out}") == f"-cp /b/{tree.place}/lib:{jdk}2:/x{jdk}:/b/runs/1/w"
    assert mirror.there(f"'{tmp_path}/it'\"'\"'s 100%% out/run'") == "'/b/runs/1/w/run'"
    assert mirror.here(f"library /b/{tree.place}/lib/x.so") == f"library {jdk}/lib/x.so"


def test_a_board_writes_only_into_its_own_run(tmp_path):
    out, elsewhere = made(tmp_path / "out", "run/mine.txt", "plan.pickle"), made(tmp_path / "elsewhere", "x")
    (out / "run/link").symlink_to(elsewhere)
    mirror = Mirror(out, {})
    mirror.send(session_with(), "/b")
    names = ("run/new/a", "run/mine.txt", "plan.pickle", "run/link/x", "run/.git/hook")
    mirror.fetch(returning({f"runs/1/w/{name}": b"theirs" for name in names}), out / "run", spares_unsent=True)
    written = {str(file.relative_to(tmp_path)) for file in tmp_path.rglob("*") if file.is_file()}
    written = {name for name in written if (tmp_path / name).read_text() == "theirs"}
    assert written == {"out/run/new/a", "out/run/mine.txt.from-board"}
    for name in ("runs/1/w/run/../../x", "/etc/x"):
        with pytest.raises(HarnessError, match="did not expect"):
            mirror.fetch(returning({name: b"theirs"}), out / "run")
