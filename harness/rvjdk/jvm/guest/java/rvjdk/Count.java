package rvjdk;

import rvjdk.Operations.Operation;

/**
 * The guest of `rvjdk bench`. Its arguments are an operation, then pairs of a size and how often to measure it.
 * It warms up, and starts the strict QEMU's plugin; without that, it prints "ready" and waits for a byte, by when the
 * host is logging. Then it marks off nothing, which gives the cost of the marks, and each measurement.
 */
public final class Count {
    private static final int WARM_UP_ROUNDS = 700, EMPTY_MEASUREMENTS = 3;
    private static int sink;

    private Count() {}

    public static void main(String[] arguments) throws Throwable {
        Operation[] operations = new Operation[arguments.length / 2];
        int[] sizes = new int[operations.length], repeats = new int[operations.length];
        for (int i = 0; i < operations.length; i++) {
            sizes[i] = Integer.parseInt(arguments[2 * i + 1]);
            repeats[i] = Integer.parseInt(arguments[2 * i + 2]);
            operations[i] = Operations.of(arguments[0], sizes[i]);
        }
        // The sizes take turns, so that C2 compiles every path.
        for (int round = 0; round < WARM_UP_ROUNDS; round++) {
            measureNothing();
            for (int i = 0; i < operations.length; i++) {
                if (isDue(sizes[i], round)) {
                    measure(operations[i]);
                }
            }
        }
        if (Boolean.getBoolean("rvjdk.recorded")) {
            Trace.startRecording();
        } else {
            System.out.println("ready");
            System.in.read();
            Trace.runAlone();
        }
        for (int n = 0; n < EMPTY_MEASUREMENTS; n++) {
            measureNothing();
        }
        for (int i = 0; i < operations.length; i++) {
            for (int n = 0; n < repeats[i]; n++) {
                measure(operations[i]);
            }
        }
        Runtime.getRuntime().halt(0);
    }

    /**
     * A large size comes up only now and then: while the JVM gathers its profiles, and half-way, to spring any trap
     * that compiled code still has for it while there is time to compile again.
     */
    private static boolean isDue(int size, int round) {
        if (size <= 65536) {
            return size <= 4096 || round % 8 == 0;
        }
        return round == 30 || round == 60 || round == 120 || round / 2 == WARM_UP_ROUNDS / 4;
    }

    private static void measure(Operation operation) throws Throwable {
        Trace.mark();
        sink += operation.run();
        Trace.mark();
    }

    private static void measureNothing() {
        Trace.mark();
        Trace.mark();
    }
}
