package rvjdk;

import java.nio.ByteBuffer;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/** Gives a checksum as a long, followed by one byte: whether it was also right when used as an int. */
final class Checksums {
    private Checksums() {}

    static Checksum create(String algorithm) {
        return switch (algorithm) {
            case "crc32" -> new CRC32();
            case "crc32c" -> new CRC32C();
            default -> new Adler32();
        };
    }

    static byte[] run(Case test) {
        Checksum checksum = create(test.algorithm);
        byte[] array = test.inputArray(0);
        ByteBuffer buffer = test.usesBuffers() ? test.inputBuffer() : null;
        int at = 0;
        for (int size : test.updates) {
            if (buffer != null) {
                checksum.update(buffer.limit(at + size));
            } else {
                checksum.update(array, test.inputOffset + at, size);
            }
            at += size;
        }
        long value = ByteBuffer.wrap(test.expected).getLong();
        int right = (int) value;
        Checksum inOneCall = create(test.algorithm);
        boolean equal = switch (test.algorithm) {
            case "crc32" -> crc32Is(right, (CRC32) inOneCall, array, test.inputOffset, at);
            case "crc32c" -> crc32cIs(right, (CRC32C) inOneCall, array, test.inputOffset, at);
            default -> adler32Is(right, (Adler32) inOneCall, array, test.inputOffset, at);
        };
        long got = checksum.getValue() == value ? inOneCall.getValue() : checksum.getValue();
        return ByteBuffer.allocate(9).putLong(got).put((byte) (equal ? 1 : 0)).array();
    }

    // One method for each class, so that the stub's result reaches the comparison in a register.

    static boolean crc32Is(int right, CRC32 checksum, byte[] data, int offset, int length) {
        checksum.update(data, offset, length);
        return (int) checksum.getValue() == right;
    }

    static boolean crc32cIs(int right, CRC32C checksum, byte[] data, int offset, int length) {
        checksum.update(data, offset, length);
        return (int) checksum.getValue() == right;
    }

    static boolean adler32Is(int right, Adler32 checksum, byte[] data, int offset, int length) {
        checksum.update(data, offset, length);
        return (int) checksum.getValue() == right;
    }
}
