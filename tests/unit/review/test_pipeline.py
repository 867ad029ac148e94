"""Which stubs a review tests although their code is the same."""

from dataclasses import replace

import pytest

from reports import review_of
from rvjdk.intrinsics import registry
from rvjdk.review import pipeline

CTR, MD5, POLY = "counterMode_AESCrypt", "md5_implCompress", "poly1305_processBlocks"
STUBS, BOTH = [CTR, MD5, POLY], ("stubs", "api")


@pytest.mark.parametrize(
    ("subject", "without_closure", "tested"),
    [
        ({"flags": frozenset(["UseAESCTRIntrinsics"]), "rewired": frozenset([CTR])}, [], set()),
        ({"flags": frozenset(["UseMD5Intrinsics"])}, [], {(suite, MD5) for suite in BOTH}),
        ({"rewired": frozenset([POLY])}, [], {(suite, POLY) for suite in BOTH}),
        ({}, [MD5], {("stubs", MD5)}),
        ({"outside": ("riscv.ad",)}, [], {(suite, stub) for suite in BOTH for stub in STUBS}),
    ],
)
def test_a_new_stub_brings_in_only_what_its_edit_reaches(subject, without_closure, tested):
    review, selections = review_of(None, None, [CTR]), {}
    review.subject = replace(review.subject, **subject)
    review.outside = list(review.subject.outside)
    pipeline._add_unchanged_stubs(review, None, STUBS, without_closure, selections)
    assert set().union(*selections.values()) == tested
    assert pipeline._library_to_test(review, []) == (list(registry.library()) if review.outside else [])
