"""What the page says of a changed stub's proofs."""

import pytest

from pages import open_lines, row_of
from reports import report_of, result, review_of
from rvjdk.review import base_proofs, page
from rvjdk.review.base_proofs import BaseProof
from rvjdk.riscv.profiles import Catalog

MD5, EXTENT = "md5_implCompress", "for all data, at lengths 0 and 64"
SCALAR, VECTOR = Catalog().select(["rv64gc", "rv64gcv"], [])
TESTED = [result(MD5, "pass", profile=cpu.name) for cpu in (SCALAR, VECTOR)]
EQUAL = BaseProof(MD5, VECTOR, EXTENT)


def proof(verdict, cpu, kind=None):
    words = {"proved": EXTENT} if verdict == "pass" else {"detail": "the cause"}
    return result(MD5, verdict, kind, cpu.name, suite="proof", **words)


@pytest.mark.parametrize(
    ("results", "with_base", "cell"),
    [
        ([], [], "not tried"),
        ([proof("pass", SCALAR), proof("pass", VECTOR)], [], "proved against its specification"),
        ([proof("pass", SCALAR)], [], "proved against its specification on 1 CPU"),
        ([proof("undecided", VECTOR)], [], "undecided"),
        ([proof("undecided", VECTOR)], [EQUAL._replace(extent="", obstacle="why")], "undecided"),
        ([proof("undecided", VECTOR)], [EQUAL._replace(extent="", is_refuted=True)], "refuted"),
        ([proof("undecided", VECTOR)], [EQUAL], "proved equal to the base's code on 1 CPU"),
        (
            [proof("undecided", SCALAR), proof("undecided", VECTOR)],
            [EQUAL, EQUAL._replace(profile=SCALAR)],
            "proved equal to the base's code on 2 CPUs",
        ),
        (
            [proof("pass", SCALAR), proof("fail", VECTOR, "wrong-result")],
            [],
            "proved against its specification on 1 CPU; refuted on 1 CPU",
        ),
    ],
)
def test_the_page_says_against_what_a_stub_was_proved(results, with_base, cell):
    review = review_of(report_of(*TESTED), report_of(*TESTED, *results), [MD5])
    review.base_proofs = with_base
    text = page.text(review)
    assert row_of(text, MD5)[2] == cell
    assert (EXTENT in text, "A proof is for all data" in "".join(open_lines(text))) == ("proved" in cell,) * 2


def test_the_base_is_asked_only_where_no_specification_has_decided():
    places = {MD5: [SCALAR, VECTOR], "compareToLU": [SCALAR]}
    found = base_proofs.undecided_places(places, [proof("pass", SCALAR), proof("undecided", VECTOR)])
    assert list(found) == [(MD5, VECTOR), ("compareToLU", SCALAR)]
