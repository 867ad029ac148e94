package rvjdk;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;

/** Runs on the host, and answers calls of one Caller until its input ends. A negative size means a complaint. */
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
                Caller.Arguments given = Caller.decode(encoded);
                byte[] answer = caller.run(given, encoded.length);
                int changed = Boolean.getBoolean("rvjdk.watchesInputs") ? changedInput(given, encoded) : -1;
                if (changed >= 0) {
                    complain(out, "changed " + changed);
                } else {
                    out.writeInt(answer.length);
                    out.write(answer);
                }
            } catch (Throwable thrown) {
                complain(out, "threw " + describe(thrown, arguments[0]));
            }
            out.flush();
        }
    }

    private static void complain(DataOutputStream out, String complaint) throws IOException {
        byte[] text = complaint.getBytes(StandardCharsets.UTF_8);
        out.writeInt(-text.length);
        out.write(text);
    }

    /** The first argument that is no output and differs from what it was, or -1. */
    private static int changedInput(Caller.Arguments after, byte[] encoded) {
        Object[] before = Caller.decode(encoded).values();
        for (int i = 0; i < before.length; i++) {
            if (Character.isUpperCase(after.kinds()[i]) && !Objects.deepEquals(before[i], after.values()[i])) {
                return i;
            }
        }
        return -1;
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
