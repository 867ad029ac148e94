"""HotSpot causes and handles signals all the time. Only a misaligned access, or one inside a stub, is worth a stop."""

from __future__ import annotations

import gdb

from rvjdk_gdb import routines, stubs, target

_FAULTS = "SIGSEGV SIGBUS SIGILL SIGFPE"
_OTHERS = "SIGUSR1 SIGUSR2 SIGPIPE SIGQUIT SIGXFSZ SIG34 SIG35 SIG36"
_SIGBUS, _BUS_ADRALN = 7, 1


class _InStub(gdb.Function):
    """$_rvjdk_in_stub() is true while the thread is inside a crypto or checksum stub."""

    def invoke(self) -> bool:  # type: ignore[override]
        # Other stubs fault on purpose: array copies, and method handles on null.
        stub = stubs.at(target.register("pc"))
        return stub is not None and routines.is_crypto(stub.name)


class _IsMisaligned(gdb.Function):
    """$_rvjdk_is_misaligned() is true if the thread has stopped for a misaligned access."""

    def invoke(self) -> bool:  # type: ignore[override]
        try:
            signal = gdb.parse_and_eval("$_siginfo")
            return (int(signal["si_signo"]), int(signal["si_code"])) == (_SIGBUS, _BUS_ADRALN)
        except gdb.error:
            return False


def install() -> None:
    _InStub("_rvjdk_in_stub")
    _IsMisaligned("_rvjdk_is_misaligned")
    gdb.execute(f"handle {_FAULTS} {_OTHERS} nostop noprint pass", to_string=True)
    gdb.execute(f"catch signal {_FAULTS}", to_string=True)
    gdb.execute("condition $bpnum $_rvjdk_in_stub() || $_rvjdk_is_misaligned()", to_string=True)
