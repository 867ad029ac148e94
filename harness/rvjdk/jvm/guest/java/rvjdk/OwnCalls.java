package rvjdk;

import java.lang.reflect.Array;

/** A call of an intrinsic's own {@code java}. */
final class OwnCalls {
    private OwnCalls() {}

    static byte[] run(Case test) throws Throwable {
        Caller caller = Caller.named(test.algorithm);
        Caller.Arguments near = Caller.decode(test.input);
        Object[] values = near.values().clone();
        Far[] far = new Far[values.length];
        int offset = test.inputOffset, arrays = 0;
        for (int i : test.moved) {
            if (!(values[i] instanceof Long)) {
                far[i] = Far.of(values[i].getClass().getComponentType(), Caller.width(near.kinds()[i]), arrays++);
                offset = far[i].within(offset, Array.getLength(values[i]));
            }
        }
        test.isCutShort = offset < test.inputOffset;
        for (int i : test.moved) {
            values[i] = far[i] == null ? Long.valueOf((Long) values[i] + offset) : moved(values[i], far[i], offset);
        }
        long result = caller.invokeCrowded(values) - (long) test.resultMoves * offset;
        for (int i : test.moved) {
            if (far[i] != null) {
                System.arraycopy(values[i], offset, near.values()[i], 0, Array.getLength(near.values()[i]));
            }
        }
        return Caller.answer(result, near, test.input.length);
    }

    /** It ends where the given one does, since a caller may look at its length. */
    private static Object moved(Object array, Far far, int offset) {
        Object longer = far.withLength(offset + Array.getLength(array));
        System.arraycopy(array, 0, longer, offset, Array.getLength(array));
        return longer;
    }
}
