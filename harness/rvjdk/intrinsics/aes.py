"""AES: single blocks, CBC, CTR, ECB and GCM. On RISC-V the decrypting stubs too get the encryption round keys."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from rvjdk.intrinsics import (
    AesKey,
    ApiCase,
    Arguments,
    Array,
    Benchmark,
    Defect,
    Int,
    Maker,
    Observed,
    Pointer,
    Proof,
    Signature,
    Storage,
    Stub,
    Term,
    Vector,
    Words,
    big_endian,
    concat,
    ghash,
)
from rvjdk.intrinsics.kit import apicase
from rvjdk.intrinsics.kit.intrinsic import LONGEST
from rvjdk.intrinsics.kit.maker import KEYS
from rvjdk.intrinsics.kit.recipe import IN_PLACE, IN_PLACE_ODD, OVERLAP
from rvjdk.terms.aes import INV_MIX_COLUMNS, INV_SHIFT_ROWS, INV_SUB_BYTES, MIX_COLUMNS, SHIFT_ROWS, SUB_BYTES

_PROVIDER = "com.sun.crypto.provider"
_SIZES = ("AES-128", "AES-192", "AES-256")
_CARRIES = {f"counter carries at {bits} bits": bits for bits in (8, 32, 64, 96, 128)}
_COUNTERS = ("random counter", *_CARRIES)
_API_LENGTHS = (*apicase.LENGTHS, 2100)

_SOURCE = Array("src", "byte", "len", anywhere=True, secret=True)
_TARGET = Array("dst", "byte", "len", anywhere=True, secret=True, output=True)
_KEY = AesKey("key")
_WHOLE_BLOCKS = Int("len", values=range(16, 1 << 31, 16))
_COUNTER = Array("counter", "byte", 16, output=True)

_FIPS_197 = [
    Vector(f"FIPS 197 {part}", key=bytes(range(size)).hex(), data="00112233445566778899aabbccddeeff", answer=answer)
    for part, size, answer in (
        ("C.1", 16, "69c4e0d86a7b0430d8cdb78070b4c55a"),
        ("C.2", 24, "dda97ca4864cdfe06eaf70a0ec0d7191"),
        ("C.3", 32, "8ea2b7ca516745bfeafc49904b496089"),
    )
]

MISALIGNED_BLOCK = Defect(
    name="aes-misaligned-elements",
    title="misaligned vector elements",
    # In place, the input is the buffer `output`.
    symptoms={"stubs": r"misaligned: misaligned (vle32\.v on (input|output)|vse32\.v on output)"},
    explanation="Each block is loaded and stored as 32-bit vector elements, but it lies anywhere in a byte[]. The "
    "vector specification lets a CPU trap on that, so AES at an offset that is no multiple of 4 can die of SIGBUS on "
    "a CPU without Zicclsm.",
)
MISALIGNED_COUNTER = Defect(
    name="ctr-misaligned-counter",
    title="misaligned loads and stores of the counter",
    symptoms={"stubs": r"misaligned: misaligned (ld|sd) on counter"},
    explanation="The counter is read and written with ld and sd, even under AvoidUnalignedAccesses. With compact "
    "object headers, the default from JDK 27, a byte[] starts 4 bytes past a multiple of 8. A CPU may trap on that.",
)


def aes(
    key: bytes | memoryview, mode: modes.ECB | modes.CBC | modes.CTR, data: bytes, *, decrypt: bool = False
) -> bytes:
    context = Cipher(algorithms.AES(bytes(key)), mode)
    return (context.decryptor() if decrypt else context.encryptor()).update(data)


def aes_ctr32(key: bytes | memoryview, counter: bytes, data: bytes) -> bytes:
    """GCM's counter mode, in which only the low 32 bits count."""
    before_wrap = 16 * ((1 << 32) - int.from_bytes(counter[12:]))
    wrapped = aes(key, modes.CTR(counter[:12] + bytes(4)), data[before_wrap:]) if len(data) > before_wrap else b""
    return aes(key, modes.CTR(counter), data[:before_wrap]) + wrapped


def round_keys(key: Words) -> list[Term]:
    """As blocks. Each int of the JDK's is one of the standard's big-endian words."""
    words = [word.reverse_bytes() for word in key]
    return [concat(words[at : at + 4]) for at in range(0, len(words), 4)]


def cipher(block: Term, keys: Sequence[Term]) -> Term:
    """FIPS 197, algorithm 1."""
    state = block ^ keys[0]
    for key in keys[1:-1]:
        state = MIX_COLUMNS(SHIFT_ROWS(SUB_BYTES(state))) ^ key
    return SHIFT_ROWS(SUB_BYTES(state)) ^ keys[-1]


def inverse_cipher(block: Term, keys: Sequence[Term]) -> Term:
    """FIPS 197, algorithm 3."""
    state = block ^ keys[-1]
    for key in reversed(keys[1:-1]):
        state = INV_MIX_COLUMNS(INV_SUB_BYTES(INV_SHIFT_ROWS(state)) ^ key)
    return INV_SUB_BYTES(INV_SHIFT_ROWS(state)) ^ keys[0]


def _key_stream(key: Words, counter: Words, blocks: int, counting: int) -> list[Term]:
    """Its bytes. The counter is big-endian, and only its last `counting` bytes count."""
    keys, first = round_keys(key), big_endian(counter[-counting:])
    stream = []
    for number in range(1, blocks + 1):
        stream += cipher(concat(counter), keys).split(8)
        counter[-counting:] = reversed((first + number).split(8))
    return stream


def _sp_800_38a(part: str, answer: str, iv: str = "") -> Vector:
    data = "6bc1bee22e409f96e93d7e117393172aae2d8a571e03ac9c9eb76fac45af8e51"
    return Vector(f"SP 800-38A {part}", key="2b7e151628aed2a6abf7158809cf4f3c", iv=iv, data=data, answer=answer)


def _key(make: Maker) -> Pointer:
    size = next(int(tag[4:]) // 8 for tag in _SIZES if make.has(tag))
    return make.argument("key", Storage.AES_KEY, make.key(size))


def _counter(make: Maker) -> Pointer:
    """A counter whose low bits run over somewhere within the case's blocks, or just after the last."""
    value, fraction = make.random.getrandbits(128), make.random.random()
    for tag, bits in _CARRIES.items():
        if tag in make.recipe.tags:
            blocks_before = min(int(fraction * (make.length + 15) / 16), (1 << bits) - 1)
            value = ((value | (1 << bits) - 1) & ~(1 << bits)) - blocks_before
    return make.argument("counter", Storage.ARRAY, make.given("iv") or value.to_bytes(16), writable=True)


def _incremented(counter: bytearray | memoryview, blocks: int) -> bytes:
    return ((int.from_bytes(counter) + blocks) % (1 << 8 * len(counter))).to_bytes(len(counter))


def _any_key(chooser: random.Random) -> bytes:
    return chooser.randbytes(chooser.choice((16, 24, 32)))


class _BlockMode(Stub):
    """One direction of a mode that takes whole blocks."""

    switch = "UseAESIntrinsics"
    parent_switch = "UseAES"
    is_core = True
    lengths = range(16, LONGEST + 1, 16)
    axes = (_SIZES, KEYS)
    shared_layouts: Sequence[str] = (IN_PLACE, IN_PLACE_ODD, OVERLAP)
    mode = "ECB"

    def __init__(self, name: str, direction: str) -> None:
        self.name, self.decrypts, self.inlined_for = name, direction == "decrypt", direction.title()
        self.benchmark = Benchmark(f"{direction}:AES/{self.mode}/NoPadding")
        if self.decrypts:
            self.vectors = [vector.reversed() for vector in self.vectors]

    def _each_block(self, source: Words, key: Words) -> list[Term]:
        keys, direction = round_keys(key), inverse_cipher if self.decrypts else cipher
        return [direction(block, keys) for block in source.as_words(128)]

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        for number, (data, all_ones) in enumerate(apicase.messages(chooser, _API_LENGTHS)):
            key, iv = _any_key(chooser), chooser.randbytes(16 if self.mode == "CBC" else 0)
            mode = modes.CBC(iv) if iv else modes.ECB()
            missing = 16 - len(data) % 16
            padding = bytes([missing]) * missing if missing < 16 or number % 2 else b""
            name = f"AES/{self.mode}/{'PKCS5Padding' if padding else 'NoPadding'}"
            case = ApiCase("cipher", name, data, aes(key, mode, data + padding), key=key, iv=iv, all_ones=all_ones)
            yield case.reversed() if self.decrypts else case
            if self.decrypts and padding and number % 4 == 1:
                spoiled = aes(key, mode, data + padding[:-1] + b"\x11")
                yield replace(case.reversed(), input=spoiled, expected=b"", exception="BadPaddingException")


class Block(_BlockMode):
    signature = Signature(replace(_SOURCE, size=16), replace(_TARGET, size=16), _KEY)
    lengths = range(16, 17, 16)
    vectors = _FIPS_197
    inlined_by = ("aescrypt_Block",)
    defects = (MISALIGNED_BLOCK,)

    def __init__(self, direction: str) -> None:
        super().__init__(f"aescrypt_{direction}Block", direction)
        # JDK 26 renamed the class.
        self.callers = [f"{_PROVIDER}.{name}::{direction}Block" for name in ("AES_Crypt", "AESCrypt")]
        self.benchmark = Benchmark(f"{direction}:AES/ECB/NoPadding", [f"electronicCodeBook_{direction}AESCrypt"])

    def inputs(self, make: Maker) -> Arguments:
        return (*make.input_and_output(), _key(make))

    def model(self, source: memoryview, target: memoryview, key: memoryview) -> None:
        target[:] = aes(key, modes.ECB(), bytes(source), decrypt=self.decrypts)

    def spec(self, proof: Proof, source: Words, target: Words, key: Words) -> None:
        target.as_words(128)[:] = self._each_block(source, key)


class Ecb(_BlockMode):
    """CipherCore never passes an empty input."""

    signature = Signature(_SOURCE, _TARGET, _KEY, _WHOLE_BLOCKS, returns=Int)
    vectors = (_sp_800_38a("F.1.1", "3ad77bb40d7a3660a89ecaf32466ef97f5d3d58503b9699de785895a96fdbaaf"),)
    inlined_by = ("electronicCodeBook_AESCrypt",)

    def __init__(self, direction: str) -> None:
        super().__init__(f"electronicCodeBook_{direction}AESCrypt", direction)
        self.callers = (f"{_PROVIDER}.ElectronicCodeBook::{direction}",)

    def inputs(self, make: Maker) -> Arguments:
        return (*make.input_and_output(), _key(make), make.length)

    def model(self, source: memoryview, target: memoryview, key: memoryview, length: int) -> int:
        target[:] = aes(key, modes.ECB(), bytes(source), decrypt=self.decrypts)
        return length

    def spec(self, proof: Proof, source: Words, target: Words, key: Words, length: int) -> int:
        target.as_words(128)[:] = self._each_block(source, key)
        return length


class Cbc(_BlockMode):
    mode = "CBC"
    signature = Signature(_SOURCE, _TARGET, _KEY, Array("chain", "byte", 16, output=True), _WHOLE_BLOCKS, returns=Int)
    streams = True
    vectors = (
        _sp_800_38a(
            "F.2.1", "7649abac8119b246cee98e9b12e9197d5086cb9b507219ee95db113a917678b2", bytes(range(16)).hex()
        ),
    )
    inlined_by = ("cipherBlockChaining_AESCrypt",)
    defects = (MISALIGNED_BLOCK,)

    def __init__(self, direction: str) -> None:
        super().__init__(f"cipherBlockChaining_{direction}AESCrypt", direction)
        self.callers = (f"{_PROVIDER}.CipherBlockChaining::{direction}",)
        if self.decrypts:
            # The Java method cannot decrypt in place either: CipherCore copies such input first.
            self.shared_layouts = (OVERLAP,)

    def inputs(self, make: Maker) -> list[Arguments]:
        chain = make.argument("chain", Storage.ARRAY, make.given("iv") or make.span("random", 16), writable=True)
        key, (source, target) = _key(make), make.input_and_output()
        return [(source.moved(at), target.moved(at), key, chain, size) for at, size in make.parts(16)]

    def model(self, source: memoryview, target: memoryview, key: memoryview, chain: memoryview, length: int) -> int:
        data = bytes(source)
        target[:] = result = aes(key, modes.CBC(bytes(chain)), data, decrypt=self.decrypts)
        chain[:] = (data if self.decrypts else result)[-16:]
        return length

    def spec(self, proof: Proof, source: Words, target: Words, key: Words, chain: Words, length: int) -> int:
        """SP 800-38A, 6.2."""
        keys, last, results = round_keys(key), concat(chain), []
        for block in source.as_words(128):
            results.append(inverse_cipher(block, keys) ^ last if self.decrypts else cipher(block ^ last, keys))
            last = block if self.decrypts else results[-1]
        target.as_words(128)[:] = results
        chain[:] = last.split(8)
        return length


class Ctr(Stub):
    """`saved` is the last key-stream block, of which `used` bytes are spent. The counter is 128 bits wide."""

    name = "counterMode_AESCrypt"
    switch = "UseAESCTRIntrinsics"
    parent_switch = "UseAES"
    defects = (MISALIGNED_BLOCK, MISALIGNED_COUNTER)
    signature = Signature(
        _SOURCE,
        _TARGET,
        _KEY,
        _COUNTER,
        Int("len", values=range(1, 1 << 31)),
        Array("saved", "byte", 16, output=True, secret=True),
        Array("used", "int", 1, output=True),
        returns=Int,
    )
    is_core = streams = True
    lengths = range(1, LONGEST + 1)
    axes = (_SIZES, KEYS, _COUNTERS, ("at a block boundary", "within a block"))
    shared_layouts = (IN_PLACE, IN_PLACE_ODD, OVERLAP)
    vectors = (
        _sp_800_38a(
            "F.5.1", "874d6191b620e3261bef6864990db6ce9806f66b7970fdff8617187bb9fffdff", bytes(range(240, 256)).hex()
        ),
    )
    callers = (f"{_PROVIDER}.CounterMode::crypt",)
    concrete = ("used",)
    benchmark = Benchmark("encrypt:AES/CTR/NoPadding")

    def inputs(self, make: Maker) -> list[Arguments]:
        spent = make.random.randrange(1, 16) if make.has("within a block") else 16
        counter = _counter(make)
        saved = make.argument("saved", Storage.ARRAY, make.span("random", 16), writable=True)
        used = make.argument("used", Storage.ARRAY, spent.to_bytes(4, "little"), writable=True)
        key, (source, target) = _key(make), make.input_and_output()
        return [(source.moved(at), target.moved(at), key, counter, size, saved, used) for at, size in make.parts(1)]

    def model(
        self,
        source: memoryview,
        target: memoryview,
        key: memoryview,
        counter: memoryview,
        length: int,
        saved: memoryview,
        used: memoryview,
    ) -> int:
        left_over = bytes(saved[used[0] :])
        blocks = max(0, (length - len(left_over) + 15) // 16)
        stream = left_over + aes(key, modes.CTR(bytes(counter)), bytes(16 * blocks))
        target[:] = (int.from_bytes(source) ^ int.from_bytes(stream[:length])).to_bytes(length)
        counter[:] = _incremented(counter, blocks)
        if blocks:
            saved[:] = stream[-16:]
        used[0] = 16 - (len(stream) - length)
        return length

    def spec(
        self,
        proof: Proof,
        source: Words,
        target: Words,
        key: Words,
        counter: Words,
        length: int,
        saved: Words,
        used: Words,
    ) -> int:
        """SP 800-38A, 6.5, with the freedom of `allow`."""
        spent = used.numbers[0]
        blocks, now_spent = divmod(spent + length, 16)
        if not now_spent and used.got[0].high:
            blocks, now_spent = blocks - 1, 16
        stream = [*saved, *_key_stream(key, counter, blocks, counting=16)]
        target[:] = [byte ^ stream[at] for at, byte in enumerate(source, spent)]
        saved[:] = [*saved.got[:now_spent], *stream[-16:][now_spent:]]
        used[0] = now_spent
        return length

    def allow(self, expected: Observed, got: Observed) -> None:
        """Any state from which Java would go on with the same key stream is right."""
        right, used = expected.memory, expected.memory["used"][0]
        if used == 16 and got.memory["used"] == bytes(4):
            right["saved"][:] = aes(bytes(right["key"]), modes.ECB(), bytes(right["counter"]))
            right["counter"][:] = _incremented(right["counter"], 1)
            right["used"][:] = bytes(4)
        else:
            right["saved"][:used] = got.memory["saved"][:used]

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        for (data, all_ones), bits in zip(
            apicase.messages(chooser, _API_LENGTHS * 2), itertools.cycle((0, 32, 64, 128))
        ):
            key, low = _any_key(chooser), (1 << bits) - 1
            iv = ((chooser.getrandbits(128) | low) - min(low, chooser.randrange(len(data) // 16 + 1))).to_bytes(16)
            expected = aes(key, modes.CTR(iv), data)
            yield ApiCase("cipher", "AES/CTR/NoPadding", data, expected, key=key, iv=iv, all_ones=all_ones)


class Gcm(Stub):
    """It may process fewer whole blocks than it is given, and returns how many bytes. The counter is 32 bits wide."""

    # The caller for direct buffers passes pieces of this size and copies each out, whatever the stub returns.
    # Early updates of JDK 21 have the larger one.
    _MUST_FINISH = (512, 7680)
    # The caller's loop over pieces of this size would never end without progress. What is left can be any length.
    _MUST_PROGRESS = 1 << 20

    name = "galoisCounterMode_AESCrypt"
    defects = (MISALIGNED_BLOCK,)
    switch = "UseAESIntrinsics"
    parent_switch = "UseAES"
    signature = Signature(
        _SOURCE,
        Int("len", values=range(1, 1 << 31)),
        Array("ciphertext", "byte", "len", anywhere=True),
        _TARGET,
        _KEY,
        *ghash.STATE_AND_SUBKEYS,
        # Unless the IV has 12 bytes, the first counter is a hash of it, which gives the hash key away.
        replace(_COUNTER, secret=True),
        returns=Int,
    )
    is_core = streams = True
    lengths, longest_call = range(1, _MUST_PROGRESS + 1), _MUST_PROGRESS
    axes = (_SIZES, KEYS, _COUNTERS[:4], ("encrypting", "decrypting"))
    shared_layouts = (IN_PLACE, IN_PLACE_ODD)
    vectors = (
        Vector(
            "McGrew and Viega, GCM test case 2",
            key="00" * 16,
            iv="00" * 15 + "02",
            data="00" * 16,
            answer="0388dace60b6a392f328c2b971b2fe78",
        ),
    )
    callers = (f"{_PROVIDER}.GaloisCounterMode::implGCMCrypt",)
    benchmark = Benchmark("encrypt:AES/GCM/NoPadding")

    def inputs(self, make: Maker) -> list[Arguments]:
        key, decrypting = _key(make), make.has("decrypting")
        raw_key = make.buffers[-1].pieces[0]
        assert isinstance(raw_key, bytes)
        state, subkeys = ghash.state_and_subkeys(make, aes(raw_key, modes.ECB(), bytes(16)))
        counter = _counter(make)
        # Java decrypts in place without the intrinsic.
        source, target = make.input_and_output(may_share=not decrypting)
        ciphertext = source if decrypting else target
        return [
            (source.moved(at), size, ciphertext.moved(at), target.moved(at), key, state, subkeys, counter)
            for at, size in make.parts(512)
        ]

    def model(
        self,
        source: memoryview,
        length: int,
        ciphertext: memoryview,
        target: memoryview,
        key: memoryview,
        state: memoryview,
        subkeys: memoryview,
        counter: memoryview,
        claimed: int | None,
    ) -> int:
        done = self._done(length, claimed)
        target[:done] = aes_ctr32(key, bytes(counter), bytes(source[:done]))
        counter[12:] = _incremented(counter[12:], done // 16)
        ghash.absorb(state, subkeys, ciphertext[:done])
        return done

    def spec(
        self,
        proof: Proof,
        source: Words,
        length: int,
        ciphertext: Words,
        target: Words,
        key: Words,
        state: Words,
        subkeys: Words,
        counter: Words,
    ) -> int:
        """SP 800-38D: GCTR, and GHASH of the ciphertext, which is either the source or the target."""
        done = self._done(length, proof.claimed)
        stream = _key_stream(key, counter, done // 16, counting=4)
        target[:done] = map(Term.__xor__, source[:done], stream)
        ghash.absorb_terms(state, subkeys, ciphertext.as_words(128)[: done // 16])
        return done

    def _done(self, length: int, claimed: int | None) -> int:
        least = 16 if length >= self._MUST_PROGRESS else 0
        if length in self._MUST_FINISH:
            least = length
        return claimed if claimed is not None and claimed in range(least, length + 1, 16) else length // 16 * 16

    def allow(self, expected: Observed, got: Observed) -> None:
        ghash.allow_own_tables(expected, got)

    def api_cases(self, chooser: random.Random) -> Iterator[ApiCase]:
        return ghash.gcm_cases([512, 513, 528, 777, 1024, 1100, 1536, 2100, 8200, (1 << 20) + 21], chooser)


INTRINSICS = [
    *(Block("encrypt"), Block("decrypt"), Cbc("encrypt"), Cbc("decrypt")),
    *(Ctr(), Ecb("encrypt"), Ecb("decrypt"), Gcm()),
]
