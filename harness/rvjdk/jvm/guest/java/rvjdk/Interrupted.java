package rvjdk;

import java.io.IOException;
import java.io.PrintStream;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The kernel suite's guest. Its arguments are triples of a case file, the callers to compile and the stub's name.
 * Several threads repeat the longest cases until enough signals have landed inside the stub, while garbage
 * collections move their arrays. Each stub gets a line in interrupted.txt.
 */
public final class Interrupted implements Runnable {
    private static final int THREADS = 3, MOST_CASES = 8, LONGEST_CASE = 70_000, C2 = 4;
    private static final int WANTED_SIGNALS = 20, WANTED_COLLECTIONS = 3, PAUSE_MILLISECONDS = 200;
    private static final long LONGEST_NANOSECONDS = 60_000_000_000L;

    private final Case[] cases;
    private final List<Integer> chosen = new ArrayList<>();
    private final AtomicInteger started = new AtomicInteger(), wrong = new AtomicInteger();
    private final AtomicInteger firstWrong = new AtomicInteger(-1);
    private volatile boolean isOver;

    /** From now on this thread gets signals, whose handler overwrites the vector registers and yields. */
    private static native long startSignals();

    private static native void stopSignals(long timer);

    private static native int signalsInside(String stub);

    public static void main(String[] arguments) throws IOException, InterruptedException {
        try (PrintStream out = new PrintStream("interrupted.txt")) {
            for (int i = 0; i < arguments.length; i += 3) {
                Tier tier = new Tier(C2, arguments[i + 1].split(","));
                Interrupted test = new Interrupted(ApiCheck.read(arguments[i]), tier);
                tier.enter();
                Trace.open(i / 3 + 1);
                out.println(test.chosen.isEmpty() ? "0 0 0 0 0" : test.disturb(arguments[i + 2], tier));
            }
            // It shows the host that the trace is whole.
            Trace.open(arguments.length / 3 + 1);
            if (out.checkError()) {
                throw new IOException("cannot write interrupted.txt");
            }
        }
    }

    /** A case that fails even when left alone is the api suite's to report. */
    private Interrupted(Case[] cases, Tier tier) {
        this.cases = cases;
        boolean[] isTaken = new boolean[cases.length];
        for (int round = 0; round < cases.length && chosen.size() < MOST_CASES; round++) {
            int longest = -1;
            for (int i = 0; i < cases.length; i++) {
                boolean fits = !isTaken[i] && cases[i].exception.isEmpty() && cases[i].input.length <= LONGEST_CASE;
                // The threads would share a far case's array.
                if (fits && !cases[i].isFar() && (longest < 0 || cases[i].input.length > cases[longest].input.length)) {
                    longest = i;
                }
            }
            if (longest >= 0) {
                isTaken[longest] = true;
                if (isRightWhenCompiled(cases[longest], tier)) {
                    chosen.add(longest);
                }
            }
        }
    }

    private String disturb(String stub, Tier tier) throws InterruptedException {
        int before = signalsInside(stub), collections = 0;
        Thread[] threads = new Thread[THREADS];
        for (int i = 0; i < THREADS; i++) {
            threads[i] = new Thread(this);
            threads[i].start();
        }
        long start = System.nanoTime();
        boolean isEnough = false;
        while (!isEnough && wrong.get() == 0 && System.nanoTime() - start < LONGEST_NANOSECONDS) {
            Thread.sleep(PAUSE_MILLISECONDS);
            System.gc();
            tier.enter();
            isEnough = ++collections >= WANTED_COLLECTIONS && signalsInside(stub) - before >= WANTED_SIGNALS;
        }
        isOver = true;
        for (Thread thread : threads) {
            thread.join();
        }
        return started + " " + (signalsInside(stub) - before) + " " + collections + " " + wrong + " " + firstWrong;
    }

    @Override
    public void run() {
        long timer = startSignals();
        do {
            int number = chosen.get(started.getAndIncrement() % chosen.size());
            if (!isRight(cases[number])) {
                wrong.incrementAndGet();
                firstWrong.compareAndSet(-1, number);
            }
        } while (!isOver);
        stopSignals(timer);
    }

    /**
     * A first use often falls back on the interpreter, and then shows only Java's result. A stub may give another that
     * is right too, which the threads would take for a fault.
     */
    private static boolean isRightWhenCompiled(Case test, Tier tier) {
        while (true) {
            boolean isCompiled = tier.enter(), isRight = isRight(test);
            if (!isRight || !isCompiled || tier.holds()) {
                return isRight;
            }
        }
    }

    private static boolean isRight(Case test) {
        try {
            return Arrays.equals(Services.run(test), test.expected);
        } catch (GeneralSecurityException | RuntimeException thrown) {
            return false;
        }
    }
}
