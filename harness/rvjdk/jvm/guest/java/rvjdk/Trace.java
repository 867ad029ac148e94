package rvjdk;

/** Marks a place in the emulator's trace. The agent implements it. */
final class Trace {
    private Trace() {}

    static native void open(int window);

    /** Opens or closes a measurement of `rvjdk bench`. */
    static native void mark();

    /** Lets no other thread run while this one can. */
    static native void runAlone();
}
