import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.math.BigInteger;

/** Prints how often modPow was wrong, and how often mulAdd's carry was. The right answer is 0 0. */
public class BigIntegerUse {
    private static final BigInteger MODULUS = BigInteger.ONE.shiftLeft(256).subtract(BigInteger.ONE);
    private static final BigInteger MINUS_ONE = MODULUS.subtract(BigInteger.ONE);
    private static final MethodHandle MUL_ADD = mulAdd();

    private static MethodHandle mulAdd() {
        try {
            Method method = BigInteger.class.getDeclaredMethod("implMulAdd", int[].class, int[].class, int.class, int.class, int.class);
            method.setAccessible(true);
            return MethodHandles.lookup().unreflect(method);
        } catch (ReflectiveOperationException missing) {
            throw new LinkageError("implMulAdd", missing);
        }
    }

    /** The square of 0xFFFFFFFF has the upper half 0xFFFFFFFE. */
    private static int wrongCarries() throws Throwable {
        return (int) MUL_ADD.invokeExact(new int[1], new int[] {-1}, 0, 1, -1) == 0xFFFFFFFE ? 0 : 1;
    }

    public static void main(String[] arguments) throws Throwable {
        int powers = 0;
        for (int round = 0; round < 500; round++) {
            powers += MINUS_ONE.modPow(BigInteger.valueOf(3), MODULUS).equals(MINUS_ONE) ? 0 : 1;
        }
        int carries = 0;
        for (int round = 0; round < 30_000; round++) {
            carries += wrongCarries();
        }
        System.out.println(powers + " " + carries);
    }
}
