package jdk.test.whitebox;

import java.lang.reflect.Executable;

/** The part of HotSpot's testing interface that rvjdk uses. The JVM binds these natives by class and method name. */
public final class WhiteBox {
    static {
        registerNatives();
    }

    public WhiteBox() {}

    private static native void registerNatives();

    public native boolean enqueueMethodForCompilation0(Executable method, int level, int bytecodeIndex);

    public native int getMethodCompilationLevel0(Executable method, boolean onStackReplacement);

    public native void deoptimizeAll();

    public native void clearMethodState0(Executable method);

    public native boolean isIntrinsicAvailable0(Executable method, Executable compilationContext, int level);

    public native Boolean getBooleanVMFlag(String name);

    public native int getDeoptCount0(String reason, String action);
}
