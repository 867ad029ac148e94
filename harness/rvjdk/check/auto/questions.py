"""A survey's questions, put to a real JDK."""

import contextlib
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rvjdk.base import cache
from rvjdk.check import probe_pool
from rvjdk.check.auto.answers import Answer, Ask, Variant, flag_key
from rvjdk.intrinsics import registry
from rvjdk.jvm.probe import DOES_NOT_START, Probe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.request import Request
from rvjdk.riscv import demands, isa, relocation
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context

_NEAR = 4 << 30
_variants: dict[tuple[bytes, int], Variant] = {}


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

        def ask(profiles: Sequence[Profile]) -> Mapping[Profile, Answer]:
            asked = {}
            for profile, found in prober.ask_each(profiles, is_early=True):
                if stop and stop.is_set():
                    raise InterruptedError
                asked[profile] = found
                if probes is not None:
                    probes[profile] = found
            return _Answers(stubs, asked)

        yield ask


class _Answers(Mapping[Profile, Answer]):
    """The code is read only if someone wants its variant. Many probes are made for their buffers or their demands."""

    def __init__(self, stubs: Sequence[str], probes: Mapping[Profile, Probe]) -> None:
        self._stubs, self._probes = stubs, probes

    def __getitem__(self, profile: Profile) -> Answer:
        return answer(self._stubs, self._probes[profile])

    def __contains__(self, profile: object) -> bool:
        return profile in self._probes

    def __iter__(self) -> Iterator[Profile]:
        return iter(self._probes)

    def __len__(self) -> int:
        return len(self._probes)


def _plain(context: Context, stubs: Sequence[str]) -> Context:
    """In user mode, with the user's flags but not their agents."""
    spec, target = context.spec, context.target
    if spec.backend != "user":
        spec = spec.under_qemu
    flags = tuple(word for word in target.jvm_args if word not in target.without_users_flags.jvm_args)
    target = replace(target.plain, jvm_args=flags, library=tuple(filter(registry.is_library, stubs)))
    return replace(context, spec=replace(spec, jvm_args=flags), target=target, probes={})


def answer(stubs: Sequence[str], probe: Probe) -> Answer:
    """A JVM that does not start counts as a variant, so the least such CPU is chosen, and fails."""
    if probe.failure:
        return dict.fromkeys(stubs, Variant(DOES_NOT_START))
    found = {name: _variant_in(probe, name) for name in probe.stubs if name in stubs}
    return found | {flag_key(flag): Variant(str(value)) for flag, value in probe.reads.values.items()}


def _variant_in(probe: Probe, name: str) -> Variant:
    """The extensions that it needs stand for its callees. For a routine of the library, they are all that is asked."""
    stub, needs = probe.stubs[name], probe.demands.get(name, ())
    reads = probe.reads.by_stub.get(name)
    extensions = cache.key_of(demands.extensions_of(needs))
    if registry.is_library(name):
        return Variant(extensions, reads=reads)
    own = _variant(stub, probe)
    has_vector = any(isa.is_vector(demand.word) for demand in needs)
    return Variant(cache.key_of(own.key, extensions), own.vector_part or (extensions if has_vector else ""), reads)


def _variant(stub: StubCode, probe: Probe) -> Variant:
    """The same wherever the code lies, and whatever it refers to."""

    def locate(number: int) -> str | None:
        return "address" if min(abs(number - probe.code_cache), abs(number - probe.libjvm)) < _NEAR else None

    if (stub.code, stub.entry) not in _variants:
        vector_words = list(filter(isa.is_vector, stub.flow.instructions.values()))
        key = cache.key_of(relocation.without_addresses(stub.code, stub.address, stub.entry, locate))
        _variants[stub.code, stub.entry] = Variant(key, cache.key_of(vector_words) if vector_words else "")
    return _variants[stub.code, stub.entry]
