package rvjdk;

/** Marks a place in the emulator's trace. The agent implements it. */
final class Trace {
    private Trace() {}

    static native void open(int window);

    /** Opens or closes a measurement of `rvjdk bench`. */
    static native void mark();

    /** Tells the strict QEMU's plugin that the marks count from now on. */
    static native void startRecording();

    /** Lets no other thread run while this one can. */
    static native void runAlone();
}
