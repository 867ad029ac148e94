"""Which side of the claims' equations each term lies below. That only guides the effort."""

from collections.abc import Sequence

from rvjdk.prover.goal import Claim
from rvjdk.terms import Op, Term

LEFT, RIGHT, BOTH = 1, 2, 3


def sides_of(claims: Sequence[Claim]) -> dict[Term, int]:
    """An equation has its older term first, from whichever circuit. So each is turned to fit the earlier ones."""
    equations = [[*map(_whole, claim.holds.args)] for claim in claims if claim.holds.op is Op.EQ]
    outputs = {output for equation in equations for output in equation}
    sides: dict[Term, int] = {}
    for left, right in equations:
        is_turned = _leaning(left, sides, outputs) > _leaning(right, sides, outputs)
        _mark(left, RIGHT if is_turned else LEFT, sides, outputs)
        _mark(right, LEFT if is_turned else RIGHT, sides, outputs)
    return sides


def _whole(output: Term) -> Term:
    """The word of which it is one byte."""
    return output.args[0] if output.op is Op.EXTRACT else output


def _leaning(output: Term, sides: dict[Term, int], outputs: set[Term]) -> int:
    """How many more of the nearest marked terms below it are on the right than on the left."""
    leaning, seen, pending = 0, {output}, [output]
    while pending:
        if (term := pending.pop()) in sides:
            leaning += bool(term.args) * {LEFT: -1, RIGHT: 1, BOTH: 0}[sides[term]]
        else:
            fresh = set(term.args) - seen - outputs
            seen |= fresh
            pending += fresh
    return leaning


def _mark(output: Term, side: int, sides: dict[Term, int], outputs: set[Term]) -> None:
    """It stops at other outputs: a specification that may accept any value has the code's among its terms."""
    pending = [output]
    while pending:
        if not (old := sides.get(term := pending.pop(), 0)) & side:
            sides[term] = old | side
            pending += [arg for arg in term.args if arg not in outputs]
