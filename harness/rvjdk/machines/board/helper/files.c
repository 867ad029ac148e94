/* rvjdk's folder has
     objects/   each file that the host has sent, named by its contents
     trees/     folders of hard links to those, named by their listings
     runs/      a folder for each command, with a lock that is held while its helper lives
   An object or a tree is made in a run's folder and then put in place, so that several users can share the folder. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "helper.h"

/* Each file from the host gets this time, so any other time shows a change. */
enum { STAMP = 1000000000 };
enum { OPEN_FOLDERS = 32, UNUSED_SECONDS = 3 * 24 * 60 * 60, LEAST_FREE = 16 << 20 };

static char run_folder[] = "runs/XXXXXX";
static bool has_run_folder;
static struct {
    long long files, bytes;
    bool is_changed;
} found;

static char *in_folder(const char *folder, const char *name) {
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0) fail("name", name);
    return path;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) { return remove(path), 0; }
static void remove_tree(const char *path) { nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT); }

/* Returns its descriptor, or -1 if another process holds it. */
static int lock(const char *path, int how) {
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file >= 0 && flock(file, how) != 0) close(file), file = -1;
    return file;
}

static void make_parents(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        if (mkdir(path, 0700) != 0 && errno != EEXIST) fail("make", path);
    }
}

const char *make_run_folder(void) {
    /* Until it has its lock, a new folder looks like one that was left behind. */
    int all = lock("lock", LOCK_SH);
    make_parents(run_folder);
    has_run_folder = all >= 0 && mkdtemp(run_folder) != NULL;
    if (!has_run_folder || lock(in_folder(run_folder, "lock"), LOCK_EX) < 0) fail("make", "a folder in runs");
    close(all);
    return run_folder;
}

void remove_run_folder(void) {
    if (has_run_folder) remove_tree(run_folder);
    has_run_folder = false;
}

static bool is_left_behind(const char *path) {
    int file = lock(in_folder(path, "lock"), LOCK_EX | LOCK_NB);
    return close(file) == 0;
}

static bool is_unused(const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_nlink > 1)) return false;
    return time(NULL) - status.st_atime > UNUSED_SECONDS;
}

static void remove_each(const char *folder, bool (*is_due)(const char *)) {
    DIR *entries = opendir(folder);
    for (struct dirent *entry; entries != NULL && (entry = readdir(entries)) != NULL;) {
        char *path = in_folder(folder, entry->d_name);
        if (entry->d_name[0] != '.' && is_due(path)) remove_tree(path);
        free(path);
    }
    if (entries != NULL) closedir(entries);
}

void remove_unused(void) {
    int all = lock("lock", LOCK_EX | LOCK_NB);
    if (all < 0) return;
    remove_each("runs", is_left_behind);
    /* Only if nothing runs, since a board's clock may jump by years when it learns the time. */
    if (rmdir("runs") == 0) {
        remove_each("trees", is_unused);
        remove_each("objects", is_unused);
    }
    close(all);
}

static int count_entry(const char *, const struct stat *status, int kind, struct FTW *) {
    if (kind == FTW_D) return 0;
    found.files++;
    found.bytes += status->st_size;
    found.is_changed |= kind != FTW_F || status->st_mtime != STAMP;
    return 0;
}

/* Whether it is there, with that many files and bytes, and unchanged. Otherwise it goes, to be sent again. */
static bool is_whole(const char *path, long long files, long long bytes) {
    found = (typeof(found)){0};
    if (nftw(path, count_entry, OPEN_FOLDERS, FTW_PHYS) != 0) return false;
    if (found.files != files || found.bytes != bytes || found.is_changed) return remove_tree(path), false;
    utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}}, 0);
    return true;
}

static void answer_survey(size_t size) {
    static bool answers[LONGEST_MESSAGE];
    size_t count = 0;
    for (char *cursor = message; cursor < message + size; count++) {
        char *path = take_word(&cursor), *files = take_word(&cursor), *bytes = take_word(&cursor);
        answers[count] = is_whole(path, atoll(files), atoll(bytes));
    }
    send_message('S', answers, count);
}

static int create(char *path, const char *mode) {
    make_parents(path);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (mode_t)atoi(mode));
    if (file < 0) fail("make", path);
    return file;
}

static void finish(int file) {
    if (futimens(file, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_sec = STAMP}}) != 0 || close(file) != 0) fail("write", "a file");
}

static void append(int file, size_t size) {
    for (char *at = message; at < message + size;) {
        ssize_t done = write(file, at, (size_t)(message + size - at));
        if (done < 0) fail("write", "a file");
        at += done;
    }
}

static void copy(const char *source, int to) {
    int from = open(source, O_RDONLY | O_CLOEXEC);
    for (ssize_t done; (done = sendfile(to, from, NULL, 1 << 30)) != 0;) {
        if (done < 0) fail("copy", source);
    }
    close(from);
    finish(to);
}

/* If another user was quicker, theirs stays: they may be making a link to it just now. */
static void put_in_place(const char *made, char *place) {
    struct stat status;
    make_parents(place);
    bool is_folder = stat(made, &status) == 0 && S_ISDIR(status.st_mode);
    if ((is_folder ? rename : link)(made, place) != 0 && errno != ENOTEMPTY && errno != EEXIST) fail("make", place);
}

void handle_file_message(struct header header) {
    static int file = -1;
    if (header.type == 'B') return header.size > 0 ? append(file, header.size) : finish(file); /* an empty one ends the file */
    if (header.type == 'S') return answer_survey(header.size); /* triples of a path, its files and its bytes */
    char *cursor = message, *first = take_word(&cursor), *second = take_word(&cursor);
    switch (header.type) {
    case 'D': /* a folder */
        return make_parents(in_folder(first, ""));
    case 'F': /* a file and its mode */
        file = create(first, second);
        return;
    case 'C': /* an object, its copy, and the copy's mode */
        return copy(first, create(second, cursor));
    case 'L': /* an object and its link */
        make_parents(second);
        if (link(first, second) != 0) fail("make the hard link", second);
        return;
    case 'Y': /* so that a loss of power leaves no object without its contents */
        if (syncfs(open(".", O_RDONLY | O_CLOEXEC)) != 0) fail("write", "the files to the disk");
        return;
    case 'M': /* an old and a new name */
        return put_in_place(first, second);
    }
}

static int send_if_new(const char *path, const struct stat *status, int kind, struct FTW *) {
    static char chunk[CHUNK];
    if (kind != FTW_F || !S_ISREG(status->st_mode) || status->st_mtime == STAMP) return 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    send_message('F', path, strlen(path));
    for (ssize_t size = 1; size > 0;) {
        if ((size = read(file, chunk, sizeof chunk)) < 0) fail("read", path);
        send_message('B', chunk, (size_t)size);
    }
    return close(file), 0;
}

void send_new_files(void) {
    /* A program that met a full disk has shown nothing about the JDK. */
    struct statvfs disk;
    if (statvfs(".", &disk) == 0 && disk.f_blocks > 0 && (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize < LEAST_FREE) {
        errno = ENOSPC;
        fail("keep", "16 MiB free");
    }
    if (nftw(in_folder(run_folder, "w"), send_if_new, OPEN_FOLDERS, FTW_PHYS) != 0) fail("read", run_folder);
}
