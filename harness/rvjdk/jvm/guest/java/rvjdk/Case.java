package rvjdk;

import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;

/** One use of the API and its right answer, as api/case.py writes it. */
final class Case {
    final String service, algorithm, shape, exception;
    final boolean backwards, inEveryTier;
    final int inputOffset, outputOffset;
    final int[] updates;
    final byte[] key, iv, aad, input, expected;

    Case(DataInputStream in) throws IOException {
        service = in.readUTF();
        algorithm = in.readUTF();
        shape = in.readUTF();
        exception = in.readUTF();
        backwards = in.readBoolean();
        inEveryTier = in.readBoolean();
        inputOffset = in.readInt();
        outputOffset = in.readInt();
        updates = new int[in.readInt()];
        for (int i = 0; i < updates.length; i++) {
            updates[i] = in.readInt();
        }
        key = bytes(in);
        iv = bytes(in);
        aad = bytes(in);
        input = bytes(in);
        expected = bytes(in);
    }

    private static byte[] bytes(DataInputStream in) throws IOException {
        byte[] data = new byte[in.readInt()];
        in.readFully(data);
        return data;
    }

    /** MessageDigest has SHAKE from JDK 25 on. */
    boolean suitsThisRelease() {
        return !algorithm.startsWith("SHAKE") || Runtime.version().feature() >= 25;
    }

    boolean usesBuffers() {
        return shape.endsWith("buffer");
    }

    /** The input at its offset in an array that has room for {@code extra} more bytes. */
    byte[] inputArray(int extra) {
        byte[] array = new byte[inputOffset + input.length + extra];
        System.arraycopy(input, 0, array, inputOffset, input.length);
        return array;
    }

    ByteBuffer buffer(int offset, int size) {
        int capacity = offset + size;
        ByteBuffer whole = shape.startsWith("direct") ? ByteBuffer.allocateDirect(capacity) : ByteBuffer.allocate(capacity);
        return whole.position(offset).slice();
    }

    ByteBuffer inputBuffer() {
        return buffer(inputOffset, input.length).put(input).flip();
    }
}
