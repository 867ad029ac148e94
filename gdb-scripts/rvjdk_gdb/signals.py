"""HotSpot causes and handles signals all the time. Only one inside a crypto stub is worth a stop."""

from __future__ import annotations

import gdb

from rvjdk_gdb import routines, stubs, target

_FAULTS = "SIGSEGV SIGBUS SIGILL SIGFPE"
_OTHERS = "SIGUSR1 SIGUSR2 SIGPIPE SIGQUIT SIGXFSZ SIG34 SIG35 SIG36"


class _InStub(gdb.Function):
    """$_rvjdk_in_stub() is true while the thread is inside a crypto or checksum stub."""

    def invoke(self) -> bool:  # type: ignore[override]
        # Other stubs fault on purpose: array copies, and method handles on null.
        stub = stubs.at(target.register("pc"))
        return stub is not None and routines.is_crypto(stub.name)


def install() -> None:
    _InStub("_rvjdk_in_stub")
    gdb.execute(f"handle {_FAULTS} {_OTHERS} nostop noprint pass", to_string=True)
    gdb.execute(f"catch signal {_FAULTS}", to_string=True)
    gdb.execute("condition $bpnum $_rvjdk_in_stub()", to_string=True)
