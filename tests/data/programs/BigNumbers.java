import java.math.BigInteger;

/** Uses a crypto stub and a copying stub that rvjdk need not know, and API that came with Java 24. */
public class BigNumbers {
    static byte[] product(BigInteger a, BigInteger b, byte[] to) {
        byte[] bytes = a.multiply(b).toByteArray();
        System.arraycopy(bytes, 0, to, 0, bytes.length);
        return to;
    }

    public static void main(String[] arguments) {
        BigInteger a = BigInteger.ONE.shiftLeft(200).add(BigInteger.ONE), b = a.add(BigInteger.TWO);
        for (int i = 0; i < 3_000; i++) {
            product(a, b, new byte[64]);
        }
        System.out.println(java.security.spec.NamedParameterSpec.ML_KEM_768.getName());
    }
}
