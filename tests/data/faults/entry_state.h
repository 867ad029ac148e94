/* Reliance on what earlier code left, and secrets left for later code. For plant.c. */
FAULT(relies_on_vxrm) {
    long half;
    __asm__ volatile(WITH("v", "vsetivli zero, 1, e8, m1, ta, ma\n vmv.v.i v1, 1\n vssrl.vi v1, v1, 1\n vmv.x.s %0, v1") : "=r"(half));
    return spoiled_if(half != 1, real, a);
}

FAULT(relies_on_frm) {
    long rounded;
    __asm__ volatile("fmv.w.x ft0, %1\n fcvt.w.s %0, ft0, dyn" : "=r"(rounded) : "r"(0x3fc00000) /* 1.5 */ : "ft0");
    return spoiled_if(rounded != 2, real, a);
}

FAULT(relies_on_v0) {
    long added;
    __asm__ volatile(WITH("v", "vsetivli zero, 1, e8, m1, ta, mu\n vmv.v.i v1, 0\n vadd.vi v1, v1, 1, v0.t\n vmv.x.s %0, v1") : "=r"(added));
    return spoiled_if(added != 0, real, a);
}

FAULT(leaves_frm) {
    __asm__ volatile("fsrmi 1");
    return CALL();
}

/* As HotSpot's own code does. */
FAULT(resets_frm) {
    __asm__ volatile("fsrmi 0");
    return CALL();
}

/* The slot lies above the real stub's frame, which would overwrite it. */
static long spilling(int wipes, stub real, long *a) {
    volatile long slot = *(long *)a[1];
    long result = CALL();
    if (wipes) slot = 0;
    return (void)slot, result;
}

FAULT(spills_state) { return spilling(0, real, a); }
FAULT(spills_and_wipes_state) { return spilling(1, real, a); }
