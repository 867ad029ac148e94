/* Starts JVMs in forks of one process, whose QEMU has already translated libjvm.so. jvm/zygote.py is the other side.

   Its arguments are the address for libjvm.so, its file, and the other libraries that a JVM would load.
   Its standard input is a listening socket. A request is a row of strings, each with its zero: the folder to run in,
   the file that describes the CPU, and the JVM's options. The answer is one byte if the agent ended the JVM, and
   nothing otherwise. An empty folder ends the zygote. */
#include <dlfcn.h>
#include <fcntl.h>
#include <jni.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../fail.h"
#include "cpu.h"
#include "snapshot.h"
#include "threads.h"

/* What the launcher gives its thread. */
enum { STACK = 2 << 20 };
enum { LONGEST_REQUEST = 1 << 16, MOST_OPTIONS = 1024, MOST_SECONDS = 60, LARGER_THAN_ANY_GAP = 8 << 20 };

static typeof(&JNI_CreateJavaVM) create_java_vm;
static char request[LONGEST_REQUEST];
static JavaVMOption options[MOST_OPTIONS];
static JavaVMInitArgs arguments = {.version = JNI_VERSION_1_2, .options = options};
static sem_t agent_is_done;

/* Stubs hold addresses in libjvm.so, so it must lie where the launcher has it. QEMU hands out the lowest free place. */
static void *load_at(const char *file, char *address) {
    char *lowest = mmap(NULL, LARGER_THAN_ANY_GAP, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (lowest == MAP_FAILED || lowest > address) give_up("the place of libjvm.so is taken");
    munmap(address, LARGER_THAN_ANY_GAP);
    return dlopen(file, RTLD_NOW | RTLD_GLOBAL);
}

static pthread_t start_thread(void *(*run)(void *), void *argument) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK);
    pthread_attr_setguardsize(&attributes, 0);
    if (pthread_create(&thread, &attributes, run, argument) != 0) give_up("cannot start a thread");
    return thread;
}

/* In a thread, as a JVM does it, for the same addresses. The JVM's thread inherits its stack and its malloc arena. */
static void *load_libraries(void *files) {
    for (char **file = files; *file != NULL; file++) {
        if (dlopen(*file, RTLD_NOW) == NULL) give_up(dlerror());
    }
    return NULL;
}

/* The agent calls this at the early VMStart. */
void _exit(int status) {
    if (status != 0 || gettid() == getpid()) syscall(SYS_exit_group, status);
    sem_post(&agent_is_done);
    for (;;) pause();
}

static void *run_jvm(void *) {
    JavaVM *vm;
    void *env;
    create_java_vm(&vm, &env, &arguments);
    give_up("the agent did not end the JVM");
}

static char *after(char *text) { return text + strlen(text) + 1; }

/* Returns once the agent has written its files. The JVM's threads are then still there. */
static void start_jvm(const char *end) {
    char *folder = request, *cpu = after(folder);
    int output = chdir(folder) == 0 ? open("output.log", O_WRONLY | O_CREAT | O_TRUNC, 0666) : -1;
    if (output < 0 || dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0) give_up("cannot write output.log");
    pretend_cpu(cpu);
    arguments.nOptions = 0;
    for (char *option = after(cpu); option < end; option = after(option)) {
        if (arguments.nOptions == MOST_OPTIONS) give_up("too many options");
        options[arguments.nOptions++].optionString = option;
    }
    sem_init(&agent_is_done, 0, 0);
    start_thread(run_jvm, NULL);
    while (sem_wait(&agent_is_done) != 0) continue;
}

/* A fork that learns becomes the zygote. It keeps what QEMU translated for this JVM, and nothing else of it. */
static void serve(int client, const char *end, bool learns) {
    if (learns) note_threads();
    alarm(MOST_SECONDS);
    start_jvm(end);
    send(client, "!", 1, MSG_NOSIGNAL);
    close(client);
    /* At an exit, QEMU would take its translations apart. */
    if (!learns) kill(getpid(), SIGKILL);
    end_later_threads();
    restore_snapshot();
    alarm(0);
}

/* Gives its size, or 0. */
static size_t read_request(int client) {
    struct ucred peer;
    if (getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 || peer.uid != geteuid()) return 0;
    ssize_t size = recv(client, request, sizeof request, MSG_WAITALL);
    return size > 0 && size < LONGEST_REQUEST && request[size - 1] == '\0' ? (size_t)size : 0;
}

static void serve_all(void) {
    unsigned count = 0;
    for (int client; (client = accept(STDIN_FILENO, NULL, NULL)) >= 0;) {
        size_t size = read_request(client);
        if (size == 1) shutdown(STDIN_FILENO, SHUT_RDWR);
        /* Other CPUs reach other code of the generators, but ever less of it. */
        bool learns = size > 1 && __builtin_popcount(++count) == 1;
        pid_t child = size > 1 ? fork() : -1;
        if (child == 0) {
            serve(client, request + size, learns);
            continue;
        }
        close(client);
        /* If that JVM dies, this zygote goes on. If not, the wait lasts until the socket is shut down. */
        if (learns && child > 0) waitpid(child, NULL, 0);
        while (waitpid(-1, NULL, WNOHANG) > 0) continue;
    }
}

int main(int, char **words) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    void *libjvm = load_at(words[2], (char *)strtoul(words[1], NULL, 16));
    if (libjvm == NULL || (create_java_vm = dlsym(libjvm, "JNI_CreateJavaVM")) == NULL) give_up(dlerror());
    note_threads();
    pthread_join(start_thread(load_libraries, words + 3), NULL);
    end_later_threads();
    take_snapshot();
    serve_all();
    /* So that their CPU time counts as that of whoever started the zygote. */
    while (wait(NULL) > 0) continue;
    _exit(0);
}
