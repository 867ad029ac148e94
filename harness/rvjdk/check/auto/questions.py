"""A survey's questions, put to a real JDK."""

import contextlib
import functools
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rvjdk.base import cache
from rvjdk.check import probe_pool
from rvjdk.check.auto.survey import Answer, Ask, Variant
from rvjdk.jvm.probe import DOES_NOT_START, Probe
from rvjdk.request import Request
from rvjdk.riscv import disassembly, isa
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context


@contextlib.contextmanager
def open_questions(
    request: Request,
    context: Context,
    stubs: Sequence[str],
    stop: threading.Event | None = None,
    flags_only: dict[Profile, list[str]] | None = None,
) -> Iterator[Ask]:
    """Setting `stop` ends a question with an InterruptedError.

    `flags_only` gets, for each CPU asked, the stubs whose flag is on and which are not generated.
    """
    with probe_pool.Prober(request, _plain(context)) as prober:

        def ask(profiles: Sequence[Profile]) -> dict[Profile, Answer]:
            answers = {}
            for profile, found in prober.ask_each(profiles, is_early=True):
                if stop and stop.is_set():
                    raise InterruptedError
                answers[profile] = answer(stubs, found)
                if flags_only is not None:
                    flags_only[profile] = list(filter(found.is_on_without_stub, stubs))
            return answers

        yield ask


def _plain(context: Context) -> Context:
    """In user mode, with the user's flags but not their agents. It is asked about no routine of the library."""
    spec, target = context.spec, context.target
    if spec.backend != "user":
        spec = replace(spec, backend="user", image=None, memory=None, qemu=None)
    flags = tuple(word for word in target.jvm_args if word not in target.without_users_flags.jvm_args)
    target = replace(target.plain, jvm_args=flags, library=())
    return replace(context, spec=replace(spec, jvm_args=flags), target=target, probes={})


def answer(stubs: Sequence[str], probe: Probe) -> Answer:
    """A JVM that does not start counts as a variant, so the least such CPU is chosen, and fails."""
    if probe.failure:
        return dict.fromkeys(stubs, Variant(DOES_NOT_START))
    return {name: _variant(stub.code, stub.entry) for name, stub in probe.stubs.items() if name in stubs}


@functools.cache
def _variant(code: bytes, entry: int) -> Variant:
    instructions = isa.control_flow(code, entry).instructions
    constants = code[: min(instructions)]
    vector_words = list(filter(isa.is_vector, instructions.values()))
    key = cache.key_of(disassembly.shape(code, entry), constants)
    return Variant(key, cache.key_of(vector_words) if vector_words else "")
