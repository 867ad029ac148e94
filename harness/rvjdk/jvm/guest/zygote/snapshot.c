#include "snapshot.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../fail.h"
#include "../pages.h"

enum { MOST_AREAS = 1024, MOST_PAGES = 16384 };

struct area {
    uintptr_t start, variable_start, end;
    /* Whether a JVM may change it: it is writable, or only reserved. */
    bool is_variable;
    int protection;
    /* Its pages that are not all zeros. */
    size_t first_page, last_page;
};

extern const char __ehdr_start[], _end[];

static struct area kept[MOST_AREAS];
static size_t kept_count, page_count;
static void *places[MOST_PAGES];
static char pages[MOST_PAGES][PAGE];
static struct sigaction actions[NSIG];
static long program_break;
static int first_free_file;

/* In ascending order. */
static size_t read_areas(struct area *areas) {
    FILE *maps = fopen("/proc/self/maps", "r");
    if (maps == NULL) give_up("cannot read /proc/self/maps");
    size_t count = 0;
    for (char mode[5]; fscanf(maps, "%lx-%lx %4s%*[^\n]", &areas[count].start, &areas[count].end, mode) == 3;) {
        areas[count].is_variable = mode[0] != 'r' || mode[1] == 'w';
        areas[count].protection = mode[1] == 'w' ? PROT_READ | PROT_WRITE : PROT_NONE;
        if (++count == MOST_AREAS) give_up("too many mappings");
    }
    fclose(maps);
    return count;
}

static void save_pages(struct area *area) {
    static const char zeros[PAGE];
    area->first_page = page_count;
    for (uintptr_t page = area->variable_start; page < area->end; page += PAGE) {
        if (memcmp((void *)page, zeros, PAGE) == 0) continue;
        if (page_count == MOST_PAGES) give_up("too much writable memory");
        places[page_count] = (void *)page;
        memcpy(pages[page_count++], (void *)page, PAGE);
    }
    area->last_page = page_count;
}

/* The area may be the C library's own, so nothing may come between the two steps. */
static void restore_pages(const struct area *area) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
    size_t size = area->end - area->variable_start;
    if (mmap((void *)area->variable_start, size, area->protection, flags, -1, 0) == MAP_FAILED) __builtin_trap();
    for (size_t i = area->first_page; i < area->last_page; i++) memcpy(places[i], pages[i], PAGE);
}

void take_snapshot(void) {
    close(first_free_file = open("/", O_RDONLY));
    for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &actions[number]);
    kept_count = read_areas(kept);
    program_break = syscall(SYS_brk, 0);
    uintptr_t stack = (uintptr_t)__builtin_frame_address(0);
    uintptr_t own_end = ((uintptr_t)_end + PAGE - 1) / PAGE * PAGE;
    for (struct area *area = kept; area < kept + kept_count; area++) {
        /* The heap may be listed with this program's variables. */
        bool is_own = area->start >= (uintptr_t)__ehdr_start && area->start < own_end;
        area->variable_start = is_own ? own_end : area->start;
        if (area->variable_start >= area->end || (stack >= area->start && stack < area->end)) area->is_variable = false;
        if (area->is_variable && area->protection != PROT_NONE) save_pages(area);
    }
}

static void unmap(uintptr_t start, uintptr_t end) {
    if (start < end && munmap((void *)start, end - start) != 0) give_up("cannot unmap what a JVM has left");
}

void restore_snapshot(void) {
    static struct area now[MOST_AREAS];
    syscall(SYS_brk, program_break);
    for (const struct area *area = kept; area < kept + kept_count; area++) {
        if (area->is_variable) restore_pages(area);
    }
    size_t count = read_areas(now);
    unmap(now[0].start, kept[0].start);
    for (size_t i = 0; i < kept_count; i++) unmap(kept[i].end, i + 1 < kept_count ? kept[i + 1].start : now[count - 1].end);
    for (int number = 1; number < NSIG; number++) sigaction(number, &actions[number], NULL);
    closefrom(first_free_file);
}
