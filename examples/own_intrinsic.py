"""Describes the stub that own_intrinsic.patch adds. docs/own-intrinsic.md walks through it."""

from rvjdk.intrinsics import Arguments, Array, Int, Maker, Proof, Signature, Stub, Term, Words, constant, ite

ELEMENTS = ("bytes", "chars", "ints", "longs")


class VectorizedMismatch(Stub):
    name = "vectorizedMismatch"
    switch = "UseVectorizedMismatchIntrinsic"
    signature = Signature(
        Array("a", "byte", "length << scale", anywhere=True),
        Array("b", "byte", "length << scale", anywhere=True),
        Int("length"),
        Int("scale", values=range(4)),
        returns=Int,
    )
    java = """
        import jdk.internal.misc.Unsafe;
        import jdk.internal.util.ArraysSupport;

        static int call(byte[] a, byte[] b, int length, int scale) {
            long start = Unsafe.ARRAY_BYTE_BASE_OFFSET;
            return ArraysSupport.vectorizedMismatch(a, start, b, start, length, scale);
        }
    """
    # In bytes. The JDK compares fewer than eight in Java.
    lengths = range(8, 70_000)
    axes = (ELEMENTS, ("equal", "one difference", "two differences", "last byte differs"))

    def inputs(self, make: Maker) -> Arguments:
        scale = next(scale for scale, tag in enumerate(ELEMENTS) if make.has(tag))
        a = make.content(make.length >> scale << scale)
        b = a.copy()
        for _ in range(2 if make.has("two differences") else 1 if make.has("one difference") else 0):
            b[make.random.randrange(len(b))] ^= 1 << make.random.randrange(8)
        if make.has("last byte differs"):
            b[-1] ^= 0x80
        return a, b, len(a) >> scale, scale

    def model(self, a: memoryview, b: memoryview, length: int, scale: int, claimed: int | None) -> int:
        """The index of the first difference, or ~n if the caller has to compare the last n elements itself."""
        first = next((at >> scale for at in range(len(a)) if a[at] != b[at]), length)
        if claimed is not None and length - first <= ~claimed < 8 >> scale:
            return claimed
        return first if first < length else ~0

    def spec(self, proof: Proof, a: Words, b: Words, length: int, scale: int) -> Term:
        first, got = constant(length, 32), proof.result
        for at in reversed(range(len(a))):
            first = ite(a[at].equals(b[at]), first, at >> scale)
        may_leave_the_rest = (length - first <= ~got) & (~got < 8 >> scale)
        return ite(may_leave_the_rest, got, ite(first < length, first, ~0))


INTRINSICS = [VectorizedMismatch()]
