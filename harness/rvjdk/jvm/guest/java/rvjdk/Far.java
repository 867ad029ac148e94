package rvjdk;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/**
 * Arrays of up to 2 GiB, which the JVM would take seconds to zero. Each is a real array of 17 MiB whose length is
 * overwritten for one case, with a few pages mapped where it then ends. api/heap.py has the options that make it safe.
 */
final class Far {
    /** In bytes, as in guest/far.h. */
    private static final long START_SIZE = 17 << 20, END_FROM = (1L << 31) - (2 << 20), END_TO = (1L << 31) + (6 << 20);
    private static final boolean MAY_STRETCH = Boolean.getBoolean("rvjdk.mayStretch");
    private static final Map<String, Far> ALL = new HashMap<>();
    private static ByteBuffer direct;

    private final Object array;
    private final int width;
    private final boolean hasEnd;

    private Far(Class<?> element, int width) {
        this.width = width;
        array = MAY_STRETCH ? Array.newInstance(element, (int) (START_SIZE / width)) : Array.newInstance(element, 0);
        hasEnd = MAY_STRETCH && mapEnd(array);
    }

    private static native boolean mapEnd(Object array);

    private static native void setLength(Object array, char type, int length);

    private static native ByteBuffer map(int capacity);

    /** Arrays that are in use together have different numbers. */
    static Far of(Class<?> element, int width, int number) {
        String key = element.getName() + number;
        if (!ALL.containsKey(key)) {
            ALL.put(key, new Far(element, width));
        }
        return ALL.get(key);
    }

    /** The offset, halved until that many elements from there on have memory. */
    int within(int offset, int count) {
        while (offset > 0 && !has((long) offset * width, ((long) offset + count) * width)) {
            offset /= 2;
        }
        return offset;
    }

    private boolean has(long from, long to) {
        return to <= START_SIZE || hasEnd && from > END_FROM && to <= END_TO;
    }

    /** It may be the same array each time, with what earlier cases left in it. */
    Object withLength(int length) {
        if (!MAY_STRETCH) {
            return Array.newInstance(array.getClass().getComponentType(), length);
        }
        setLength(array, array.getClass().getName().charAt(1), length);
        return array;
    }

    /** Gives each array its true length again. */
    static void restore() {
        for (Far far : ALL.values()) {
            if (MAY_STRETCH) {
                far.withLength((int) (START_SIZE / far.width));
            }
        }
    }

    /** Always the same memory. */
    static ByteBuffer direct() {
        if (direct == null) {
            direct = map(Integer.MAX_VALUE);
        }
        return direct.duplicate();
    }
}
