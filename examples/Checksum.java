import java.nio.charset.StandardCharsets;
import java.util.zip.CRC32;

/** Prints the CRC-32 of its argument, once that has been computed often enough for a compiler to take over. */
public class Checksum {
    public static void main(String[] arguments) {
        byte[] data = arguments[0].getBytes(StandardCharsets.UTF_8);
        CRC32 crc = new CRC32();
        for (int i = 0; i < 2_000; i++) {
            crc.reset();
            crc.update(data, 0, data.length);
        }
        System.out.println(crc.getValue());
    }
}
