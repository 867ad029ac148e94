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

    private Operations.Operation prepared;

    @Setup
    public void prepare() throws Throwable {
        prepared = Operations.of(operation, bytes);
    }

    @Benchmark
    public int update() throws Throwable {
        return prepared.run();
    }
}
