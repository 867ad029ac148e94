package rvjdk;

import java.io.FileOutputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import jdk.test.whitebox.WhiteBox;

/**
 * Makes several runs of an upstream test in one JVM. jtreg compiles it with the test, and turns.py reads its record.
 *
 * <p>The arguments are the test's class, the methods that C2 may compile, the test's arguments, and then for each run
 * "--" and its -D options.
 */
public final class Turns {
    private static final WhiteBox WHITE_BOX = WhiteBox.getWhiteBox();

    private Turns() {}

    public static void main(String[] words) throws Throwable {
        Method main = Class.forName(words[0]).getMethod("main", String[].class);
        List<List<String>> pieces = split(Arrays.copyOfRange(words, 2, words.length));
        List<Method> compiled = methodsNamed(words[1].split(","));
        try (FileOutputStream record = new FileOutputStream(System.getProperty("rvjdk.folder") + "/turns.txt")) {
            for (int number = 1; number < pieces.size() && startCold(compiled); number++) {
                long start = System.nanoTime();
                Trace.open(number);
                String status = run(main, pieces.get(0), pieces.get(number));
                long millis = (System.nanoTime() - start) / 1_000_000;
                record.write((millis + " " + status.replace('\n', ' ') + "\n").getBytes(StandardCharsets.UTF_8));
            }
        }
    }

    private static List<List<String>> split(String[] words) {
        List<List<String>> pieces = new ArrayList<>();
        pieces.add(new ArrayList<>());
        for (String word : words) {
            if (word.equals("--")) {
                pieces.add(new ArrayList<>());
            } else {
                pieces.get(pieces.size() - 1).add(word);
            }
        }
        return pieces;
    }

    private static List<Method> methodsNamed(String[] names) {
        List<Method> found = new ArrayList<>();
        for (String name : names) {
            int colons = name.indexOf("::");
            try {
                Class<?> owner = Class.forName(name.substring(0, colons), false, Turns.class.getClassLoader());
                for (Method method : owner.getDeclaredMethods()) {
                    if (method.getName().equals(name.substring(colons + 2))) found.add(method);
                }
            } catch (ClassNotFoundException e) {
                // A group names the classes of every release.
                System.out.println("This JDK has no " + name);
            }
        }
        return found;
    }

    /** A test may take its first result for the right one, so that result must come from the interpreter again. */
    private static boolean startCold(List<Method> methods) {
        WHITE_BOX.deoptimizeAll();
        for (Method method : methods) {
            WHITE_BOX.clearMethodState(method);
            if (WHITE_BOX.isMethodCompiled(method) || WHITE_BOX.isMethodCompiled(method, true)) return false;
        }
        return true;
    }

    /** Gives the status in jtreg's words. A run that fails ends the JVM, as it would its own. */
    private static String run(Method main, List<String> arguments, List<String> options) throws Throwable {
        Properties properties = System.getProperties();
        Properties before = (Properties) properties.clone();
        for (String option : options) {
            String[] nameAndValue = option.substring(2).split("=", 2);
            properties.setProperty(nameAndValue[0], nameAndValue.length > 1 ? nameAndValue[1] : "");
        }
        try {
            main.invoke(null, (Object) arguments.toArray(new String[0]));
            return "Passed. Execution successful";
        } catch (InvocationTargetException e) {
            if (!e.getCause().getClass().getName().equals("jtreg.SkippedException")) throw e.getCause();
            return "Passed. Skipped: " + e.getCause();
        } finally {
            System.setProperties(before);
        }
    }
}
