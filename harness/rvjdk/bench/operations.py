"""What a JVM needs to run a stub's benchmark: its operation, its flags and its classes."""

from collections.abc import Iterable
from pathlib import Path

from rvjdk.base import cache
from rvjdk.intrinsics import Benchmark, Stub, registry
from rvjdk.intrinsics.kit import caller, mistakes, oracle, selection
from rvjdk.intrinsics.kit.recipe import ALIGNED, Recipe
from rvjdk.jvm import off_switches

_OPEN_PROVIDER = "--add-opens=java.base/com.sun.crypto.provider=ALL-UNNAMED"
_SEED = 1


def benchmark(stub: Stub) -> Benchmark:
    if stub.benchmark is None and not stub.java:
        raise mistakes.in_member(stub, "benchmark", "to be measured, it needs a caller in `java` or a Benchmark")
    return stub.benchmark or Benchmark(f"call:{caller.class_name(stub)}")


def flags_on(stub: Stub) -> list[str]:
    return [_OPEN_PROVIDER, *caller.jvm_flags([stub]), *map(off_switches.by_name, benchmark(stub).without)]


def own_classes(stub: Stub, sizes: Iterable[int]) -> list[Path]:
    """The class path of a stub that is measured through its `java`, with a call for each size."""
    if stub.benchmark:
        return []
    wanted = sorted(set(sizes))

    def write_calls(folder: Path) -> None:
        for size in wanted:
            recipe = Recipe(stub.nearest_length(size), ALIGNED, "random", selection.plain_tags(stub))
            file = folder / f"{caller.class_name(stub).replace('.', '/')}-{size}"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(oracle.first_call(stub, recipe, _SEED))

    key = cache.key_of(stub.name, registry.key_of(stub.name), wanted)
    return [caller.classes(stub), cache.build_once(cache.root() / "guest" / f"calls-{key}", write_calls, quiet=True)]


def sizes_for(stub: Stub, sizes: Iterable[int]) -> list[int]:
    """A caller only takes the stub's own lengths."""
    return sorted(set(sizes) if stub.benchmark else {max(stub.nearest_length(size), 1) for size in sizes})
