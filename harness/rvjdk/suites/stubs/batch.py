"""A batch: one stub's cases, in a file for the guest. The standard batches are made once for each seed."""

import functools
import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rvjdk.base.errors import HarnessError
from rvjdk.riscv.isa import Access
from rvjdk.suites import seedcache
from rvjdk.suites.stubs import pool, selection, wire
from rvjdk.suites.stubs.case import Case
from rvjdk.suites.stubs.contracts import contract_of
from rvjdk.suites.stubs.recipe import Recipe


@dataclass(frozen=True)
class Batch:
    """`answers` has, for each case, its usual right results and a CRC of its usual right outputs."""

    stub: str
    file: Path
    count: int
    case: Callable[[int], tuple[Recipe | None, Case]]
    answers: Sequence[tuple[list[int], int]] = ()
    sites: Mapping[int, tuple[int, Access]] = field(default_factory=dict)
    change: tuple[int, bytes] | None = None
    """For a mutant: an offset in the stub, and the bytes that stand there while this batch runs."""
    label: str = ""

    @property
    def name(self) -> str:
        return self.label or self.stub


def pool_file(seed: int) -> Path:
    def build(folder: Path) -> None:
        (folder / "pool").write_bytes(pool.content(seed))

    return seedcache.entry(seed, "pool", build) / "pool"


def standard(stub: str, seed: int) -> Batch:
    contract = contract_of(stub)
    recipes = functools.cache(lambda: selection.recipes(contract, seed))

    def build(folder: Path) -> None:
        cases = [contract.case(recipe, seed) for recipe in recipes()]
        answers = []
        for recipe, case in zip(recipes(), cases, strict=True):
            right = contract.expected(case)
            if recipe.given and not contract.answer(right).hex().startswith(recipe.given["answer"]):
                raise HarnessError(f"the host's oracle for {stub} disagrees with {recipe.given['source']}")
            answers.append((right.values, zlib.crc32(b"".join(right.memory.values()))))
        wire.write_plan(folder / "plan", cases)
        (folder / "answers.json").write_text(json.dumps(answers))

    folder = seedcache.entry(seed, f"stubs-{stub}", build)
    answers = json.loads((folder / "answers.json").read_text())
    return Batch(
        stub,
        folder / "plan",
        len(answers),
        lambda n: (recipes()[n], contract.case(recipes()[n], seed)),
        answers,
    )


def custom(
    stub: str,
    cases: Sequence[tuple[Recipe | None, Case]],
    folder: Path,
    sites: Mapping[int, tuple[int, Access]] | None = None,
) -> Batch:
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"{stub}.plan"
    wire.write_plan(file, (case for _, case in cases), sites)
    return Batch(stub, file, len(cases), cases.__getitem__, sites=sites or {})


def of_recipes(stub: str, recipes: Sequence[Recipe], seed: int) -> list[tuple[Recipe | None, Case]]:
    contract = contract_of(stub)
    return [(recipe, contract.case(recipe, seed)) for recipe in recipes]
