"""How a stub that rvjdk has no check for is recognised. A JDK with one cannot get more than `incomplete`."""

import re

WORDS = (
    *("adler", "aes", "base64", "biginteger", "chacha", "crc", "curve25519", "dilithium", "ghash", "implcompress"),
    *("intpoly", "keccak", "kyber", "md5", "mldsa", "mlkem", "montgomery", "muladd", "poly1305"),
    *("sha1", "sha2", "sha3", "sha5", "sm3", "sm4", "tolen"),
)
"""A stub whose name holds one of these is crypto, however new it is."""

_PLUMBING_PATTERNS = (
    # Calls, exceptions, continuations and method handles. JDK 21 also begins C2's runtime calls with an underscore.
    r"call(_stub)?|catch_exception|forward_exception|throw_\w+|cont_\w+|upcall_\w+|_\w+",
    # The runtime's own blobs.
    r"\w*(Blob|_blob|Buffer)|(jni_fast|jfr|resolve|wrong_method|ic_miss|verify|atomic)(_\w+)?|fence|spin_wait",
    # The collectors, the caches and type checks.
    r"\w*barrier\w*|\w*icache\w*|data_cache_writeback\w*|lookup_secondary_supers\w*",
    # Copies of references, which are the collectors' business too.
    r"(\w*oop_\w*|checkcast_|generic_)arraycopy\w*",
    # Parts and tables of the library's routines, which run when those are checked.
    r"copy_byte_[bf]|(for|back)ward_copy_longs|unsafecopy_common|indexof_linear_\w+|arrays_hashcode_powers_of_31",
)
PLUMBING = re.compile("|".join(_PLUMBING_PATTERNS))
"""Generated code that is no intrinsic's entry. Whatever else a stub generator makes needs a check."""
_GENERATED = re.compile(r"(Stub ?Gen\w* |StubRoutines::)?\w+( ?\(stub ?gen\w*\))?", re.IGNORECASE)


def is_crypto(name: str) -> bool:
    return any(word in name.lower() for word in WORDS)


def is_generated_stub(blob: str) -> bool:
    """A stub generator names its code as a field of StubRoutines. The rest of HotSpot mostly uses several words."""
    return bool(_GENERATED.fullmatch(blob))


def needs_check(name: str) -> bool:
    return is_crypto(name) or not PLUMBING.fullmatch(name)
