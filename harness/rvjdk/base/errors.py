"""The two ways in which rvjdk gives up. Neither says anything about the JDK under test."""

import errno
from collections.abc import Iterable

_DISK_TROUBLE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


class RvjdkError(Exception):
    """Shown to the user without a traceback."""

    exit_status = 3


class BadInput(RvjdkError):
    """The user can fix this by changing an argument or a file."""

    exit_status = 2


class HarnessError(RvjdkError):
    """The harness, the emulator or the host failed."""


class GuestLost(HarnessError):
    """A system-mode guest's kernel, or its QEMU, failed."""


class BoardLost(HarnessError):
    """The connection to a board, or the board itself, failed."""


def unwritable(place: object, error: OSError) -> RvjdkError:
    """The error for a place that the user named. A full or failing disk is the host's fault, not the name's."""
    blame = HarnessError if error.errno in _DISK_TROUBLE else BadInput
    return blame(f"cannot write to {place}: {error.strerror}")


def unknown(what: str, name: str, choices: Iterable[str]) -> BadInput:
    """The error for a name that is not among `choices`, with the nearest one suggested."""
    # Imported here, so that the command gets to handle Ctrl-C sooner.
    import difflib

    spelled = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(name.lower(), spelled, n=5, cutoff=0.6)
    # Swapped letters are the likeliest slip.
    nearest = sorted(close, key=lambda choice: sorted(choice) != sorted(name.lower()))
    hint = f"did you mean {spelled[nearest[0]]}?" if nearest else f"choose from {', '.join(spelled.values())}"
    return BadInput(f"unknown {what} {name!r}: {hint}")
