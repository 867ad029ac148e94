"""A batch: one stub's cases, in a file for the guest. The standard batches are made once for each seed."""

import enum
import functools
import json
import pickle
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rvjdk.base import cache
from rvjdk.intrinsics import Stub, registry
from rvjdk.intrinsics.kit import large, mistakes, oracle, pool, selection, validation
from rvjdk.intrinsics.kit.case import Case, Observed, Storage
from rvjdk.intrinsics.kit.recipe import Recipe
from rvjdk.suites import casefile, seedcache
from rvjdk.suites.stubs import sample, wire

SUFFIX = ".batch"
# As in `lay_out` of guest/runner.c.
_NEVER_MOVED = (Storage.BYTES, Storage.LONGS, Storage.LONG_OBJECT)


class Mode(enum.IntEnum):
    CHECKED = 0
    RECORDED = 1
    """Only a call that does not return is a fault. The records are kept for the caller."""
    STEPPED = 2
    """Likewise, and the calls run step by step."""
    AUDITED = 3
    """Only what the address audit finds is a fault. `execute` makes such a batch of each checked one."""


@dataclass(frozen=True)
class Batch:
    """`answers` has, for each case, its usual right results and a CRC of its usual right outputs."""

    stub: Stub
    file: Path
    count: int
    case: Callable[[int], tuple[Recipe | None, Case]]
    answers: Sequence[tuple[list[int], int]] = ()
    audited: Sequence[int] | None = None
    """The numbers of the cases that the address audit begins with. None stands for all."""
    has_movable_arrays: bool = True
    """Whether any case has an array that the other object headers put elsewhere."""
    tries_other_layout: bool = False
    """Whether the audit takes those cases again, with whole arrays where the other object headers put them."""
    change: tuple[int, bytes] | None = None
    """For a mutant: an offset in the stub, and the bytes that stand there while this batch runs."""
    label: str = ""
    mode: Mode = Mode.CHECKED
    recipes: Callable[[], Sequence[Recipe]] = tuple
    """Those of the first cases, where they can be had without making the cases."""
    judged: dict[int, tuple[object, str]] = field(default_factory=dict, compare=False)
    """By a case's number: the last unusual outcome that the model judged, and its symptom, which is empty if right."""

    @property
    def name(self) -> str:
        return self.label or self.stub.name

    @property
    def audited_numbers(self) -> Sequence[int]:
        return range(self.count) if self.audited is None else self.audited


_loaded: dict[tuple[Stub, Path], Batch] = {}
"""The standard batches of this process, which every profile shares."""


def pool_file(seed: int) -> Path:
    def build(folder: Path) -> None:
        (folder / "pool").write_bytes(pool.content(seed))

    return seedcache.entry(seed, "pool", build) / "pool"


def standard(name: str, seed: int) -> Batch:
    stub = registry.stubs()[name]
    recipes = functools.cache(lambda: _recipes(stub, seed))
    kept = functools.cache(
        lambda: [
            *large.at_large_indexes(stub, seed),
            *(case for file in stub.case_files for case in _kept_cases(stub, file, seed)),
        ]
    )

    def make(number: int) -> tuple[Recipe | None, Case]:
        if number >= len(recipes()):
            return None, kept()[number - len(recipes())]
        return recipes()[number], oracle.case_of(stub, recipes()[number], seed)

    def build(folder: Path) -> None:
        cases, answers = [], []
        for recipe, made in map(make, range(len(recipes()) + len(kept()))):
            right = oracle.expected(stub, made)
            if recipe:
                oracle.require_published_answer(stub, recipe, right)
            if mistakes.is_users(stub):
                validation.require_judgement(stub, recipe, made, right)
            cases.append((recipe, made))
            answers.append(answer_of(right))
        wire.write_batch(folder / "batch", stub.signature, (made for _, made in cases))
        can_move = any(buffer.storage not in _NEVER_MOVED for _, made in cases for buffer in made.buffers)
        (folder / "audit.json").write_text(json.dumps([sample.choose_audited(stub, cases), can_move]))
        (folder / "answers.json").write_text(json.dumps(answers))

    folder = seedcache.of_stub(
        seed, f"stubs-{cache.key_of([file.read_text() for file in stub.case_files])}", name, build
    )
    if (stub, folder) not in _loaded:
        answers = json.loads((folder / "answers.json").read_text())
        audited, can_move = json.loads((folder / "audit.json").read_text())
        file, case = folder / "batch", functools.cache(make)
        _loaded[stub, folder] = Batch(stub, file, len(answers), case, answers, audited, can_move, recipes=recipes)
    return _loaded[stub, folder]


def answer_of(right: Observed) -> tuple[list[int], int]:
    return right.values, zlib.crc32(b"".join(right.memory.values()))


def _recipes(stub: Stub, seed: int) -> list[Recipe]:
    def build(folder: Path) -> None:
        (folder / "recipes").write_bytes(pickle.dumps(selection.recipes(stub, seed)))

    return list(pickle.loads((seedcache.of_stub(seed, "recipes", stub.name, build) / "recipes").read_bytes()))


def _kept_cases(stub: Stub, file: Path, seed: int) -> list[Case]:
    saved = casefile.load(file)
    if saved.stub != stub.name or not isinstance(saved.case, Case):
        raise mistakes.in_member(stub, "case_files", f"{file} is no case of this stub in the stubs suite")
    try:
        for case in saved.case.with_history():
            oracle.require_legal_contents(stub, case)
    except ValueError as error:
        raise mistakes.in_member(stub, "case_files", f"{file}: {error}") from error
    return [replace(case, seed=seed) for case in saved.case.with_history()]


def custom(stub: Stub, cases: Sequence[tuple[Recipe | None, Case]], folder: Path) -> Batch:
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"{stub.name}{SUFFIX}"
    wire.write_batch(file, stub.signature, (case for _, case in cases))
    return Batch(stub, file, len(cases), cases.__getitem__)


def part(whole: Batch, numbers: Sequence[int], folder: Path) -> Batch:
    """Those of its cases, without making them again. Its label names the new file."""
    file = folder / f"{whole.name}{SUFFIX}"
    if numbers:
        folder.mkdir(parents=True, exist_ok=True)
        wire.copy_cases(whole.file, numbers, file)
    answers = [whole.answers[number] for number in numbers] if whole.answers else []

    def case(number: int) -> tuple[Recipe | None, Case]:
        return whole.case(numbers[number])

    return replace(
        whole, file=file, count=len(numbers), case=case, answers=answers, audited=None, recipes=tuple, judged={}
    )


def for_replay(stub: Stub, case: Case, folder: Path) -> Batch:
    return custom(stub, [(None, one) for one in case.with_history()], folder)


def of_recipes(stub: Stub, recipes: Sequence[Recipe], seed: int) -> list[tuple[Recipe | None, Case]]:
    return [(recipe, oracle.case_of(stub, recipe, seed)) for recipe in recipes]
