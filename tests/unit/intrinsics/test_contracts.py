"""The models of the stubs, and the choice of cases."""

import json

import pytest
from cryptography.hazmat.primitives.ciphers import modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from hypothesis import given
from hypothesis import strategies as st

from rvjdk.intrinsics import Observed, aes, ghash, registry
from rvjdk.intrinsics.kit import budgeted, oracle, selection
from rvjdk.intrinsics.kit.recipe import ALIGNED, GUARD_AFTER, LAYOUTS, LOW_LAYOUTS, Recipe
from rvjdk.suites.stubs import casejson

STUBS = registry.built_in()


def plain_case(name, length, **changes):
    stub = STUBS[name]
    recipe = Recipe(length, ALIGNED, "random", selection.plain_tags(stub))._replace(**changes)
    return stub, oracle.case_of(stub, recipe, 1)


def accepted_value(name, length, claimed, **changes):
    stub, case = plain_case(name, length, **changes)
    return oracle.expected(stub, case, Observed([claimed], oracle.expected(stub, case).memory)).values[0]


def test_the_core_13():
    assert len(registry.select(["core"])) == 13
    assert registry.select(["crypto"]) == registry.select(["all"]) == list(STUBS)
    narrows = [registry.leaves_out_crypto(registry.select(names)) for names in ([], ["crypto"], ["all"], ["core"])]
    assert narrows == [False, False, False, True]
    assert registry.select([" _SHA2_implCompress"]) == ["sha256_implCompress"]
    assert registry.routine_name("Stub Generator updateBytesCRC32C_stub") == "updateBytesCRC32C"


@pytest.mark.parametrize("name", STUBS)
def test_cases_cover_the_contract_and_stay_within_it(name):
    contract = STUBS[name]
    recipes = [recipe for recipe in selection.recipes(contract, 1) if not recipe.given]
    allowed = contract.lengths
    for recipe in recipes[::37]:
        case = oracle.case_of(contract, recipe, 1)
        oracle.require_legal(contract.signature, case)
        oracle.require_legal_contents(contract, case)
    whole = {recipe.length for recipe in recipes if not recipe.split and recipe.pattern == "random"}
    assert whole >= {length for length in range(4097) if length in allowed}
    assert all(recipe.length in allowed for recipe in recipes)
    assert max(recipe.length for recipe in recipes) == allowed[-1]
    layouts = budgeted.layouts(contract) if contract.budget else [*LAYOUTS, *contract.shared_layouts]
    assert {recipe.layout for recipe in recipes} == {*layouts, *LOW_LAYOUTS}
    assert not contract.budget or len(recipes) >= contract.budget.cases
    assert {tag for recipe in recipes for tag in recipe.tags} == {tag for axis in contract.axes for tag in axis}
    guarded = {recipe.length % 256 for recipe in recipes if recipe.layout == GUARD_AFTER}
    assert guarded == {recipe.length % 256 for recipe in recipes}


@given(st.sampled_from([stub for stub in STUBS if STUBS[stub].streams]), st.integers(8, 200), st.integers(0, 999))
def test_split_updates_give_the_answer_of_one_call(stub, blocks, salt):
    contract, whole = plain_case(stub, 16 * blocks, salt=salt)
    split = plain_case(stub, 16 * blocks, salt=salt, split=True)[1]
    assert contract.answer(oracle.expected(contract, split)) == contract.answer(oracle.expected(contract, whole))


@given(st.binary(min_size=16, max_size=16), st.integers(0, 5))
def test_ghash_and_ctr32_make_up_the_librarys_gcm(key, blocks):
    """This also holds PyCryptodome to the private class that `ghash` uses."""
    nonce, data = key[:12], key * blocks
    sealed = AESGCM(key).encrypt(nonce, data, None)
    assert aes.aes_ctr32(key, nonce + b"\0\0\0\2", data) == sealed[:-16]
    subkey = aes.aes(key, modes.ECB(), bytes(16))
    hashed = ghash.ghash(subkey, ghash.ghash(subkey, bytes(16), sealed[:-16]), (8 * len(data)).to_bytes(16))
    assert aes.aes_ctr32(key, nonce + b"\0\0\0\1", hashed) == sealed[-16:]


@pytest.mark.parametrize(("claimed", "accepted"), [(512, 512), (0, 0), (500, 592), (608, 592), (-16, 592)])
def test_gcm_may_process_fewer_whole_blocks(claimed, accepted):
    assert accepted_value("galoisCounterMode_AESCrypt", 600, claimed) == accepted


@pytest.mark.parametrize("claimed", [0, 256, 496])
def test_gcm_must_finish_the_piece_that_the_caller_for_direct_buffers_copies_out(claimed):
    assert accepted_value("galoisCounterMode_AESCrypt", 512, claimed) == 512


def test_a_base64_decoder_may_leave_short_input_to_java_but_not_all():
    assert accepted_value("base64_decodeBlock", 100, 0) == 0
    assert accepted_value("base64_decodeBlock", 8192, 0) == 6144


@pytest.mark.parametrize("kind", ["basic", "URL-safe", "MIME"])
@pytest.mark.parametrize("byte", [0, ord("="), ord("@"), 0xC1, 0xFF])
def test_a_base64_decoder_may_take_no_illegal_byte_at_any_place_of_a_group(kind, byte):
    stub = STUBS["base64_decodeBlock"]
    recipes = [recipe for recipe in stub.table_recipes() if recipe.entry == byte and kind in recipe.tags]
    assert len({(recipe.length > 1024, recipe.position % 4) for recipe in recipes}) == 8
    for recipe in recipes:
        case = oracle.case_of(stub, recipe, 1)
        assert case.memory()["input"][recipe.position] == byte
        right = oracle.expected(stub, case)
        assert right.values == [recipe.position // 4 * 3]
        assert oracle.difference(stub, case, Observed([right.values[0] + 3], right.memory))


@pytest.mark.parametrize(("kind", "letter"), [("basic", "+"), ("basic", "z"), ("URL-safe", "_")])
def test_a_base64_decoder_may_refuse_no_letter(kind, letter):
    stub = STUBS["base64_decodeBlock"]
    recipe = max(recipe for recipe in stub.table_recipes() if recipe.entry == ord(letter) and kind in recipe.tags)
    case = oracle.case_of(stub, recipe, 1)
    assert case.memory()["input"].startswith(4 * letter.encode())
    assert oracle.difference(stub, case, Observed([0], case.memory()))


@pytest.mark.parametrize("name", ["base64_encodeBlock", "base64_decodeBlock", "updateBytesCRC32", "updateBytesCRC32C"])
def test_every_seed_has_the_cases_for_the_tables(name):
    made = [recipe._replace(salt=0) for recipe in selection.recipes(STUBS[name], 7) if recipe.entry >= 0]
    assert made == STUBS[name].table_recipes()
    assert {recipe.entry for recipe in made} == set(range(64 if "encode" in name else 256))


@pytest.mark.parametrize("name", STUBS)
def test_a_case_survives_json(name):
    stub, case = plain_case(name, STUBS[name].nearest_length(384))
    copy = casejson.from_json(stub, json.loads(json.dumps(casejson.to_json(case))), "a case")
    assert oracle.expected(stub, copy) == oracle.expected(stub, case)
