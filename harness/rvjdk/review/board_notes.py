"""What a review says of its board. It names the model, and never the host or the user."""

from collections.abc import Iterator

from rvjdk.base.ui import all_listed, listed
from rvjdk.bench import on_board as timed
from rvjdk.report.model import results_of
from rvjdk.review.on_board import SIDES, OnBoard


def for_headline(found: OnBoard | None) -> Iterator[str]:
    if found is None:
        return
    if found.error:
        yield "The work on the board did not finish"
    elif found.is_useless:
        yield "The board judged none of the changed code"
    if differing := sorted({str(r.routine) for r in results_of(found.checks.heads) if r.disagreement}):
        yield f"The board and QEMU disagree on a case of {listed(differing)}"
    if found.losses and found.used:
        losses = [
            f"{stub} at {all_listed([f'{size:,}' for size in sizes])} bytes" for stub, sizes in found.losses.items()
        ]
        yield f"Slower on {'an emulated' if found.used.emulator else 'the'} board: {listed(losses, 3)}"


def titles(found: OnBoard) -> list[str]:
    return timed.titles(*SIDES, found.core.name if found.core else "")


def legend(found: OnBoard) -> Iterator[str]:
    """Under the table of times."""
    assert found.used is not None
    yield from timed.legend(found.used, found.core)
    if found.jmh_options:
        yield f"JMH's options were {' '.join(found.jmh_options)}."


def omissions(found: OnBoard, changed: list[str]) -> Iterator[str]:
    if found.out_of_reach and not found.error:
        yield f"On the board: the changed code of {listed(found.out_of_reach, 12)}, which its CPU does not get."
    measured = {timing.stub for timing in found.timings}
    if unmeasured := [stub for stub in changed if stub not in measured and stub not in found.out_of_reach]:
        yield f"JMH for {listed(unmeasured, 12)}."
