"""The contracts, by the names that intrinsics.toml uses."""

from collections.abc import Callable

from rvjdk.intrinsics.registry import INTRINSICS
from rvjdk.suites.stubs.contracts import aes, base64, chacha20, checksums, digests, macs
from rvjdk.suites.stubs.contracts.base import Contract

_CONTRACTS: dict[str, Callable[..., Contract]] = {
    "checksum": checksums.Checksum,
    "poly1305": macs.Poly1305,
    "ghash": macs.Ghash,
    "aes-block": aes.Block,
    "aes-ecb": aes.Ecb,
    "aes-cbc": aes.Cbc,
    "aes-ctr": aes.Ctr,
    "aes-gcm": aes.Gcm,
    "chacha20": chacha20.ChaCha20,
    "digest": digests.Digest,
    "base64-encode": base64.Encode,
    "base64-decode": base64.Decode,
}


def contract_of(stub: str) -> Contract:
    options = dict(INTRINSICS[stub].contract)
    return _CONTRACTS[options.pop("name")](**options)
