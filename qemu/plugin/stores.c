/* A QEMU plugin that records each store into a JVM's code cache, with the calls in libjvm.so that led to it. It follows
   calls, tail calls and returns as they run, so it needs neither frame pointers nor unwind tables.

   The argument fd=N names a file that holds the places of libjvm.so's functions, as sorted 32-bit words. The records
   replace them. jvm/lines/recording.py reads those. */
#include <qemu-plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

enum { GUEST_MMAP = 222, DEEPEST = 1024 };
enum ending { OTHER, CALL, INDIRECT };

/* A store, or with size 0 a call. Records count from 1, and `place` from the start of libjvm.so. */
struct record {
    uint64_t address;
    uint32_t size, place, caller, unused;
};

struct block {
    uint32_t start, last, end;
    enum ending ending;
    bool starts_function;
};

struct frame {
    const struct block *from;
    uint32_t record;
};

static FILE *out;
static GMutex lock;
static uint32_t *functions, record_count;
static size_t function_count;
static uint64_t libjvm, libjvm_size, code_start = UINT64_MAX, code_end;
/* In user mode, each of the guest's threads is one of the host's. */
static __thread struct frame frames[DEEPEST];
static __thread size_t depth;
static __thread const struct block *previous;
static __thread uint64_t mapped_size, mapped_offset;

static void push(const struct block *from) {
    /* Frames that a longjmp left behind pile up. Only the innermost matter. */
    if (depth == DEEPEST) depth = 0;
    frames[depth++] = (struct frame){from, 0};
}

static bool pop_if_returning(const struct block *to) {
    size_t top = depth;
    while (top > 0 && frames[top - 1].from->ending != CALL) top--;
    if (top == 0 || frames[top - 1].from->end != to->start) return false;
    depth = top - 1;
    return true;
}

static void on_block(unsigned, void *data) {
    const struct block *block = data, *from = previous;
    previous = block;
    if (from == NULL) return;
    if (from->ending == CALL) {
        /* A call into another library has returned by now. */
        if (block->start != from->end || block->starts_function) push(from);
    } else if (!(from->ending == INDIRECT && pop_if_returning(block)) && block->starts_function) {
        push(from);
    }
}

static uint32_t put(struct record record) {
    fwrite(&record, sizeof record, 1, out);
    return ++record_count;
}

/* `place` is 0 in another library, such as in memcpy. */
static void on_store(unsigned, qemu_plugin_meminfo_t info, uint64_t address, void *place) {
    if (address < code_start || address >= code_end || previous == NULL) return;
    g_mutex_lock(&lock);
    uint32_t caller = 0;
    for (struct frame *frame = frames; frame < frames + depth; caller = frame++->record) {
        if (frame->record == 0) frame->record = put((struct record){.place = frame->from->last, .caller = caller});
    }
    uint32_t own = place != NULL ? (uint32_t)(uintptr_t)place : previous->last;
    put((struct record){.address = address, .size = 1u << qemu_plugin_mem_size_shift(info), .place = own, .caller = caller});
    g_mutex_unlock(&lock);
}

static enum ending ending_of(uint32_t word) {
    bool is_jal = (word & 0x7f) == 0x6f, is_jalr = (word & 0x7f) == 0x67, links_ra = (word >> 7 & 31) == 1;
    /* c.jr and c.jalr */
    if ((word & 0xe07f) == 0x8002) return word & 0x1000 ? CALL : INDIRECT;
    if ((is_jal || is_jalr) && links_ra) return CALL;
    return is_jalr ? INDIRECT : OTHER;
}

static int compare_places(const void *one, const void *other) {
    return (*(const uint32_t *)one > *(const uint32_t *)other) - (*(const uint32_t *)one < *(const uint32_t *)other);
}

static void on_translation(struct qemu_plugin_tb *tb, void *) {
    if (libjvm == 0) return;
    bool is_inside = qemu_plugin_tb_vaddr(tb) - libjvm < libjvm_size;
    struct block block = {.start = (uint32_t)(qemu_plugin_tb_vaddr(tb) - libjvm)};
    uint32_t word = 0;
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
        struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(tb, i);
        word = 0;
        block.last = (uint32_t)(qemu_plugin_insn_vaddr(instruction) - libjvm);
        block.end = block.last + (uint32_t)qemu_plugin_insn_data(instruction, &word, sizeof word);
        /* Most stores save a register: c.sdsp. */
        if ((word & 0xe003) == 0xe002) continue;
        void *place = is_inside ? (void *)(uintptr_t)block.last : NULL;
        qemu_plugin_register_vcpu_mem_cb(instruction, on_store, QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_W, place);
    }
    if (!is_inside) return;
    block.ending = ending_of(word);
    block.starts_function = bsearch(&block.start, functions, function_count, sizeof *functions, compare_places) != NULL;
    qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, QEMU_PLUGIN_CB_NO_REGS, g_memdup2(&block, sizeof block));
}

/* No other library has as much code as libjvm.so, and only the code cache is both writable and executable. */
static void on_syscall(unsigned, int64_t number, uint64_t address, uint64_t size, uint64_t protection, uint64_t flags,
                       uint64_t, uint64_t offset, uint64_t, uint64_t, void *) {
    mapped_size = 0;
    if (number != GUEST_MMAP || !(protection & PROT_EXEC)) return;
    if (!(flags & MAP_ANONYMOUS)) {
        mapped_size = size, mapped_offset = offset;
    } else if (protection & PROT_WRITE && address != 0) {
        code_start = MIN(code_start, address), code_end = MAX(code_end, address + size);
    }
}

static void on_syscall_return(unsigned, int64_t, int64_t address, void *) {
    if (libjvm == 0 && address > 0 && mapped_size != 0 && mapped_offset + mapped_size > functions[function_count - 1]) {
        libjvm_size = mapped_offset + mapped_size;
        libjvm = (uint64_t)address - mapped_offset;
    }
}

/* The last record has no place. It tells a whole file, and where libjvm.so was taken to be. */
static void on_exit_of_guest(void *) {
    g_mutex_lock(&lock);
    if (!ferror(out)) put((struct record){.address = libjvm});
    fflush(out);
    g_mutex_unlock(&lock);
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *, int argc, char **argv) {
    int descriptor;
    if (argc != 1 || sscanf(argv[0], "fd=%d", &descriptor) != 1 || (out = fdopen(descriptor, "r+")) == NULL) return 1;
    if (fseek(out, 0, SEEK_END) != 0 || ftell(out) < (long)sizeof *functions) return 1;
    function_count = (size_t)ftell(out) / sizeof *functions;
    functions = g_new(uint32_t, function_count);
    rewind(out);
    if (fread(functions, sizeof *functions, function_count, out) != function_count || ftruncate(descriptor, 0) != 0) return 1;
    rewind(out);
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation, NULL);
    qemu_plugin_register_vcpu_syscall_cb(id, on_syscall, NULL);
    qemu_plugin_register_vcpu_syscall_ret_cb(id, on_syscall_return, NULL);
    qemu_plugin_register_atexit_cb(id, on_exit_of_guest, NULL);
    return 0;
}
