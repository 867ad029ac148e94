import jdk.internal.util.ArraysSupport;

/** Checks vectorizedMismatch once C1 and then C2 have compiled its caller, and says whose code ran. */
public class Mismatch {
    // Past the array's header, whatever its size.
    static final int START = 32;
    static final byte[] A = new byte[2048], B = new byte[2048];
    static int indexAtStart;

    static int call(int from, int length, int scale) {
        return ArraysSupport.vectorizedMismatch(A, START + from, B, START + from, length, scale);
    }

    public static void main(String[] args) {
        A[START] = 1;
        indexAtStart = START - call(0, 64, 0);
        A[START] = 0;
        for (int i = 0; i < 20_000; i++) {
            call(0, i & 15, i & 3);
        }
        // Java leaves the ninth byte to its caller, and the stub does not.
        boolean inStub = call(0, 9, 0) == ~0;
        for (int scale = 0; scale < 4; scale++) {
            for (int length = 0; length << scale < 1200; length++) {
                check(length % 7, length, scale, inStub);
            }
        }
        System.out.println(inStub ? "right, in the stub" : "right, in Java");
    }

    static void check(int from, int length, int scale, boolean inStub) {
        int bytes = length << scale, first = indexAtStart + from;
        int javaStep = scale < 2 ? 4 : 8;
        for (int at : new int[] {-1, 0, bytes / 2, bytes - 1, bytes}) {
            A[first + at] = 1;
            int result = call(from, length, scale);
            A[first + at] = 0;
            int unchecked = inStub ? 0 : bytes % javaStep;
            int expected = at >= 0 && at < bytes - unchecked ? at >> scale : ~(unchecked >> scale);
            if (result != expected) {
                throw new AssertionError("length %d, scale %d, byte %d: %d".formatted(length, scale, at, result));
            }
        }
    }
}
