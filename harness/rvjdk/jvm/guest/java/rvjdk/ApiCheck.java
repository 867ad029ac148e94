package rvjdk;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * The api suite's guest. Its arguments are pairs of a case file and the callers to compile. It runs each file in
 * the interpreter, C1 and C2, each in a trace window of its own, and writes what it saw to api.txt.
 */
public final class ApiCheck {
    private static final int[] LEVELS = {0, 1, 4};
    /** How many of the files are for stubs that the JDK has. They come first. */
    private static final int GENERATED = Integer.getInteger("rvjdk.generated", Integer.MAX_VALUE);
    private static final int LONGEST_WITHOUT_STUB = 1 << 14;

    private ApiCheck() {}

    public static void main(String[] arguments) throws ClassNotFoundException, IOException {
        // C2's call site for the multi-block stubs has a branch for each that is loaded. That must not depend on which
        // other stubs share this JVM.
        for (String digest : new String[] {"MD5", "SHA", "SHA2", "SHA5", "SHA3"}) {
            Class.forName("sun.security.provider." + digest);
        }
        int window = 0;
        try (PrintStream out = new PrintStream("api.txt")) {
            for (int i = 0; i < arguments.length; i += 2) {
                Case[] cases = i / 2 < GENERATED ? read(arguments[i]) : shortOnes(read(arguments[i]));
                for (int level : LEVELS) {
                    out.println("begin " + ++window);
                    try {
                        run(cases, level, arguments[i + 1].split(","), window, out);
                    } catch (LinkageError missing) {
                        // A JDK that lacks a stub may lack its Java method too.
                        out.println("unlinked");
                        throw missing;
                    }
                }
            }
            // It shows the host that the trace is whole.
            Trace.open(++window);
            if (out.checkError()) {
                throw new IOException("cannot write api.txt");
            }
        }
    }

    private static void run(Case[] cases, int level, String[] callers, int window, PrintStream out) {
        Tier tier = new Tier(level, callers);
        // What HotSpot prints of its inlining follows this.
        System.out.println("rvjdk: window " + window);
        for (String entry : tier.intrinsics) {
            out.println("entry " + entry);
        }
        Trace.open(window);
        int made = 0;
        int inTier = 0;
        for (int number = 0; number < cases.length; number++) {
            if ((level == 4 || cases[number].inEveryTier) && cases[number].suitsThisRelease()) {
                // In case the JVM does not survive it.
                out.println("case " + number);
                inTier += tier.enter() ? 1 : 0;
                check(cases[number], number, out);
                made++;
                if (Live.lost != 0) {
                    out.println("lost " + number + " " + Live.lost);
                    Live.lost = 0;
                }
                if (cases[number].isCutShort) {
                    out.println("nearer");
                }
            }
        }
        out.println("end " + made + " " + inTier);
    }

    /** Short cases reach the call of a stub too, and plain Java takes many seconds over the long ones. */
    private static Case[] shortOnes(Case[] cases) {
        int count = 1;
        while (count < cases.length && cases[count].input.length <= LONGEST_WITHOUT_STUB && !cases[count].isFar()) {
            count++;
        }
        return Arrays.copyOf(cases, count);
    }

    static Case[] read(String file) throws IOException {
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(new FileInputStream(file)))) {
            Case[] cases = new Case[in.readInt()];
            for (int i = 0; i < cases.length; i++) {
                cases[i] = new Case(in);
            }
            return cases;
        }
    }

    private static void check(Case test, int number, PrintStream out) {
        try {
            byte[] got = Services.run(test);
            int differs = Arrays.mismatch(got, test.expected);
            if (!test.exception.isEmpty()) {
                out.println("accepted " + number);
            } else if (differs >= 0 && test.service.equals("call")) {
                // Only the host knows which other outcomes are right too.
                out.println("gave " + number + " " + HexFormat.of().formatHex(got));
            } else if (differs >= 0) {
                int row = differs / 16 * 16;
                out.println("wrong " + number + " " + row + " " + HexFormat.of().formatHex(got, row, Math.min(got.length, row + 16)));
            }
        } catch (GeneralSecurityException | RuntimeException thrown) {
            if (!thrown.getClass().getSimpleName().equals(test.exception)) {
                out.println("threw " + number + " " + thrown.getClass().getSimpleName());
            }
        }
    }
}
