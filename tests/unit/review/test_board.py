"""What a review and a report say of a board, given made-up results."""

from dataclasses import replace

import msgspec
import pytest

from pages import rendered
from reports import report_of, result, review_of
from rvjdk.bench import scores
from rvjdk.bench.on_board import Timing
from rvjdk.bench.scores import Score
from rvjdk.report import headline, remarks
from rvjdk.report.model import BoardUsed
from rvjdk.review import outcome, page
from rvjdk.review.checks import Checks
from rvjdk.review.on_board import OnBoard

GHASH = "ghash_processBlocks"
PASS = result(GHASH, "pass")
USED = BoardUsed("me@lab", "/home/me/b", "Some Board", "6.6.0", "rv64gcv", [0], "", "", True, ["tail fill"])
ON_BOARD = report_of(PASS, backend="board", board=msgspec.to_builtins(USED))


def timing(size, before, after, unit="ops/ms", error=1.0):
    sides = (Score("", side, value, error, unit) for side, value in (("base", before), ("new JDK", after)))
    return Timing(GHASH, size, *sides, is_called=True, estimated_change=0.25)


def reviewed(**fields):
    review = review_of(report_of(PASS), report_of(PASS), [GHASH])
    board = OnBoard("me@lab", **{"used": USED, "checks": Checks([ON_BOARD]), **fields})
    return replace(review, heads=[*review.heads, ON_BOARD], board=board)


def test_a_loss_at_one_size_is_marked_beside_the_estimate():
    review = reviewed(timings=[timing(64, 100, 90), timing(1024, 100, 99), timing(16384, 100, 300)])
    text = page.text(review)
    rows = [[cell.get_text() for cell in row("td")] for row in rendered(text)("table")[1]("tr")][1:]
    assert rows[0] == [GHASH, "64", "100.000 ± 1.000", "90.000 ± 1.000", "ops/ms", "-10.0%", "+25.0%", "loss"]
    assert [row[-1] for row in rows[1:]] == ["within the errors", ""]
    assert f"Slower on the board: {GHASH} at 64 bytes." in page.headline(review)
    assert [words in text for words in ("Some Board", "me@lab", "any test on a real board")] == [True, False, False]


def test_a_time_is_better_when_it_is_lower_and_no_error_marks_no_loss():
    assert (timing(64, 10, 20, "ns/op").change, timing(64, 10, 20, "ns/op").is_loss) == (-0.5, True)
    assert not timing(64, 100, 1, error=float("nan")).is_loss


def test_an_emulated_board_is_never_taken_for_a_real_one():
    text = page.text(reviewed(used=replace(USED, emulator="QEMU"), timings=[timing(64, 100, 90)]))
    assert all(words in text for words in ("Slower on an emulated board", "say nothing about silicon", "a real board"))


def test_a_board_that_was_lost_or_judged_nothing_earns_no_status_0():
    assert outcome.decide(reviewed()) == "nothing-broke"
    assert outcome.decide(reviewed(is_useless=True, out_of_reach=[GHASH])) == "incomplete"
    assert page.headline(reviewed(error="lost the board")).startswith("ERROR: ")


def test_a_report_names_its_board_and_what_that_cannot_show():
    assert headline.compose(ON_BOARD).endswith("This ran on the board Some Board (Linux 6.6.0).")
    assert "It cannot show tail fill. A check without --board does." in list(remarks.warnings(ON_BOARD))


@pytest.mark.parametrize(("count", "quantile"), [(3, 31.599), (5, 8.610), (15, 4.140), (121, 3.373)])
def test_the_error_of_pooled_forks_is_students(count, quantile):
    """The quantiles are those of any table, for 99.9% on both sides."""
    samples = [9.0, 11.0] * (count // 2) + [10.0]
    pooled = scores.pooled([Score("", "on", 0, 0, "ops/ms", (sample,)) for sample in samples])
    assert (pooled.value, pooled.error) == (10, pytest.approx(quantile / count**0.5, rel=1e-3))
