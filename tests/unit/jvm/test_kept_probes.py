"""What a probe leaves in the cache."""

import pickle
from types import SimpleNamespace

import pytest

from rvjdk.check import driver, probe_pool
from rvjdk.jvm import packed, probe, warm
from rvjdk.jvm.closure import Closure, Piece
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.riscv.demands import Demand
from rvjdk.riscv.profiles import Profile

CODE, TABLE = bytes(range(200)), bytes(range(50, 250))


def answer(address):
    closure = Closure((Piece(address, CODE, is_code=True), Piece(0x9000, TABLE)), "key")
    stubs = {"mulAdd": StubCode("mulAdd", address, CODE)}
    return Probe({"mulAdd": "1"}, stubs, demands={"mulAdd": (Demand(0, 0x13),)}, closures={"mulAdd": closure})


def in_a_new_process():
    packed.find_shared.cache_clear()
    probe._shared_demands.cache_clear()


def test_probes_share_their_code_tables_and_demands(tmp_path):
    for address in (0x1000, 0x2000):
        probe._save(tmp_path / f"{address}.probe", answer(address))
    in_a_new_process()
    assert probe._load(tmp_path / f"{0x2000}.probe") == answer(0x2000)
    assert len(list((tmp_path / "shared").iterdir())) == 3


@pytest.mark.parametrize("number", range(4))
@pytest.mark.parametrize("damage", ["cut", "flipped", "swapped"])
def test_damage_to_any_file_is_seen_and_heals(tmp_path, capsys, number, damage):
    probe._save(file := tmp_path / "one.probe", answer(0x1000))
    files = [file, *sorted((tmp_path / "shared").iterdir())]
    content = files[number].read_bytes()
    damaged = {
        "cut": content[:-1],
        "flipped": content[:-5] + bytes([content[-5] ^ 0xFF]) + content[-4:],
        "swapped": files[number - 1].read_bytes(),
    }
    files[number].write_bytes(damaged[damage])
    in_a_new_process()
    assert probe._load(file) is None
    assert "is damaged" in capsys.readouterr().err
    probe._save(file, answer(0x1000))
    in_a_new_process()
    assert probe._load(file) == answer(0x1000)


def test_a_check_is_planned_again_once_its_warm_probes_are_dropped(tmp_path, monkeypatch):
    def make_plan(*_):
        if warm.file_for(tmp_path, "key"):
            warm.distrust(tmp_path, Profile())
        return "from real starts"

    warm.file_for(tmp_path, "key").touch()
    monkeypatch.setattr(driver.planner, "make_plan", make_plan)
    assert driver._make_plan(None, None) == "from real starts"
    assert not list(tmp_path.glob("*.warm"))


def test_a_remote_worker_that_drops_its_warm_probes_is_heard():
    sent = pickle.dumps(warm.StaleProbes("dropped"))
    channel = SimpleNamespace(send=lambda question: None, receive=lambda: sent, RemoteError=EOFError)
    with pytest.raises(warm.StaleProbes):
        probe_pool.Prober._on_worker(None, channel)(Profile(), False)
