"""How a crypto stub that rvjdk has no check for is recognised. A JDK with one cannot get more than `incomplete`."""

WORDS = (
    *("adler", "aes", "base64", "biginteger", "chacha", "crc", "curve25519", "dilithium", "ghash", "implcompress"),
    *("intpoly", "keccak", "kyber", "md5", "mldsa", "mlkem", "montgomery", "muladd", "poly1305"),
    *("sha1", "sha2", "sha3", "sha5", "sm3", "sm4", "tolen"),
)
"""A stub whose name holds one of these is crypto, however new it is."""


def is_crypto(name: str) -> bool:
    return any(word in name.lower() for word in WORDS)
