"""The method for lanes that must be right modulo a small odd q, and within a range, as in a lattice scheme's NTT.

Each word is an exact polynomial. `x >> k` is `(x - r) / 2^k` for an unknown r, and two words whose low bits agree get
the same r. So a reduction such as Montgomery's or Barrett's needs no rule: its remainders cancel, or are multiplied by
q. What is left gives the lane's residue, and interval arithmetic on it gives a tight range.

If a proof fails, `aims` and `climbing` look for inputs that meet a rare condition or overflow a sum.
"""

from rvjdk.prover.residues.method import by_residues

__all__ = ["by_residues"]
