"""What is to be proved, and the three answers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rvjdk.terms import TRUE, Term, Values


class Claim(NamedTuple):
    """`holds` is a condition. `label` says what it is about, as in `dst[3]`."""

    label: str
    holds: Term


@dataclass(frozen=True)
class Goal:
    """Each claim must hold for all values of the variables for which the assumptions do."""

    assumptions: tuple[Term, ...]
    claims: tuple[Claim, ...]
    examples: tuple[Values, ...] = ()
    """Legal inputs. They need not meet the assumptions, since those include the conditions of one path."""
    pinned: Values = field(default_factory=dict)
    """A counterexample must give these variables these values. A proof is for all values."""
    suspects: tuple[Term, ...] = ()
    """Conditions under which a method thinks that a claim fails, such as the overflow of a sum. They prove nothing."""
    obstacles: tuple[str, ...] = ()
    """Why the methods that took it up did not finish, each as a clause."""
    compares_code: bool = False
    """Its equations have two versions of some code as their sides, which mostly compute the same words."""
    counterexample: "Counterexample | None" = None
    """One that a method came upon. No other method need take the goal up then."""

    def left_with(self, claims: Iterable[Claim], obstacle: str = "", suspects: Iterable[Term] = ()) -> "Goal":
        """`claims` must imply the old ones."""
        kept = tuple(claim for claim in claims if claim.holds is not TRUE)
        obstacles = (*self.obstacles, obstacle) if obstacle else self.obstacles
        return replace(self, claims=kept, suspects=(*self.suspects, *suspects), obstacles=obstacles)


Method = Callable[[Goal], Goal]
"""It gives what is left to prove. One that a goal does not suit gives it back at once."""


class Proved(NamedTuple):
    pass


class Counterexample(NamedTuple):
    """Under `values` the assumptions hold, and `claim` does not."""

    claim: Claim
    values: Values


class Undecided(NamedTuple):
    reason: str


Answer = Proved | Counterexample | Undecided
