/* A JVMTI agent that tells the host where the stubs are, and calls them if asked. Its option is the folder to use. */
#include <jvmti.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "arrays.h"
#include "blobs.h"
#include "codemap.h"
#include "fail.h"
#include "flagreads.h"
#include "inlined.h"
#include "mutant.h"
#include "runner.h"
#include "sparse.h"
#include "stubs.h"
#include "trace.h"
#include "traps.h"

static char *folder, *batches;

static char *in_folder(const char *name) {
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0) give_up("out of memory");
    return path;
}

/* The property is an offset, the new bytes and the stub's name. */
static void plant_mutant(jvmtiEnv *jvmti) {
    char *text;
    if ((*jvmti)->GetSystemProperty(jvmti, "rvjdk.mutant", &text) != JVMTI_ERROR_NONE) return;
    struct mutant mutant = parse_mutant(find_stub(strchr(strchr(text, ' ') + 1, ' ') + 1), text);
    swap_mutant(&mutant);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *env, jthread) {
    if ((*jvmti)->GetSystemProperty(jvmti, "rvjdk.keys", &(char *){NULL}) == JVMTI_ERROR_NONE) {
        compare_keys(env);
        _exit(0);
    }
    list_stubs(jvmti);
    compile_callers(jvmti, env);
    plant_mutant(jvmti);
    write_stub_map(in_folder("stubs.txt"));
    start_traps(jvmti, in_folder("trace.log"));
    /* What ran while the JVM started proves nothing about the test. A batch sets its own traps. */
    batches != NULL && uses_traps() ? clear_traps(0) : open_trace_window(0);
    if (batches != NULL) {
        write_blobs(in_folder("blobs.bin"));
        run_batches(env, batches);
        _exit(0);
    }
    if (access(in_folder("sparse"), R_OK) == 0) {
        run_sparse_calls(env, in_folder("sparse"));
        _exit(0);
    }
}

/* All stubs exist and the flags are final, and no Java has run yet. That is half of a start. */
static void JNICALL on_early_start(jvmtiEnv *, JNIEnv *) {
    write_flag_reads(in_folder("reads.txt"));
    write_stub_map(in_folder("stubs.txt"));
    _exit(0);
}

static void stop_early_if_asked(jvmtiEnv *jvmti) {
    char *value;
    if ((*jvmti)->GetSystemProperty(jvmti, "rvjdk.stopEarly", &value) != JVMTI_ERROR_NONE) return;
    const jvmtiCapabilities wanted = {.can_generate_early_vmstart = 1};
    if ((*jvmti)->AddCapabilities(jvmti, &wanted) != JVMTI_ERROR_NONE) give_up("this JVM does not report its early start");
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_START, NULL);
    collect_stubs(jvmti);
    want_flag_reads(jvmti);
}

static void JNICALL on_code(jvmtiEnv *jvmti, const char *name, const void *address, jint size) {
    note_code(jvmti, name, address, size);
    end_flag_reads(name);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *) {
    jvmtiEnv *jvmti;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK) give_up("this JVM has no JVMTI");
    folder = strdup(options != NULL ? options : ".");
    start_code_map(vm, in_folder("code.txt"));
    if (access(in_folder("batches.txt"), R_OK) == 0) {
        batches = in_folder("batches.txt");
        reserve_low_memory();
    }
    jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init, .VMStart = on_early_start,
                                     .CompiledMethodLoad = note_compiled_method, .DynamicCodeGenerated = on_code};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
    want_compiled_code(jvmti);
    stop_early_if_asked(jvmti);
    return JNI_OK;
}
