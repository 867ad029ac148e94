"""For each stub: the Java operation that uses it, and the flags that turn it on and off."""

import math
from collections.abc import Callable
from typing import TypeVar

from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics.registry import INTRINSICS

OPEN_PROVIDER = "--add-opens=java.base/com.sun.crypto.provider=ALL-UNNAMED"
_Found = TypeVar("_Found")
_MOST_KEY_STREAM = 1024
_ALGORITHMS = {"md5": "MD5", "sha1": "SHA-1", "sha256": "SHA-256", "sha512": "SHA-512"}
_OPERATIONS = {
    "checksum": "checksum:{algorithm}",
    "digest": "digest:{algorithm}",
    "poly1305": "mac:Poly1305",
    "ghash": "mac:GHASH",
    "aes-block": "{direction}:AES/ECB/NoPadding",
    "aes-ecb": "{direction}:AES/ECB/NoPadding",
    "aes-cbc": "{direction}:AES/CBC/NoPadding",
    "aes-ctr": "encrypt:AES/CTR/NoPadding",
    "aes-gcm": "encrypt:AES/GCM/NoPadding",
    "chacha20": "encrypt:ChaCha20",
    "base64-encode": "encode:Base64",
    "base64-decode": "decode:Base64",
}


def operation(stub: str) -> str:
    """As guest/java/rvjdk/Operations.java names it."""
    contract = INTRINSICS[stub].contract
    algorithm = contract.get("algorithm", "")
    direction = "decrypt" if contract.get("decrypt") else "encrypt"
    return _OPERATIONS[contract["name"]].format(algorithm=_ALGORITHMS.get(algorithm, algorithm), direction=direction)


def period(stub: str, size: int) -> int:
    """After how many calls the work repeats. ChaCha20 makes key stream ahead, which later calls only use up."""
    if INTRINSICS[stub].contract["name"] != "chacha20" or size >= 16 * _MOST_KEY_STREAM:
        return 1
    return _MOST_KEY_STREAM // math.gcd(size, _MOST_KEY_STREAM)


def flags_on(stub: str) -> list[str]:
    """A stub for one block is only called when the stub for many blocks is out of the way."""
    contract = INTRINSICS[stub].contract
    if contract["name"] == "aes-block":
        return [_disabled(f"electronicCodeBook_{operation(stub).partition(':')[0]}AESCrypt")]
    return [_disabled("digestBase_implCompressMB")] if contract.get("multi_block") is False else []


def ways_off(stub: str) -> list[str]:
    """The narrowest first. The second also turns off the stubs that share its flag."""
    return [_disabled(INTRINSICS[stub].vm_name), f"-XX:-{INTRINSICS[stub].switch}"]


def turned_off(stub: str, attempt: Callable[[str], tuple[_Found, bool]]) -> tuple[_Found, str]:
    """What `attempt` finds with the first flag under which it says that the stub did not run, and that flag."""
    for flag in ways_off(stub):
        found, has_run = attempt(flag)
        if not has_run:
            return found, flag
    raise HarnessError(f"{stub} still runs with {' and with '.join(ways_off(stub))}")


def _disabled(vm_name: str) -> str:
    return f"-XX:DisableIntrinsic=_{vm_name}"
