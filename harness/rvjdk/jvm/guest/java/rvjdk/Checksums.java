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

    static byte[] run(Case test) throws Throwable {
        Checksum checksum = create(test.algorithm);
        byte[] array = test.inputArray(0);
        ByteBuffer buffer = test.usesBuffers() ? test.inputBuffer() : null;
        int start = test.inputOffset, at = 0;
        for (int size : test.updates) {
            if (buffer != null) {
                update(checksum, buffer.limit(start + at + size));
            } else if (test.shape.equals("single bytes")) {
                updateByteByByte((CRC32) checksum, array, start + at, size);
            } else {
                update(checksum, array, start + at, size);
            }
            at += size;
        }
        long value = ByteBuffer.wrap(test.expected).getLong();
        int right = (int) value;
        Checksum inOneCall = create(test.algorithm);
        boolean equal = switch (test.algorithm) {
            case "crc32" -> crc32Is(right, (CRC32) inOneCall, array, start, at);
            case "crc32c" -> crc32cIs(right, (CRC32C) inOneCall, array, start, at);
            default -> adler32Is(right, (Adler32) inOneCall, array, start, at);
        };
        long got = checksum.getValue() == value ? inOneCall.getValue() : checksum.getValue();
        return ByteBuffer.allocate(9).putLong(got).put((byte) (equal ? 1 : 0)).array();
    }

    // jvm/checksum_callers.py writes the class Updates.

    private static void update(Checksum checksum, byte[] data, int offset, int length) throws Throwable {
        if (checksum instanceof CRC32 own && !Updates.crc32Constant(own, data, offset, length)) {
            Updates.crc32Array(own, data, offset, length);
        } else if (checksum instanceof CRC32C own && !Updates.crc32cConstant(own, data, offset, length)) {
            Updates.crc32cArray(own, data, offset, length);
        } else if (checksum instanceof Adler32 own && !Updates.adler32Constant(own, data, offset, length)) {
            Updates.adler32Array(own, data, offset, length);
        }
    }

    private static void update(Checksum checksum, ByteBuffer buffer) throws Throwable {
        if (checksum instanceof CRC32 own) {
            Updates.crc32Buffer(own, buffer);
        } else if (checksum instanceof CRC32C own) {
            Updates.crc32cBuffer(own, buffer);
        } else {
            Updates.adler32Buffer((Adler32) checksum, buffer);
        }
    }

    /** Only the low eight bits of the int count. */
    private static void updateByteByByte(CRC32 checksum, byte[] data, int offset, int length) throws Throwable {
        for (int i = 0; i < length; i++) {
            int b = i % 4 < 2 ? data[offset + i] : data[offset + i] ^ 0x9e3779 * i << 8;
            long before = checksum.getValue();
            if ((i % 2 == 0 ? Updates.crc32Byte(checksum, b) : Updates.crc32ByteCrowded(checksum, b)) != before) {
                Live.lost |= Live.ARGUMENT;
            }
        }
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
