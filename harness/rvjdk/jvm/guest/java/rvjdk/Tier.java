package rvjdk;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import jdk.test.whitebox.WhiteBox;

/** Keeps a stub's callers compiled at one level. The JVM's flags keep it from compiling anything by itself. */
final class Tier {
    private static final WhiteBox JVM = new WhiteBox();
    private static final int MOST_COMPILATIONS = 8;
    private static final int WHOLE_METHOD = -1;
    private static final int PROFILING = 3, C2 = 4;

    /** Those methods of the classes marked with * that the JVM says are intrinsics at this level, as Class::method. */
    final List<String> intrinsics = new ArrayList<>();
    private final List<Method> callers = new ArrayList<>(), hot = new ArrayList<>();
    private final int[] compilations;
    private final int level;

    /**
     * Each name is Class::method. Those of other JDK releases are passed over. A + before it marks a hot method: at
     * C2's level it is profiled, and the JVM takes it from there. Class::* asks for that class's intrinsics.
     */
    Tier(int level, String[] names) {
        this.level = level;
        JVM.deoptimizeAll();
        for (String name : names) {
            int colons = name.indexOf("::");
            boolean isHot = name.startsWith("+");
            try {
                for (Method method : Class.forName(name.substring(isHot ? 1 : 0, colons)).getDeclaredMethods()) {
                    if (name.endsWith("*") && level > 0 && JVM.isIntrinsicAvailable0(method, null, level)) {
                        intrinsics.add(name.replace("*", method.getName()));
                    }
                    if (method.getName().equals(name.substring(colons + 2)) && !Modifier.isNative(method.getModifiers())) {
                        (isHot ? hot : callers).add(method);
                    }
                }
            } catch (ClassNotFoundException otherRelease) {
                continue;
            }
        }
        if (callers.isEmpty()) {
            throw new LinkageError("this JDK has none of " + String.join(", ", names));
        }
        compilations = new int[callers.size()];
        for (int i = 0; level == C2 && i < hot.size(); i++) {
            // If an earlier stub's classes fill the profile of a virtual call, C2 leaves the call and has no intrinsic.
            JVM.clearMethodState0(hot.get(i));
            JVM.enqueueMethodForCompilation0(hot.get(i), PROFILING, WHOLE_METHOD);
        }
    }

    /** Whether the callers are compiled at this level now. */
    boolean holds() {
        for (Method method : callers) {
            if (JVM.getMethodCompilationLevel0(method, false) != level) {
                return false;
            }
        }
        return true;
    }

    /** Compiles what is not compiled, as after a deoptimisation. Returns false if the JVM will not. */
    boolean enter() {
        boolean entered = true;
        for (int i = 0; level > 0 && i < callers.size(); i++) {
            Method method = callers.get(i);
            if (JVM.getMethodCompilationLevel0(method, false) != level && compilations[i]++ < MOST_COMPILATIONS) {
                JVM.enqueueMethodForCompilation0(method, level, WHOLE_METHOD);
            }
            entered &= JVM.getMethodCompilationLevel0(method, false) == level;
        }
        return entered;
    }
}
