package rvjdk.inlined;

import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorSpecies;
import rvjdk.Live;

/** The values that the callers of pressure.py keep in vector registers. Only the Vector API makes C2 do that. */
final class Vectors {
    private static final VectorSpecies<Long> SPECIES = LongVector.SPECIES_PREFERRED;
    private static final int LANES = SPECIES.length(), REGISTERS = 32;
    private static final long[] BEFORE = new long[REGISTERS * LANES], AFTER = new long[BEFORE.length];

    static {
        for (int i = 0; i < BEFORE.length; i++) {
            BEFORE[i] = AFTER[i] = 0x9e3779b97f4a7c15L * (i + 1);
        }
        // C2 would not compile calls that have never been linked.
        store(0, load(0));
    }

    private Vectors() {}

    static LongVector load(int number) {
        return LongVector.fromArray(SPECIES, BEFORE, number * LANES);
    }

    static void store(int number, LongVector vector) {
        vector.intoArray(AFTER, number * LANES);
    }

    static void compare() {
        long differences = 0;
        for (int i = 0; i < BEFORE.length; i++) {
            differences |= BEFORE[i] ^ AFTER[i];
        }
        Live.lost |= differences == 0 ? 0 : Live.VECTOR;
    }
}
