package rvjdk;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import jdk.test.whitebox.WhiteBox;

/** Finds the methods that C2 inlines as intrinsics, and compiles their callers. guest/inlined.c makes the calls. */
public final class Inlining {
    public static final int RELEASE = Runtime.version().feature();
    private static final WhiteBox JVM = new WhiteBox();
    private static final int C2 = 4, WHOLE_METHOD = -1;
    private static final Map<String, Class<?>> TYPES = Map.of("byte[]", byte[].class, "char[]", char[].class,
            "Object", Object.class, "short", short.class, "int", int.class, "float", float.class, "double", double.class);

    private Inlining() {}

    /** Prints those of its arguments for which C2 has an intrinsic. */
    public static void main(String[] specs) {
        for (String spec : specs) {
            if (find(spec) != null) {
                System.out.println("available " + spec);
            }
        }
    }

    /** A spec is such as java.lang.Math/min/int,int, with commas between the names that the method may have. */
    private static Method find(String spec) {
        String[] parts = spec.split("/"), typeNames = parts[2].split(",");
        Class<?>[] types = new Class<?>[typeNames.length];
        for (int i = 0; i < types.length; i++) {
            types[i] = TYPES.get(typeNames[i]);
        }
        for (String name : parts[1].split(",")) {
            try {
                Method method = Class.forName(parts[0]).getDeclaredMethod(name, types);
                if (JVM.isIntrinsicAvailable0(method, null, C2)) {
                    return method;
                }
            } catch (ReflectiveOperationException otherRelease) {
                continue;
            }
        }
        return null;
    }

    public static MethodHandle handle(String spec) {
        Method method = find(spec);
        System.out.println("rvjdk: the intrinsic is " + method.getDeclaringClass().getName() + "::" + method.getName());
        method.setAccessible(true);
        try {
            return MethodHandles.lookup().unreflect(method);
        } catch (IllegalAccessException closed) {
            throw new LinkageError(spec, closed);
        }
    }

    /** Returns the caller, which C2 has compiled. HotSpot prints what it inlined after the line that names it. */
    static Method compile(String name) throws ReflectiveOperationException {
        System.out.println("rvjdk: compiling " + name);
        Method caller = null;
        for (Method method : Class.forName("rvjdk.inlined." + name).getDeclaredMethods()) {
            if (method.getName().equals("call")) {
                caller = method;
            } else if (method.getName().equals("link")) {
                link(method);
            }
        }
        JVM.enqueueMethodForCompilation0(caller, C2, WHOLE_METHOD);
        return caller;
    }

    /** The callers that keep their arguments, or values in other registers, across the intrinsic. */
    static Method[] compileOthers(Class<?> owner, boolean usesVectors) throws ReflectiveOperationException {
        System.out.println("rvjdk: compiling more of " + owner.getSimpleName());
        Live.lost = 0;
        compileFully(Live.class, "compare");
        List<Method> others = new ArrayList<>();
        for (String name : List.of("callKept", "callAmongSaved", "callCrowded")) {
            others.add(compileFully(owner, name));
        }
        // It takes ten times as long to compile, and does not depend on the headers.
        if (usesVectors && isOn("UseRVV") && !isOn("UseCompactObjectHeaders")) {
            System.out.println("rvjdk: with values in vector registers");
            compileFully(Class.forName("rvjdk.inlined.Vectors"), "compare");
            others.add(compileFully(owner, "callAmongVectors"));
        }
        return others.toArray(new Method[0]);
    }

    private static boolean isOn(String flag) {
        return Boolean.TRUE.equals(JVM.getBooleanVMFlag(flag));
    }

    private static Method compileFully(Class<?> owner, String name) {
        for (Method method : owner.getDeclaredMethods()) {
            if (method.getName().equals(name)) {
                JVM.enqueueMethodForCompilation0(method, C2, WHOLE_METHOD);
                if (JVM.getMethodCompilationLevel0(method, false) == C2) {
                    return method;
                }
            }
        }
        throw new LinkageError("C2 did not compile " + owner.getName() + "::" + name);
    }

    /** C2 would not compile a call that has never been linked. What the call does with these arguments is no matter. */
    private static void link(Method method) throws IllegalAccessException {
        method.setAccessible(true);
        try {
            method.invoke(null);
        } catch (InvocationTargetException refused) {
            return;
        }
    }

    /** It grows whenever compiled code hands over to the interpreter. */
    static int deoptimisations() {
        return JVM.getDeoptCount0(null, null);
    }
}
