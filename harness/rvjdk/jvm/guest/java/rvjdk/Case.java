package rvjdk;

import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;

/** One use of the API and its right answer, as kit/apicase.py writes it. */
final class Case {
    /** From this offset on, the memory is Far's. */
    static final int FAR = 1 << 16;
    /** For a tag, padding and a margin. */
    private static final int ROOM = 1 << 10;

    final String service, algorithm, shape, exception;
    final boolean backwards, inEveryTier;
    final int inputOffset, outputOffset, resultMoves;
    final int[] updates, moved;
    final byte[] key, iv, aad, input, expected;
    boolean isCutShort;

    Case(DataInputStream in) throws IOException {
        service = in.readUTF();
        algorithm = in.readUTF();
        shape = in.readUTF();
        exception = in.readUTF();
        backwards = in.readBoolean();
        inEveryTier = in.readBoolean();
        int from = in.readInt(), to = in.readInt();
        resultMoves = in.readInt();
        updates = numbers(in);
        moved = numbers(in);
        key = bytes(in);
        iv = bytes(in);
        aad = bytes(in);
        input = bytes(in);
        expected = bytes(in);
        // OwnCalls has arrays of its own.
        inputOffset = service.equals("call") || from <= to ? from : within(from, input.length);
        outputOffset = to <= from ? to : within(to, 2 * input.length + ROOM);
    }

    private static int[] numbers(DataInputStream in) throws IOException {
        int[] numbers = new int[in.readInt()];
        for (int i = 0; i < numbers.length; i++) {
            numbers[i] = in.readInt();
        }
        return numbers;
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

    boolean isFar() {
        return Math.max(inputOffset, outputOffset) >= FAR || moved.length > 0;
    }

    /** The offset, or a smaller one if this JVM cannot have so large an array. */
    private int within(int offset, int size) {
        int reached = offset < FAR ? offset : Far.of(byte.class, 1, 0).within(offset, size);
        isCutShort |= reached < offset;
        return reached;
    }

    /** There is only one far array. In place, GCM would allocate another as large. */
    private boolean getsFarMemory(int offset) {
        return offset >= FAR && offset > Math.min(inputOffset, outputOffset) && !shape.equals("one array");
    }

    /** It has {@code size} zeros at the offset. */
    byte[] array(int offset, int size) {
        if (!getsFarMemory(offset)) {
            return new byte[offset + size];
        }
        byte[] array = (byte[]) Far.of(byte.class, 1, 0).withLength(offset + size);
        System.arraycopy(new byte[size], 0, array, offset, size);
        return array;
    }

    /** The input at its offset in an array that has room for {@code extra} more bytes. */
    byte[] inputArray(int extra) {
        byte[] array = array(inputOffset, input.length + extra);
        System.arraycopy(input, 0, array, inputOffset, input.length);
        return array;
    }

    /** No slice, so that the JDK passes the position on as an offset. */
    ByteBuffer buffer(int offset, int size) {
        ByteBuffer whole = !shape.startsWith("direct") ? ByteBuffer.wrap(array(offset, size))
                : getsFarMemory(offset) ? Far.direct() : ByteBuffer.allocateDirect(offset + size);
        return whole.limit(offset + size).position(offset);
    }

    ByteBuffer inputBuffer() {
        return buffer(inputOffset, input.length).put(input).position(inputOffset);
    }

    /** A later case whose offset is cut short must not find the same input there. */
    void wipe() {
        if (getsFarMemory(inputOffset) && !service.equals("call")) {
            buffer(inputOffset, input.length).put(new byte[input.length]);
            array(inputOffset, input.length);
        }
        if (isFar()) {
            Far.restore();
        }
    }
}
