"""Stock JDK 26's montgomeryMultiply as a user would describe it: with no model, and with a 64-bit argument."""

from rvjdk.intrinsics import Arguments, Array, Int, Long, Maker, Observed, Signature, Stub


def words(number: int, count: int) -> list[int]:
    """As BigInteger holds it: the most significant word first."""
    return [number >> 32 * place & 0xFFFFFFFF for place in reversed(range(count))]


def number_in(memory: bytearray) -> int:
    return int.from_bytes(b"".join(memory[at : at + 4][::-1] for at in range(0, len(memory), 4)))


class MontgomeryMultiply(Stub):
    name = "montgomeryMultiply"
    switch = "UseMontgomeryMultiplyIntrinsic"
    signature = Signature(
        Array("a", "int", "len"),
        Array("b", "int", "len"),
        Array("n", "int", "len"),
        Int("len"),
        Long("inv"),
        Array("product", "int", "len", output=True),
    )
    java = """
        static final MethodHandle TARGET = method("java.math.BigInteger", "implMontgomeryMultiply",
            int[].class, int[].class, int[].class, int.class, long.class, int[].class);

        static void call(int[] a, int[] b, int[] n, int len, long inv, int[] product) throws Throwable {
            int[] result = (int[]) TARGET.invokeExact(a, b, n, len, inv, product);
            System.arraycopy(result, 0, product, 0, len);
        }
    """
    lengths = range(8, 129, 8)

    def inputs(self, make: Maker) -> Arguments:
        count = make.length // 4
        n = make.random.getrandbits(32 * count) | 1 << 32 * count - 1 | 1
        a, b = (make.random.randrange(n) for _ in range(2))
        return words(a, count), words(b, count), words(n, count), count, -pow(n, -1, 1 << 64) % (1 << 64), None

    def allow(self, expected: Observed, got: Observed) -> None:
        """The stub need not reduce fully."""
        difference = number_in(got.memory["product"]) - number_in(expected.memory["product"])
        if difference % number_in(expected.memory["n"]) == 0:
            expected.memory["product"] = got.memory["product"]


INTRINSICS = [MontgomeryMultiply()]
