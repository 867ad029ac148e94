"""A survey's questions, put to a real JDK."""

import contextlib
import functools
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rvjdk.base import cache
from rvjdk.check import probe_pool
from rvjdk.check.auto.survey import Answer, Ask, Variant
from rvjdk.intrinsics import registry
from rvjdk.jvm.probe import DOES_NOT_START, Probe
from rvjdk.request import Request
from rvjdk.riscv import demands, disassembly, isa
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context


@contextlib.contextmanager
def open_questions(
    request: Request,
    context: Context,
    stubs: Sequence[str],
    stop: threading.Event | None = None,
    probes: dict[Profile, Probe] | None = None,
) -> Iterator[Ask]:
    """Setting `stop` ends a question with an InterruptedError. `probes` gets the whole of each answer."""
    with probe_pool.Prober(request, _plain(context, stubs)) as prober:

        def ask(profiles: Sequence[Profile]) -> dict[Profile, Answer]:
            answers = {}
            for profile, found in prober.ask_each(profiles, is_early=True):
                if stop and stop.is_set():
                    raise InterruptedError
                answers[profile] = answer(stubs, found)
                if probes is not None:
                    probes[profile] = found
            return answers

        yield ask


def _plain(context: Context, stubs: Sequence[str]) -> Context:
    """In user mode, with the user's flags but not their agents."""
    spec, target = context.spec, context.target
    if spec.backend != "user":
        spec = replace(spec, backend="user", image=None, memory=None, qemu=None)
    flags = tuple(word for word in target.jvm_args if word not in target.without_users_flags.jvm_args)
    target = replace(target.plain, jvm_args=flags, library=tuple(filter(registry.is_library, stubs)))
    return replace(context, spec=replace(spec, jvm_args=flags), target=target, probes={})


def answer(stubs: Sequence[str], probe: Probe) -> Answer:
    """A JVM that does not start counts as a variant, so the least such CPU is chosen, and fails."""
    if probe.failure:
        return dict.fromkeys(stubs, Variant(DOES_NOT_START))
    return {name: _variant_in(probe, name) for name in probe.stubs if name in stubs}


def _variant_in(probe: Probe, name: str) -> Variant:
    """The extensions that it needs stand for its callees. For a routine of the library, they are all that is asked."""
    stub, needs = probe.stubs[name], probe.demands.get(name, ())
    extensions = cache.key_of(demands.extensions_of(needs))
    if registry.is_library(name):
        return Variant(extensions)
    own = _variant(stub.code, stub.entry)
    has_vector = any(isa.is_vector(demand.word) for demand in needs)
    return Variant(cache.key_of(own.key, extensions), own.vector_part or (extensions if has_vector else ""))


@functools.cache
def _variant(code: bytes, entry: int) -> Variant:
    instructions = isa.control_flow(code, entry).instructions
    constants = code[: min(instructions)]
    vector_words = list(filter(isa.is_vector, instructions.values()))
    key = cache.key_of(disassembly.shape(code, entry), constants)
    return Variant(key, cache.key_of(vector_words) if vector_words else "")
