import java.nio.charset.StandardCharsets;
import java.util.zip.CRC32;

/** Prints how often a CRC with its top bit set compared unequal to itself as an int. The right answer is 0. */
public class IntUse {
    private static final byte[] DIGITS = "123456789".getBytes(StandardCharsets.US_ASCII);

    private static int mistakes(int checkValue) {
        CRC32 checksum = new CRC32();
        checksum.update(DIGITS, 0, DIGITS.length);
        return (int) checksum.getValue() == checkValue ? 0 : 1;
    }

    public static void main(String[] arguments) {
        int total = 0;
        for (int round = 0; round < 30_000; round++) {
            total += mistakes(0xCBF43926);
        }
        System.out.println(total);
    }
}
