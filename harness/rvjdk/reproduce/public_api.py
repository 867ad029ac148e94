"""A case of the api suite as plain Java. It follows what jvm/guest/java/rvjdk/Services.java does with the case."""

import itertools
import textwrap
from collections.abc import Callable, Iterator

from rvjdk.intrinsics import ApiCase
from rvjdk.intrinsics.kit import apicase
from rvjdk.reproduce.program import Program

_Lines = Iterator[str]
_COSTLY_ROUNDS = 6
_MARGIN, _X509_HEADER = 32, 22
_FAR = 1 << 16
_GIVEN = """
/** Hands out the given bytes in turn. */
static java.security.SecureRandom given(byte[] bytes) {
    java.nio.ByteBuffer rest = java.nio.ByteBuffer.wrap(bytes);
    return new java.security.SecureRandom(null, null) {
        @Override
        public void nextBytes(byte[] next) {
            rest.get(next);
        }
    };
}
"""


def program(case: ApiCase, summary: str, *, as_int: bool = False) -> Program:
    """`as_int` is for a checksum that is right as a long, and wrong when compared as an int."""
    made = Program(summary)
    lines = list(_checksum(case, made, as_int) if case.service == "checksum" else _SERVICES[case.service](case, made))
    if case.exception:
        attempt = ["try {", *(f"    {line}" for line in lines[:-1]), f'    expect("{case.exception}", "no exception");']
        lines = [
            *attempt,
            "} catch (Exception e) {",
            f'    expect("{case.exception}", e.getClass().getSimpleName());',
            "}",
        ]
        del made.constants["EXPECTED"]
    body = textwrap.indent("\n".join(lines), "    ")
    made.members = f"static void check() throws Exception {{\n{body}\n}}\n{made.members}"
    return made


def _input(case: ApiCase, made: Program, room: int = 0) -> _Lines:
    """Declares `input`, as an array with the data at its offset, or as a buffer."""
    data, offset = made.constant("input", case.input), case.input_offset
    if case.shape.endswith("buffer"):
        yield f"ByteBuffer input = {_buffer(case, made, offset, str(case.length))}.put({data}).position({offset});"
    elif offset or room:
        yield f"byte[] input = {_array(case, made, offset, str(offset + case.length + room))};"
        yield f"System.arraycopy({data}, 0, input, {offset}, {data}.length);"
    else:
        yield f"byte[] input = {data};"


def _buffer(case: ApiCase, made: Program, offset: int, size: str) -> str:
    made.imports.add("java.nio.ByteBuffer")
    allocate = "ByteBuffer.allocateDirect" if case.shape.startswith("direct") else "ByteBuffer.allocate"
    if not offset:
        return f"{allocate}({size})"
    if offset < _FAR:
        return f"{allocate}({offset} + {size}).position({offset})"
    far = _once(made, "ByteBuffer", f"{allocate}({offset + 2 * case.length + 4 * _MARGIN})", offset)
    return f"{far}.limit({offset} + {size}).position({offset})"


def _array(case: ApiCase, made: Program, offset: int, size: str) -> str:
    if offset < _FAR:
        return f"new byte[{size}]"
    room = 2 * case.length + 4 * _MARGIN if case.service == "cipher" else case.length
    return _once(made, "byte[]", f"new byte[{offset + room}]", offset)


def _once(made: Program, kind: str, allocation: str, offset: int) -> str:
    """Zeroing it in each round would take too long."""
    name = f"FAR_{made.members.count('FAR_') + 1}"
    made.members += f"\nstatic final {kind} {name} = {allocation};"
    made.heap = max(made.heap, 2 * offset)
    return name


def _pieces(case: ApiCase) -> list[str]:
    """The arguments of each update."""
    ends = list(itertools.accumulate(case.updates))
    if case.shape.endswith("buffer"):
        return [f"input.limit({case.input_offset + end})" for end in ends]
    return [f"input, {case.input_offset + end - size}, {size}" for size, end in zip(case.updates, ends, strict=True)]


def _expect(case: ApiCase, made: Program, value: str) -> str:
    return f"expect({made.constant('expected', case.expected)}, {value});"


def _checksum(case: ApiCase, made: Program, as_int: bool) -> _Lines:
    name, value = case.algorithm.upper().replace("ADLER", "Adler"), case.expected[4:8].hex()
    made.imports.add(f"java.util.zip.{name}")
    if as_int:
        data = made.constant("input", case.input)
        made.members = (
            f"\nstatic boolean is(int expected, {name} checksum, byte[] data) {{\n"
            "    checksum.update(data, 0, data.length);\n    return (int) checksum.getValue() == expected;\n}"
        )
        yield f"expect(true, is(0x{value}, new {name}(), {data}));"
        return
    yield from _input(case, made)
    yield f"{name} checksum = new {name}();"
    if case.shape == apicase.SINGLE_BYTES:
        yield f"for (int i = {case.input_offset}; i < input.length; i++) checksum.update(input[i]);"
    else:
        yield from (f"checksum.update({piece});" for piece in _pieces(case))
    yield f'expect("{int(value, 16):x}", Long.toHexString(checksum.getValue()));'


def _digest(case: ApiCase, made: Program) -> _Lines:
    made.imports.add("java.security.MessageDigest")
    yield from _input(case, made)
    yield f'MessageDigest digest = MessageDigest.getInstance("{_text(case.algorithm)}");'
    yield from (f"digest.update({piece});" for piece in _pieces(case))
    yield _expect(case, made, "digest.digest()")


def _base64(case: ApiCase, made: Program) -> _Lines:
    made.imports.add("java.util.Base64")
    variant, verb = (
        {"URL-safe": "Url", "MIME": "Mime"}.get(case.algorithm, ""),
        "decode" if case.backwards else "encode",
    )
    coder = f"Base64.get{variant}{verb.capitalize()}r()"
    if not case.shape.endswith("buffer"):
        yield f"byte[] result = {coder}.{verb}({made.constant('input', case.input)});"
    else:
        yield from _input(case, made)
        yield f"ByteBuffer output = {coder}.{verb}(input);"
        yield from ("byte[] result = new byte[output.remaining()];", "output.get(result);")
    yield _expect(case, made, "result")


def _cipher(case: ApiCase, made: Program) -> _Lines:
    made.imports |= {"javax.crypto.Cipher", "javax.crypto.spec.*"}
    is_shared, size = case.shape == "one array", f"cipher.getOutputSize({case.length})"
    key = f'new SecretKeySpec({made.constant("key", case.key)}, "{"AES" if "AES" in case.algorithm else "ChaCha20"}")'
    yield f'Cipher cipher = Cipher.getInstance("{_text(case.algorithm)}");'
    yield f"cipher.init(Cipher.{'DE' if case.backwards else 'EN'}CRYPT_MODE, {', '.join([key, *_iv(case, made)])});"
    if case.aad:
        yield f"cipher.updateAAD({made.constant('aad', case.aad)});"
    yield from _input(case, made, case.output_offset + _MARGIN if is_shared else 0)
    *updates, last = _pieces(case)
    calls = [*(f"update({piece}" for piece in updates), f"doFinal({last}"]
    if case.shape.endswith("buffer"):
        yield f"ByteBuffer output = {_buffer(case, made, case.output_offset, f'{size} + {_MARGIN}')};"
        yield from (f"cipher.{call}, output);" for call in calls)
        yield f"byte[] result = new byte[output.position() - {case.output_offset}];"
        yield f"output.get({case.output_offset}, result);"
        yield _expect(case, made, "result")
        return
    whole = f"{case.output_offset} + {size} + {_MARGIN}"
    yield f"byte[] output = {'input' if is_shared else _array(case, made, case.output_offset, whole)};"
    yield f"int end = {case.output_offset};"
    yield from (f"end += cipher.{call}, output, end);" for call in calls)
    if not is_shared:
        beside = f"Arrays.copyOfRange(output, output.length - {_MARGIN}, output.length)"
        yield f"expect(new byte[{_MARGIN}], {beside});"
    yield _expect(case, made, f"Arrays.copyOfRange(output, {case.output_offset}, end)")


def _iv(case: ApiCase, made: Program) -> list[str]:
    if "GCM" in case.algorithm:
        return [f"new GCMParameterSpec(128, {made.constant('iv', case.iv)})"]
    if case.algorithm == "ChaCha20":
        return [f"new ChaCha20ParameterSpec({made.constant('nonce', case.iv[4:])}, 0x{case.iv[:4].hex()})"]
    return [f"new IvParameterSpec({made.constant('iv', case.iv)})"] if case.iv else []


def _numbers(case: ApiCase, made: Program) -> _Lines:
    made.imports.add("java.math.BigInteger")
    names, rest = list[str](), case.input
    while rest:
        size, name = int.from_bytes(rest[:4]), chr(ord("a") + len(names))
        yield f"BigInteger {name} = new BigInteger({made.constant(name, rest[4 : 4 + size])});"
        names, rest = [*names, name], rest[4 + size :]
    plain = {"multiply": "multiply(b)", "square": "pow(2)", "modPow": "modPow(b, c)"}
    plain |= {shift: f"{shift}(b.intValue())" for shift in ("shiftLeft", "shiftRight")}
    if case.algorithm in plain:
        yield _expect(case, made, f"a.{plain[case.algorithm]}.toByteArray()")
        return
    made.rounds = 4 * _COSTLY_ROUNDS
    made.imports |= {"java.security.*", "java.security.spec.*", "javax.crypto.*", "javax.crypto.spec.*"}
    if case.algorithm == "DH":
        yield 'KeyAgreement agreement = KeyAgreement.getInstance("DH");'
        yield 'agreement.init(KeyFactory.getInstance("DH").generatePrivate(new DHPrivateKeySpec(a, c, d)));'
        yield 'agreement.doPhase(KeyFactory.getInstance("DH").generatePublic(new DHPublicKeySpec(b, c, d)), true);'
        yield _expect(case, made, "new BigInteger(1, agreement.generateSecret()).toByteArray()")
        return
    is_public = case.algorithm == "RSA encryption"
    key = "Public(new RSAPublicKeySpec" if is_public else "Private(new RSAPrivateCrtKeySpec"
    yield 'Cipher cipher = Cipher.getInstance("RSA/ECB/NoPadding");'
    yield f'Key key = KeyFactory.getInstance("RSA").generate{key}({", ".join(names[1:])}));'
    yield f"cipher.init(Cipher.{'EN' if is_public else 'DE'}CRYPT_MODE, key);"
    yield "int sign = A[0] == 0 ? 1 : 0;"
    yield _expect(case, made, "new BigInteger(1, cipher.doFinal(A, sign, A.length - sign)).toByteArray()")


def _curve(case: ApiCase, made: Program) -> _Lines:
    made.rounds = _COSTLY_ROUNDS
    made.imports |= {"java.math.BigInteger", "java.security.*", "java.security.spec.*"}
    point = case.input if case.service == "ecdh" else case.key
    x, y = made.constant("x", point[: len(point) // 2]), made.constant("y", point[len(point) // 2 :])
    yield 'AlgorithmParameters parameters = AlgorithmParameters.getInstance("EC");'
    yield f'parameters.init(new ECGenParameterSpec("{_text(case.algorithm)}"));'
    yield "ECParameterSpec curve = parameters.getParameterSpec(ECParameterSpec.class);"
    yield 'KeyFactory keys = KeyFactory.getInstance("EC");'
    yield f"ECPoint point = new ECPoint(new BigInteger(1, {x}), new BigInteger(1, {y}));"
    yield "PublicKey theirs = keys.generatePublic(new ECPublicKeySpec(point, curve));"
    if case.service == "ecdh":
        own = f"new ECPrivateKeySpec(new BigInteger(1, {made.constant('key', case.key)}), curve)"
        yield 'var agreement = javax.crypto.KeyAgreement.getInstance("ECDH");'
        yield from (f"agreement.init(keys.generatePrivate({own}));", "agreement.doPhase(theirs, true);")
        yield _expect(case, made, "agreement.generateSecret()")
    else:
        yield 'Signature signature = Signature.getInstance("SHA256withECDSAinP1363Format");'
        yield from ("signature.initVerify(theirs);", f"signature.update({made.constant('message', case.input)});")
        yield _verified(case, made.constant("signed", case.aad))


def _curve25519(case: ApiCase, made: Program) -> _Lines:
    made.rounds = _COSTLY_ROUNDS
    made.imports |= {"java.math.BigInteger", "java.security.*", "java.security.spec.*"}
    name = f'"{_text(case.algorithm)}"'
    yield f"NamedParameterSpec curve = new NamedParameterSpec({name});"
    yield f"KeyFactory keys = KeyFactory.getInstance({name});"
    if case.service == "xdh":
        yield f"BigInteger u = new BigInteger(1, {made.constant('u', case.input[::-1])}).clearBit(255);"
        yield f"var agreement = javax.crypto.KeyAgreement.getInstance({name});"
        yield f"agreement.init(keys.generatePrivate(new XECPrivateKeySpec(curve, {made.constant('key', case.key)})));"
        yield "agreement.doPhase(keys.generatePublic(new XECPublicKeySpec(curve, u)), true);"
        yield _expect(case, made, "agreement.generateSecret()")
        return
    yield f"Signature signature = Signature.getInstance({name});"
    update = f"signature.update({made.constant('message', case.input)});"
    if case.service == "eddsa-sign":
        own = f"new EdECPrivateKeySpec(curve, {made.constant('key', case.key)})"
        yield from (f"signature.initSign(keys.generatePrivate({own}));", update)
        yield _expect(case, made, "signature.sign()")
    else:
        yield f"BigInteger y = new BigInteger(1, {made.constant('point', case.key[::-1])});"
        yield "EdECPoint point = new EdECPoint(y.testBit(255), y.clearBit(255));"
        yield from ("signature.initVerify(keys.generatePublic(new EdECPublicKeySpec(curve, point)));", update)
        yield _verified(case, made.constant("signed", case.aad))


def _verified(case: ApiCase, signed: str) -> str:
    return f"expect({'true' if any(case.expected) else 'false'}, signature.verify({signed}));"


def _lattice(case: ApiCase, made: Program) -> _Lines:
    made.rounds = _COSTLY_ROUNDS
    made.imports |= {"java.security.*", "java.security.spec.*"}
    name, key = f'"{_text(case.algorithm)}"', made.constant("key", case.key)
    if case.service == "ml-dsa":
        yield f"Signature signature = Signature.getInstance({name});"
    if case.service == "ml-dsa" and case.backwards:
        yield f"signature.initVerify(KeyFactory.getInstance({name}).generatePublic(new X509EncodedKeySpec({key})));"
        yield f"signature.update({made.constant('message', case.aad)});"
        yield _verified(case, made.constant("signed", case.input))
        return
    made.members = _GIVEN
    yield f"KeyPairGenerator generator = KeyPairGenerator.getInstance({name});"
    yield f"generator.initialize(new NamedParameterSpec({name}), given({key}));"
    yield from ("KeyPair pair = generator.generateKeyPair();", "var out = new java.io.ByteArrayOutputStream();")
    yield "byte[] encoded = pair.getPublic().getEncoded();"
    if case.service == "ml-dsa":
        yield "signature.initSign(pair.getPrivate(), given(new byte[32]));"
        yield f"signature.update({made.constant('message', case.aad)});"
        yield from ("out.write(encoded);", "out.write(signature.sign());")
    else:
        kem, given = f"javax.crypto.KEM.getInstance({name})", made.constant("input", case.input)
        yield f"out.write(encoded, {_X509_HEADER}, encoded.length - {_X509_HEADER});"
        if case.backwards:
            yield f"out.write({kem}.newDecapsulator(pair.getPrivate()).decapsulate({given}).getEncoded());"
        else:
            yield f"var sent = {kem}.newEncapsulator(pair.getPublic(), given({given})).encapsulate();"
            yield from ("out.write(sent.encapsulation());", "out.write(sent.key().getEncoded());")
    yield _expect(case, made, "out.toByteArray()")


def _text(word: str) -> str:
    """A case file's word stays text in a Java string."""
    return word.replace("\\", "\\\\").replace('"', '\\"')


_SERVICES: dict[str, Callable[[ApiCase, Program], _Lines]] = {
    "cipher": _cipher,
    "digest": _digest,
    "base64": _base64,
    "numbers": _numbers,
    **dict.fromkeys(("ecdh", "ecdsa"), _curve),
    **dict.fromkeys(("xdh", "eddsa", "eddsa-sign"), _curve25519),
    **dict.fromkeys(("ml-kem", "ml-dsa"), _lattice),
}
