"""What the emulator or the board kept a check from seeing."""

from collections.abc import Iterator

from rvjdk.base.ui import all_listed
from rvjdk.report import gate
from rvjdk.report.model import BoardUsed, Report
from rvjdk.riscv.profiles.profile import VLENS

LARGE_VLEN = f"No VLEN above {VLENS[-1]} was tested, since QEMU cannot emulate one"


def unseen(report: Report) -> str:
    """For the headline."""
    names = report.environment.qemu.unseen
    return f"Not seen without the strict QEMU: {all_listed(names)}" if names else ""


def of_board(board: BoardUsed) -> Iterator[str]:
    libraries = "" if board.has_own_libraries else "; the JDK ran on Debian's C libraries, since its own are too old"
    yield f"The board's CPU is {board.cpu}{board.pinning and f'; the tests were {board.pinning}'}{libraries}."
    yield f"It cannot show {all_listed(board.cannot_show)}. A check without --board does."


def has_tested_vector_code(report: Report) -> bool:
    """C2's inlined code has no listing, and may use V wherever the CPU has it."""
    with_v = {cpu.name for cpu in report.cpus if cpu.has_vector}
    tested = (r for r in report.results if r.profile in with_v and r.routine and gate.is_judged(r))
    keys = {report.profiles[result.profile].code.get(str(result.routine)) for result in tested}
    return any(
        key not in report.code or any(" vset" in line for line in report.code[key].listing) for key in keys if key
    )
