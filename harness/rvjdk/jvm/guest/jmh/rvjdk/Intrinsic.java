package rvjdk;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.runner.IterationType;

/** The one JMH benchmark. {@code stub} and {@code intrinsic} only label the result; JVM flags do the switching. */
@State(Scope.Thread)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
public class Intrinsic {
    @Param("updateBytesCRC32") public String stub;
    @Param("on") public String intrinsic;
    @Param("checksum:crc32") public String operation;
    @Param("16384") public int bytes;

    private static final int PRIMING_CALLS = 8000, PRIMING_BYTES = 512;

    /** Set only where rvjdk's agent is loaded. A size's trace window is its place in this list, from 1. */
    private static final String TRACED_SIZES = System.getProperty("rvjdk.tracedSizes");

    private Operations.Operation prepared;
    private boolean isMeasuring;

    /** C2 brings a stub in after some thousands of calls, which a slow CPU cannot make in the warm-up if they are large. */
    @Setup
    public void prepare() throws Throwable {
        Operations.Operation small = Operations.of(operation, Math.min(bytes, PRIMING_BYTES));
        for (int i = 0; i < PRIMING_CALLS; i++) {
            small.run();
        }
        prepared = Operations.of(operation, bytes);
    }

    /** A stub that only the set-up or the warm-up ran has no part in the score. */
    @Setup(Level.Iteration)
    public void openTraceWindow(IterationParams iteration) {
        if (TRACED_SIZES != null && !isMeasuring && iteration.getType() == IterationType.MEASUREMENT) {
            isMeasuring = true;
            Trace.open(List.of(TRACED_SIZES.split(",")).indexOf(Integer.toString(bytes)) + 1);
        }
    }

    @Benchmark
    public int update() throws Throwable {
        return prepared.run();
    }
}
