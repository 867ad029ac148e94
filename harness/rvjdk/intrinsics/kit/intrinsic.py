"""An `Intrinsic` holds all that rvjdk knows of one. Every command reads this object, and nothing else lists them."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rvjdk.intrinsics.kit import pool
from rvjdk.intrinsics.kit.apicase import ApiCase
from rvjdk.intrinsics.kit.case import Case, Observed
from rvjdk.intrinsics.kit.defect import Defect
from rvjdk.intrinsics.kit.maker import Arguments, Maker
from rvjdk.intrinsics.kit.recipe import Recipe, Vector
from rvjdk.intrinsics.kit.signature import Convention, Signature
from rvjdk.intrinsics.kit.spec import Proof
from rvjdk.intrinsics.kit.unreachable import Unreachable
from rvjdk.terms import Term

LONGEST = pool.LARGEST
LONGEST_ARRAY = (1 << 31) - 3
"""The most elements that HotSpot gives an array."""
_BUDGET_LIMITS = {
    "cases": range(1_000_001),
    "rare": range(1_000_001),
    "java": range(10_001),
    "audited": range(1, 10_001),
    "short": range(LONGEST + 1),
}


@dataclass(frozen=True)
class Benchmark:
    """`operation` is as guest/java/rvjdk/Operations.java names it."""

    operation: str
    without: Sequence[str] = ()
    """The vmIntrinsics that must be off before the JDK calls this one."""
    works_ahead: int = 1
    """How many bytes the operation may prepare at once, which later calls only use up."""

    def __post_init__(self) -> None:
        if not isinstance(self.operation, str):
            raise TypeError('a Benchmark\'s operation is text, such as "digest:SHA3-256"')
        if isinstance(self.without, str) or not all(isinstance(name, str) for name in self.without):
            raise TypeError("a Benchmark's `without` is a list of names")
        if not isinstance(self.works_ahead, int) or self.works_ahead < 1:
            raise ValueError("a Benchmark's works_ahead is a number of bytes, from 1 on")

    def period(self, size: int) -> int:
        """After how many calls the work repeats."""
        return 1 if size >= 16 * self.works_ahead else self.works_ahead // math.gcd(size, self.works_ahead)


@dataclass(frozen=True)
class Budget:
    """How many cases an intrinsic gets that is no stream of bytes: one of fixed size, or with a costly model."""

    cases: int
    """In `stubs`. It is more if every length, and every combination of the axes, needs more."""
    rare: int = 300
    """More for each of `rare_tags`."""
    java: int = 12
    """Calls of `java` in the api suite under C2. The lower tiers make only the two shortest."""
    audited: int = 8
    """The least number of cases in the address audit."""
    short: int = 256
    """The longest length for `timing` and for most calls of `java`. Beyond it, `rare_tags` get only powers of two."""

    def __post_init__(self) -> None:
        for name, allowed in _BUDGET_LIMITS.items():
            value = getattr(self, name)
            if not isinstance(value, int) or value not in allowed:
                raise ValueError(f"a Budget's `{name}` is a number from {allowed[0]} to {allowed[-1]:,}, not {value!r}")


@dataclass(frozen=True)
class Sweep:
    """The cases of a routine of the class library. swept.py chooses them."""

    has_positions: bool = False
    """Whether `inputs` uses `make.position`."""


class Intrinsic:
    """What a stub and code that C2 inlines have in common: a meaning, legal inputs, and Java that uses it."""

    name: str
    """As in StubRoutines, or else in vmIntrinsics, without the underscore."""
    vm_name: str = ""
    """The vmIntrinsics name, where that differs. Reports give it as `stub`."""
    switch: str
    """The JVM flag that turns it off; empty if it has none."""
    parent_switch: str = ""
    """A flag that must turn it off too, with others."""
    signature: Signature
    convention: Convention = Convention()
    is_core: bool = False
    since: int | None = None
    """The release that added it, if that came after JDK 26. `java` then runs on the host in that release. A JDK whose
    HotSpot lacks the name is not given `java`, and need not have the stub to meet a set such as `crypto`."""

    lengths: range = range(LONGEST + 1)
    """The values of `make.length`, in bytes. They must stay within what `library_call.cpp` and the Java callers can
    produce. An intrinsic of fixed size has one: that of its main argument."""
    longest_call: int | None = None
    """The greatest `make.length` that callers can pass, however far beyond `lengths`. By default that is whatever the
    signature's `values` and the longest Java array allow."""
    budget: Budget | None = None
    """Without one, the cases suit a stream of bytes: every length up to 4096, every offset, and some megabytes."""
    sweep: Sweep | None = None
    axes: Sequence[Sequence[str]] = ()
    """Choices besides length, layout and data, for `make.has`. The first value of each is the plain one."""
    rare_tags: Sequence[str] = ()
    """Values of an axis that reach what they aim at only now and then. Each gets many more of the shortest cases."""
    streams: bool = False
    """Whether a message can be split over several calls, by `make.parts`."""
    shared_layouts: Sequence[str] = ()
    """The ways in which `make.input_and_output` may overlap the two."""
    vectors: Sequence[Vector] = ()
    case_files: Sequence[Path] = ()
    """Cases that `stubs` runs after all others, for every seed: those that `rvjdk mutate --carries` finds, say."""

    java: str = ""
    """Imports and static members of a class, among them a method `call` with the signature's types."""
    host_release: int | None = None
    """The JDK release in which `java` is compiled and runs on the host, if rvjdk's own host JDK lacks what it calls."""
    runs_on_host: bool = True
    """False if no released JDK has the method that `java` looks up. It then needs a model."""
    callers: Sequence[str] = ()
    """Methods of the JDK, as `Class::method`, that must be compiled before it is called."""
    entry_class: str = ""
    """If several of a class's methods are intrinsics for it: that class. HotSpot must then say that it inlined each
    into a caller of rvjdk's, in each tier that has it."""
    hot_methods: Sequence[str] = ()
    """Others, which the JVM may profile and compile by itself in the C2 tier: those that reach it through a virtual
    call, which C2 resolves only with a profile, and those that would take too long in the interpreter."""
    inlined_by: Sequence[str] = ()
    """LibraryCallKit's functions for it, less `inline_`, unless that is just its name."""
    inlined_for: str = ""
    """Where those serve several intrinsics: a regular expression for this one's Java method."""
    benchmark: Benchmark | None = None
    """Without one, `bench` measures `java`."""
    defects: Sequence[Defect] = ()
    variable_time: str = ""
    """Why its time may depend on its secrets. The timing suite then reports what it finds, and does not fail."""
    unreachable: Sequence[Unreachable] = ()
    """Code that no legal call reaches, where that does not follow from the signature."""

    concrete: Sequence[str] = ()
    """The arguments that a proof takes from a case, besides those that give sizes. All others are unknowns."""

    def inputs(self, make: Maker) -> Arguments | list[Arguments]:
        """One legal call, or several that are made in turn."""
        raise NotImplementedError

    def own_recipes(self) -> list[Recipe]:
        """For one whose inputs have no length: all its cases, which `inputs` tells apart by `make.recipe.salt`."""
        return []

    def table_recipes(self) -> list[Recipe]:
        """More cases for `stubs`, which between them read every entry of the tables that its algorithm is known for."""
        return []

    def is_legal(self, *arguments: Any) -> bool:
        """Whether callers can pass these, which are as `model` gets them. For rules that the signature cannot state."""
        return True

    def model(self, *arguments: Any, **options: Any) -> int | None:
        """Do what one call should, and return its result. Without a model, `java` runs on the host instead.

        Each array is a memoryview of just its `size` elements. If the stub may choose how much to process, add the
        parameter `claimed`: what the stub returned, or None.
        """
        raise NotImplementedError

    def spec(self, proof: Proof, *arguments: Any) -> Term | int | None:
        """As `model`, but on terms, for `--suite proof`. It runs once for each path through the stub.

        Each array is a `Words`, and an AES key is the JDK's int[] of round keys. A number is an int if it gives a size
        or `concrete` names it, and else a word. What it does not write must stay as it is.
        """
        raise NotImplementedError

    def precondition(self, *arguments: Any) -> Iterable[Term]:
        """As `is_legal`, but on the arguments of `spec`: the conditions that a proof may assume."""
        return ()

    def after_last_call(self, memory: dict[str, bytearray]) -> None:
        """For an output that can only be computed from all calls together."""

    def allow(self, expected: Observed, got: Observed) -> None:
        """Copy into `expected` whatever the stub is free to choose, if callers accept the choice in `got`."""

    def allow_in(self, case: Case, expected: Observed, got: Observed) -> None:
        """In place of `allow`, where what callers accept depends on the arguments."""
        return self.allow(expected, got)

    def answer(self, outcome: Observed) -> bytes:
        """The result as the published vectors print it."""
        first = next((array.name for array in self.signature.arrays if array.output), "")
        if name := next((name for name in ("output", first) if name in outcome.memory), None):
            return bytes(outcome.memory[name])
        assert self.signature.returns is not None
        return outcome.values[-1].to_bytes(self.signature.returns.bits // 8, signed=True)

    def diagnose(self, case: Case, got: Observed) -> str | None:
        """The name of a well-known mistake, if it gives exactly this wrong outcome."""
        return None

    def api_cases(self, chooser: random.Random) -> Iterable[ApiCase]:
        """Uses of the public Java API. The api suite also calls `java`, if there is any."""
        return ()

    @property
    def has_model(self) -> bool:
        return type(self).model is not Intrinsic.model

    @property
    def has_spec(self) -> bool:
        return type(self).spec is not Intrinsic.spec

    @property
    def reported_name(self) -> str:
        return self.vm_name or self.name

    def nearest_length(self, length: int) -> int:
        """The longest legal length that is no longer, or else the shortest."""
        return self.lengths[min(max((length - self.lengths.start) // self.lengths.step, 0), len(self.lengths) - 1)]


class Stub(Intrinsic):
    """An intrinsic that HotSpot generates at start-up, with an entry point that rvjdk can call."""

    blob_names: Sequence[str] = ()
    """Other names that a JDK has given its code."""
