/* A QEMU plugin that records the blocks that a thread runs between two marks, in order, with the vl and vtype that
   each starts with. machines/recorder.py reads the file, which the argument fd=N names.

   The file is 32-bit words. A word below DEFINITION is a run of the visit with that number. DEFINITION is followed by
   the next visit: vl, vtype, the address as two words, a count, and that many encodings. MARK ends a window. */
#include <qemu-plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

/* lui zero, 0xabcdf and 0xabce0. Marks count only after the latter has run. */
static const uint32_t MARK_INSTRUCTION = 0xabcdf037, START_INSTRUCTION = 0xabce0037;
static const uint32_t DEFINITION = 0xfffffffe, MARK = 0xffffffff, VILL = 1 << 8;

struct visit {
    struct visit *next;
    uint32_t vl, vtype, number;
};

struct block {
    struct visit *visits;
    uint64_t address;
    bool sets_vl;
    uint32_t count, encodings[];
};

static FILE *out;
static qemu_plugin_u64 is_recording;
/* Only the marking thread uses these. */
static struct qemu_plugin_register *vl_register, *vtype_register;
static bool has_started, has_vector, is_vl_stale;
static uint32_t vl, vtype, visit_count;

static void put(uint32_t word) { fwrite_unlocked(&word, sizeof word, 1, out); }

static uint64_t read_register(struct qemu_plugin_register *handle) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    uint64_t value;
    if (!qemu_plugin_read_register(handle, bytes) || bytes->len != sizeof value) abort();
    memcpy(&value, bytes->data, sizeof value);
    return value;
}

static void on_start(unsigned, void *) {
    has_started = true;
    g_autoptr(GArray) all = qemu_plugin_get_registers();
    for (guint i = 0; i < all->len; i++) {
        const qemu_plugin_reg_descriptor *one = &g_array_index(all, qemu_plugin_reg_descriptor, i);
        if (strcmp(one->name, "vl") == 0) vl_register = one->handle, has_vector = true;
        if (strcmp(one->name, "vtype") == 0) vtype_register = one->handle;
    }
}

static struct visit *visit_of(struct block *block) {
    for (struct visit *known = block->visits; known != NULL; known = known->next) {
        if (known->vl == vl && known->vtype == vtype) return known;
    }
    struct visit *visit = g_new(struct visit, 1);
    *visit = (struct visit){block->visits, vl, vtype, visit_count++};
    uint32_t head[] = {DEFINITION, vl, vtype, (uint32_t)block->address, (uint32_t)(block->address >> 32), block->count};
    fwrite_unlocked(head, sizeof head, 1, out);
    fwrite_unlocked(block->encodings, sizeof *block->encodings, block->count, out);
    return block->visits = visit;
}

static void on_block(unsigned, void *data) {
    struct block *block = data;
    if (is_vl_stale && has_vector) {
        uint64_t whole = read_register(vtype_register);
        vl = (uint32_t)read_register(vl_register);
        vtype = whole >> 63 ? VILL : (uint32_t)whole;
    }
    is_vl_stale = block->sets_vl;
    put(visit_of(block)->number);
}

static void on_mark(unsigned cpu, void *) {
    bool was_recording = qemu_plugin_u64_get(is_recording, cpu);
    if (!has_started) return;
    qemu_plugin_u64_set(is_recording, cpu, !was_recording);
    is_vl_stale = true;
    if (was_recording) {
        put(MARK);
        /* A window with a hole would count too little. */
        if (fflush(out) != 0 || ferror(out)) abort();
    }
}

static void on_translation(struct qemu_plugin_tb *tb, void *) {
    size_t count = qemu_plugin_tb_n_insns(tb);
    struct block *block = g_malloc0(sizeof *block + count * sizeof *block->encodings);
    block->address = qemu_plugin_tb_vaddr(tb);
    block->count = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        uint32_t *word = &block->encodings[i];
        qemu_plugin_insn_data(qemu_plugin_tb_get_insn(tb, i), word, sizeof *word);
        if (*word == MARK_INSTRUCTION || *word == START_INSTRUCTION) {
            qemu_plugin_register_vcpu_tb_exec_cb(tb, *word == MARK_INSTRUCTION ? on_mark : on_start, QEMU_PLUGIN_CB_R_REGS, NULL);
            g_free(block);
            return;
        }
        /* QEMU ends a block after a vsetvl and after a fault-only-first load. */
        block->sets_vl = (*word & 0x707f) == 0x7057 || (*word & 0x0df0007f) == 0x01000007;
    }
    qemu_plugin_register_vcpu_tb_exec_cond_cb(tb, on_block, QEMU_PLUGIN_CB_R_REGS, QEMU_PLUGIN_COND_NE, is_recording, 0,
                                              block);
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *, int argc, char **argv) {
    int descriptor;
    if (argc != 1 || sscanf(argv[0], "fd=%d", &descriptor) != 1 || (out = fdopen(descriptor, "w")) == NULL) return 1;
    is_recording = qemu_plugin_scoreboard_u64(qemu_plugin_scoreboard_new(sizeof(uint64_t)));
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation, NULL);
    return 0;
}
