package rvjdk;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** The one JMH benchmark. {@code stub} and {@code intrinsic} only label the result; JVM flags do the switching. */
@State(Scope.Thread)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
public class Intrinsic {
    @Param("updateBytesCRC32") public String stub;
    @Param("on") public String intrinsic;
    @Param("checksum:crc32") public String operation;
    @Param("16384") public int bytes;

    private static final int PRIMING_CALLS = 8000, PRIMING_BYTES = 512;

    private Operations.Operation prepared;

    /** C2 brings a stub in after some thousands of calls, which a slow CPU cannot make in the warm-up if they are large. */
    @Setup
    public void prepare() throws Throwable {
        Operations.Operation small = Operations.of(operation, Math.min(bytes, PRIMING_BYTES));
        for (int i = 0; i < PRIMING_CALLS; i++) {
            small.run();
        }
        prepared = Operations.of(operation, bytes);
    }

    @Benchmark
    public int update() throws Throwable {
        return prepared.run();
    }
}
