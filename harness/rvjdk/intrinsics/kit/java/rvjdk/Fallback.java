package rvjdk;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;

/** Runs on the host, and answers calls of one Caller until its input ends. A negative size means an exception. */
public final class Fallback {
    private Fallback() {}

    public static void main(String[] arguments) throws IOException {
        DataInputStream in = new DataInputStream(System.in);
        DataOutputStream out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));
        // What a caller prints must not get into the answers.
        System.setOut(System.err);
        Caller caller = null;
        while (in.read() >= 0) {
            byte[] encoded = in.readNBytes(in.readInt());
            try {
                caller = caller != null ? caller : Caller.named(arguments[0]);
                byte[] answer = caller.run(encoded);
                out.writeInt(answer.length);
                out.write(answer);
            } catch (Throwable thrown) {
                byte[] text = describe(thrown, arguments[0]).getBytes(StandardCharsets.UTF_8);
                out.writeInt(-text.length);
                out.write(text);
            }
            out.flush();
        }
    }

    /** The caller's line, and the first cause. */
    private static String describe(Throwable thrown, String className) {
        while (thrown.getCause() != null) {
            thrown = thrown.getCause();
        }
        for (StackTraceElement frame : thrown.getStackTrace()) {
            if (frame.getClassName().startsWith(className)) {
                return frame.getLineNumber() + " " + thrown;
            }
        }
        return "1 " + thrown;
    }
}
