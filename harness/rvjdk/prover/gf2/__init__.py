"""The methods for code that computes over GF(2): CRCs, AES and GHASH.

`affine` says which operations only move and XOR bits. `checksums` follows a claim back through those to the inputs.
`forms` gives each word as an XOR of bits of atoms, such as the outputs of S-boxes, and `products` multiplies those out
in GCM's field. `ciphers` puts these two together, and leaves the arithmetic of counters to z3.
"""

from rvjdk.prover.gf2.checksums import by_linearity
from rvjdk.prover.gf2.ciphers import by_xor_forms

__all__ = ["by_linearity", "by_xor_forms"]
