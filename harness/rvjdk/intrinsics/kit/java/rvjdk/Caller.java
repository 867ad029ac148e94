package rvjdk;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * An intrinsic's Java caller, on the host and in the guest. caller.py generates the subclasses, and describes the
 * bytes that go in and out.
 */
public abstract class Caller {
    private static final String ELEMENTS = "BHCIQ";
    private static final int[] WIDTHS = {1, 2, 2, 4, 8};

    /** A call's arguments. {@code kinds} has the letter of each. */
    public record Arguments(Object[] values, byte[] kinds) {}

    protected Caller() {}

    public abstract long invoke(Object[] arguments) throws Throwable;

    /** Likewise, from a method that has a value in every register. */
    public abstract long invokeCrowded(Object[] arguments) throws Throwable;

    public static Caller named(String className) {
        try {
            return (Caller) Class.forName(className).getConstructor().newInstance();
        } catch (ReflectiveOperationException missing) {
            throw new LinkageError(className, missing);
        }
    }

    /** A method that need not be public. Kept in a static final field, it is inlined like any other. */
    protected static MethodHandle method(String className, String name, Class<?>... parameters) {
        try {
            Method method = Class.forName(className).getDeclaredMethod(name, parameters);
            method.setAccessible(true);
            return MethodHandles.lookup().unreflect(method);
        } catch (ReflectiveOperationException missing) {
            throw new LinkageError(missing.toString(), missing);
        }
    }

    public static Arguments decode(byte[] encoded) {
        ByteBuffer in = ByteBuffer.wrap(encoded).order(ByteOrder.LITTLE_ENDIAN);
        Object[] values = new Object[in.get()];
        byte[] kinds = new byte[values.length];
        for (int i = 0; i < values.length; i++) {
            kinds[i] = in.get();
            long number = in.getLong();
            values[i] = kinds[i] == 'N' ? Long.valueOf(number) : read(element(kinds[i]), (int) number, in);
        }
        return new Arguments(values, kinds);
    }

    /** Makes one call. Gives its result, and then each output array. */
    final byte[] run(Arguments arguments, int encodedSize) throws Throwable {
        return answer(invoke(arguments.values), arguments, encodedSize);
    }

    static byte[] answer(long result, Arguments arguments, int encodedSize) {
        ByteBuffer out = ByteBuffer.allocate(Long.BYTES + encodedSize).order(ByteOrder.LITTLE_ENDIAN);
        out.putLong(result);
        for (int i = 0; i < arguments.values.length; i++) {
            if (Character.isLowerCase(arguments.kinds[i])) {
                write(element(arguments.kinds[i]), arguments.values[i], out);
            }
        }
        byte[] answer = new byte[out.position()];
        out.get(0, answer);
        return answer;
    }

    static int width(byte kind) {
        return WIDTHS[element(kind)];
    }

    private static int element(byte kind) {
        return ELEMENTS.indexOf(Character.toUpperCase(kind));
    }

    private static Object read(int element, int count, ByteBuffer in) {
        Class<?>[] types = {byte.class, short.class, char.class, int.class, long.class};
        Object array = Array.newInstance(types[element], count);
        switch (ELEMENTS.charAt(element)) {
            case 'B' -> in.get(in.position(), (byte[]) array);
            case 'H' -> in.asShortBuffer().get((short[]) array);
            case 'C' -> in.asCharBuffer().get((char[]) array);
            case 'I' -> in.asIntBuffer().get((int[]) array);
            default -> in.asLongBuffer().get((long[]) array);
        }
        in.position(in.position() + count * WIDTHS[element]);
        return array;
    }

    private static void write(int element, Object array, ByteBuffer out) {
        switch (ELEMENTS.charAt(element)) {
            case 'B' -> out.put(out.position(), (byte[]) array);
            case 'H' -> out.asShortBuffer().put((short[]) array);
            case 'C' -> out.asCharBuffer().put((char[]) array);
            case 'I' -> out.asIntBuffer().put((int[]) array);
            default -> out.asLongBuffer().put((long[]) array);
        }
        out.position(out.position() + Array.getLength(array) * WIDTHS[element]);
    }
}
