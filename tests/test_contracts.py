"""The models of the stubs, and the choice of cases."""

import json

import pytest
from cryptography.hazmat.primitives.ciphers import modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from hypothesis import given
from hypothesis import strategies as st
from rvjdk.suites.stubs.case import Observed
from rvjdk.suites.stubs.contracts import contract_of
from rvjdk.suites.stubs.recipe import ALIGNED, GUARD_AFTER, LAYOUTS, LOW_LAYOUTS, Recipe

from rvjdk.intrinsics import oracles, registry
from rvjdk.suites.stubs import casejson, selection

STUBS = list(registry.INTRINSICS)


def plain_case(stub, length, **changes):
    contract = contract_of(stub)
    recipe = Recipe(length, ALIGNED, "random", selection.plain_tags(contract))._replace(**changes)
    return contract, contract.case(recipe, 1)


def test_the_core_13():
    assert len(registry.select(["core"])) == 13
    assert registry.select([" _SHA2_implCompress"]) == ["sha256_implCompress"]
    assert registry.routine_name("Stub Generator updateBytesCRC32C_stub") == "updateBytesCRC32C"


@pytest.mark.parametrize("stub", STUBS)
def test_the_model_gives_the_published_answers(stub):
    contract = contract_of(stub)
    recipes = list(selection.published(contract))
    assert recipes
    for recipe in recipes:
        assert contract.answer(contract.expected(contract.case(recipe, 1))).hex().startswith(recipe.given["answer"])


@pytest.mark.parametrize("stub", STUBS)
def test_cases_cover_the_contract_and_stay_within_it(stub):
    contract = contract_of(stub)
    recipes = [recipe for recipe in selection.recipes(contract, 1) if not recipe.given]
    allowed = range(contract.shortest, contract.longest + 1, contract.step)
    whole = {recipe.length for recipe in recipes if not recipe.split and recipe.pattern == "random"}
    assert whole >= {length for length in range(4097) if length in allowed}
    assert all(recipe.length in allowed for recipe in recipes)
    assert max(recipe.length for recipe in recipes) == allowed[-1]
    assert {recipe.layout for recipe in recipes} == {*LAYOUTS, *LOW_LAYOUTS, *contract.shared_layouts}
    assert {tag for recipe in recipes for tag in recipe.tags} == {tag for axis in contract.axes for tag in axis}
    guarded = {recipe.length % 256 for recipe in recipes if recipe.layout == GUARD_AFTER}
    assert guarded == {recipe.length % 256 for recipe in recipes}


@given(st.sampled_from([stub for stub in STUBS if contract_of(stub).streams]), st.integers(8, 200), st.integers(0, 999))
def test_split_updates_give_the_answer_of_one_call(stub, blocks, salt):
    contract, whole = plain_case(stub, 16 * blocks, salt=salt)
    split = plain_case(stub, 16 * blocks, salt=salt, split=True)[1]
    assert contract.answer(contract.expected(split)) == contract.answer(contract.expected(whole))


@given(st.binary(min_size=16, max_size=16), st.integers(0, 5))
def test_ghash_and_ctr32_make_up_the_librarys_gcm(key, blocks):
    nonce, data = key[:12], key * blocks
    sealed = AESGCM(key).encrypt(nonce, data, None)
    assert oracles.aes_ctr32(key, nonce + b"\0\0\0\2", data) == sealed[:-16]
    subkey = oracles.aes(key, modes.ECB(), bytes(16))
    hashed = oracles.ghash(subkey, oracles.ghash(subkey, bytes(16), sealed[:-16]), (8 * len(data)).to_bytes(16))
    assert oracles.aes_ctr32(key, nonce + b"\0\0\0\1", hashed) == sealed[-16:]


@pytest.mark.parametrize(("claimed", "accepted"), [(512, 512), (0, 0), (500, 592), (608, 592), (-16, 592)])
def test_gcm_may_process_fewer_whole_blocks(claimed, accepted):
    contract, case = plain_case("galoisCounterMode_AESCrypt", 600)
    assert contract.expected(case, Observed([claimed], contract.expected(case).memory)).values == [accepted]


@pytest.mark.parametrize("stub", STUBS)
def test_a_case_survives_json(stub):
    contract, case = plain_case(stub, max(contract_of(stub).shortest, min(384, contract_of(stub).longest)))
    copy = casejson.from_json(json_round_trip(casejson.to_json(case)))
    assert contract.expected(copy) == contract.expected(case)


def json_round_trip(value):
    return json.loads(json.dumps(value))
