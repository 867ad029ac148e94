/* Calls a stub on a stack of its own, checks the calling convention, and turns faults and hangs into results. */
#include "call.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "fail.h"
#include "pages.h"
#include "stubs.h"
#include "translator.h"
#include "vectors.h"

enum {
    STACK_SIZE = 256 << 10,
    CALLER_FRAME = 128,
    OWN_FRAME = 256,
    TICK_NANOSECONDS = 100 * 1000 * 1000,
    /* A call hangs after a second of CPU time and 10 microseconds a byte: over 20 times the slowest stub. */
    BASE_TICKS = 10,
    BYTES_PER_TICK = 10 * 1000,
    TICK_SIGNAL = SIGVTALRM,
    FROM_OUTSIDE = HANG - 1,
    MOST_MISALIGNED = 200,
    MOST_OPENED = 8,
    JAVA_CALL_HUNG = 98,
    ROUNDING_MODES = 5,
    JUNK = 0xa5,
};

void enter_stub(const void *entry);
void abandon_stub(void);
void poison_vectors(const uint8_t *poison);

__attribute__((visibility("hidden"))) struct call_frame call_frame;
static uint8_t signal_stack[256 << 10] __attribute__((aligned(16)));
static uint8_t *stub_stack;
static bool has_vector, is_on_board;
static struct sigaction jvm_handlers[NSIG];
static volatile sig_atomic_t in_call, in_java;
static const uint8_t *guarded_start;
static size_t guarded_size;
static void *volatile opened[MOST_OPENED];
static volatile int opened_count;
static volatile long ticks_left;
static volatile struct call_result fault;
static pid_t own_pid;
static struct misaligned_access misaligned[MOST_MISALIGNED];
static volatile size_t misaligned_count;
static volatile uintptr_t last_misaligned_pc;
static volatile sig_atomic_t is_noting_misaligned;

void start_noting_misaligned(void) {
    misaligned_count = last_misaligned_pc = 0;
    /* A board would not carry the access out after its signal, as the strict QEMU does. */
    is_noting_misaligned = !is_on_board && prctl(PR_SET_UNALIGN, PR_UNALIGN_SIGBUS, 0, 0, 0) == 0;
}

size_t stop_noting_misaligned(const struct misaligned_access **accesses) {
    if (is_noting_misaligned) prctl(PR_SET_UNALIGN, PR_UNALIGN_NOPRINT, 0, 0, 0);
    is_noting_misaligned = false;
    *accesses = misaligned;
    return misaligned_count;
}

/* An instruction that traps twice running, as an atomic one does, cannot go on. */
static bool goes_on_after_misaligned(const siginfo_t *info, uintptr_t pc) {
    if (!is_noting_misaligned || info->si_code != BUS_ADRALN || pc == last_misaligned_pc) return false;
    last_misaligned_pc = pc;
    if (misaligned_count < MOST_MISALIGNED) misaligned[misaligned_count++] = (struct misaligned_access){pc, (uintptr_t)info->si_addr};
    return true;
}

static void note_illegal_instruction(void) {
    fault.instruction = encoding_at(fault.pc);
    struct vector_state state = {0};
    if (has_vector) read_vector_state(&state, NULL);
    fault.vectors = state;
}

/* For a misaligned access, Linux gives the instruction's own address. An atomic one is wrong on any CPU. */
static void note_bus_error(const siginfo_t *info, const ucontext_t *context) {
    uint32_t word = encoding_at(fault.pc);
    struct access access = decode_access(word);
    bool is_misaligned = info->si_code == BUS_ADRALN && access.addressing != NO_ACCESS && (is_compressed(word) || bits(word, 6, 0) != AMO);
    fault.instruction = is_misaligned ? word : 0;
    if (is_misaligned) fault.address = context->uc_mcontext.__gregs[access.base] + (uintptr_t)(intptr_t)access.displacement;
}

static void pass_to_jvm(int signal, siginfo_t *info, void *context) {
    if (jvm_handlers[signal].sa_flags & SA_SIGINFO) {
        jvm_handlers[signal].sa_sigaction(signal, info, context);
    } else {
        sigaction(signal, &jvm_handlers[signal], NULL);
    }
}

static void on_signal_in_java(int signal, siginfo_t *info, ucontext_t *context) {
    if (signal == TICK_SIGNAL) _exit(JAVA_CALL_HUNG);
    uintptr_t address = (uintptr_t)info->si_addr, pc = context->uc_mcontext.__gregs[REG_PC];
    if (signal != SIGSEGV || info->si_code <= 0 || address - (uintptr_t)guarded_start >= guarded_size || opened_count == MOST_OPENED) {
        return pass_to_jvm(signal, info, context);
    }
    if (opened_count == 0) {
        fault = (struct call_result){.signal = signal, .pc = pc, .address = address, .instruction = encoding_at(pc)};
    }
    opened[opened_count] = (void *)(address & -(uintptr_t)HOST_PAGE);
    mprotect(opened[opened_count++], HOST_PAGE, PROT_READ | PROT_WRITE);
}

/* gp and tp may hold anything here, so this uses no thread-local data and no library function. */
static void on_signal(int signal, siginfo_t *info, void *raw_context) {
    ucontext_t *context = raw_context;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    bool is_our_thread = here - (uintptr_t)signal_stack < sizeof signal_stack;
    if (!is_our_thread || !in_call) {
        if (signal != TICK_SIGNAL) pass_to_jvm(signal, info, raw_context);
        return;
    }
    if (signal == TICK_SIGNAL && --ticks_left > 0) return;
    bool is_from_outside = signal != TICK_SIGNAL && info->si_code <= 0 && info->si_pid != own_pid;
    if (signal != TICK_SIGNAL && !is_from_outside && translator_trap(context)) return;
    if (signal == SIGBUS && goes_on_after_misaligned(info, context->uc_mcontext.__gregs[REG_PC])) return;
    if (in_java) return on_signal_in_java(signal, info, context);
    fault.signal = signal == TICK_SIGNAL ? HANG : is_from_outside ? FROM_OUTSIDE : signal;
    fault.pc = context->uc_mcontext.__gregs[REG_PC];
    fault.address = (uintptr_t)info->si_addr;
    if (fault.signal == SIGILL) note_illegal_instruction();
    if (fault.signal == SIGSEGV) fault.instruction = fault.address - fault.pc < 4 ? 0 : encoding_at(fault.pc);
    if (fault.signal == SIGBUS) note_bus_error(info, context);
    in_call = false;
    context->uc_mcontext.__gregs[REG_PC] = (uintptr_t)abandon_stub;
}

void prepare_calls(void) {
    own_pid = getpid();
    has_vector = can_use_vectors();
    is_on_board = getenv("RVJDK_TRAPS") != NULL;
    uint8_t *reserved = mmap(NULL, 3 * STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reserved == MAP_FAILED || mprotect(reserved + STACK_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE) != 0) {
        give_up("cannot map a stack");
    }
    memset(reserved + STACK_SIZE, JUNK, STACK_SIZE);
    stub_stack = reserved + 2 * STACK_SIZE - CALLER_FRAME;

    stack_t alternate = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    if (sigaltstack(&alternate, NULL) != 0) give_up("cannot set a signal stack");
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigaddset(&action.sa_mask, TICK_SIGNAL);
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, TICK_SIGNAL};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        if (sigaction(signals[i], &action, &jvm_handlers[signals[i]]) != 0) give_up("cannot catch signals");
    }

    if (getenv("RVJDK_NO_WATCHDOG") != NULL) return; /* for a debugger */
    /* The thread's CPU time, so that a busy host does not look like a hang. */
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL};
    event._sigev_un._tid = gettid();
    struct itimerspec period = {{0, TICK_NANOSECONDS}, {0, TICK_NANOSECONDS}};
    timer_t timer;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0 || timer_settime(timer, 0, &period, NULL) != 0) {
        give_up("cannot start the watchdog");
    }
}

static uint64_t *register_in(struct registers *registers, int number) {
    return number < 32 ? &registers->x[number] : &registers->f[number - 32];
}

static uint64_t clobbered_registers(uint64_t preserved, const uint8_t *poison) {
    uint64_t clobbered = 0;
    for (int n = 0; n < 64; n++) {
        if (preserved >> n & 1 && *register_in(&call_frame.before, n) != *register_in(&call_frame.after, n)) clobbered |= 1ull << n;
    }
    /* HotSpot's own code puts back round-to-nearest, whatever it found. */
    if (call_frame.after.frm != 0 && call_frame.after.frm != call_frame.before.frm) clobbered |= 1 << FRM_BIT;
    if (memcmp(stub_stack, poison, CALLER_FRAME) != 0) clobbered |= 1 << STACK_BIT;
    return clobbered;
}

static void begin_call(size_t bytes_of_work) {
    fault.signal = 0;
    ticks_left = BASE_TICKS + (long)(bytes_of_work / BYTES_PER_TICK);
    in_call = true;
}

void set_guarded_range(const uint8_t *start, size_t size) {
    guarded_start = start;
    guarded_size = size;
}

void begin_java_call(const uint8_t *poison, size_t bytes_of_work) {
    in_java = true;
    begin_call(bytes_of_work);
    if (has_vector) poison_vectors(poison);
}

struct call_result end_java_call(void) {
    in_call = in_java = false;
    while (opened_count > 0) mprotect(opened[--opened_count], HOST_PAGE, PROT_NONE);
    return fault.signal != 0 ? fault : (struct call_result){0};
}

struct call_result guarded_call(const void *entry, const struct convention *convention, const uint64_t *arguments,
                                int argument_count, const uint8_t *poison, size_t bytes_of_work) {
    memcpy(&call_frame.before, poison, sizeof call_frame.before);
    call_frame.before.frm %= ROUNDING_MODES;
    for (int i = 0; i < argument_count; i++) *register_in(&call_frame.before, convention->arguments[i]) = arguments[i];
    memcpy(stub_stack, poison, CALLER_FRAME);
    /* Or a stub that restores what it never saved would find what an earlier call left there. */
    memcpy(stub_stack - OWN_FRAME, poison + CALLER_FRAME, OWN_FRAME);
    call_frame.before.x[2] = (uintptr_t)stub_stack;
    /* A stub may call the C++ runtime, which needs the real gp and tp. */
    __asm__("mv %0, gp\n mv %1, tp" : "=r"(call_frame.before.x[3]), "=r"(call_frame.before.x[4]));
    call_frame.vector_poison = has_vector ? poison : NULL;
    begin_call(bytes_of_work);
    enter_stub(entry);
    in_call = false;
    if (fault.signal == FROM_OUTSIDE) give_up("another process sent the JVM a fatal signal");
    if (fault.signal != 0) return fault;
    uint64_t value = *register_in(&call_frame.after, convention->result);
    return (struct call_result){.value = value, .clobbered = clobbered_registers(convention->preserved, poison)};
}
