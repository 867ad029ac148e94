"""What a review's proofs came to: a cell for each changed stub, and a row for each proof."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rvjdk.base.ui import counted
from rvjdk.report.model import results_of
from rvjdk.report.proved import proved_stubs
from rvjdk.review.pipeline import Review
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait

SPECIFICATION, BASE = "specification", "base"
PROVED, REFUTED, UNDECIDED = "proved", "refuted", "undecided"
_PROVED_AGAINST = {SPECIFICATION: "proved against its specification", BASE: "proved equal to the base's code"}


class Proof(NamedTuple):
    """`words` has its extent, or why it is undecided. A refutation has none, since its finding may be withheld."""

    profile: Profile
    against: str
    answer: str
    words: str


def list_proofs(review: Review, stub: str) -> Iterator[Proof]:
    cpus = {cpu.name: cpu for report in review.heads for cpu in report.cpus}
    for result in results_of(review.heads):
        if result.routine == stub and has_trait(result.suite, Trait.PROVES) and not result.is_absence:
            if result.is_fault:
                yield Proof(cpus[result.profile], SPECIFICATION, REFUTED, "")
            else:
                answer = PROVED if result.proved else UNDECIDED
                yield Proof(cpus[result.profile], SPECIFICATION, answer, result.proved or result.detail)
    for proof in (proof for proof in review.base_proofs if proof.stub == stub):
        answer = PROVED if proof.extent else UNDECIDED
        yield Proof(proof.profile, BASE, REFUTED if proof.is_refuted else answer, proof.extent or proof.obstacle)


def describe_proofs(review: Review, stub: str) -> list[str]:
    """The CPUs are counted unless one answer holds for all its variants."""
    by_cpu: dict[str, str] = {}
    for proof in list_proofs(review, stub):
        if by_cpu.get(proof.profile.name, UNDECIDED) == UNDECIDED:
            by_cpu[proof.profile.name] = _PROVED_AGAINST[proof.against] if proof.answer == PROVED else proof.answer
    answers = Counter(by_cpu.values())
    if any(stub in proved_stubs(report) for report in review.heads) and len(answers) == 1:
        return [_PROVED_AGAINST[SPECIFICATION]]
    if set(answers) in ({REFUTED}, {UNDECIDED}):
        return list(answers)
    return [f"{answer} on {counted(count, 'CPU')}" for answer, count in sorted(answers.items())] or ["not tried"]
