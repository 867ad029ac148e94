/* What a command sees of the host's files. QEMU enforces which of the two 9p exports is writable. */
#include "view.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

static void mount_export(const char *tag, const char *place, unsigned long flags) {
    mkdir(place, 0755);
    /* With 9p's defaults, a JVM takes four times as long to start. */
    if (mount(tag, place, "9p", flags, "trans=virtio,version=9p2000.L,cache=loose,msize=512000") != 0) {
        fail("mount 9p (does the kernel have 9P_FS and NET_9P_VIRTIO?) on", place);
    }
}

void mount_host(void) {
    mount_export("host", "/.host", MS_RDONLY);
}

void mount_writable(void) {
    mount_export("writable", "/.writable", 0);
}

void unmount_writable(void) {
    if (umount("/.writable") != 0) fail("unmount", "the writable folder");
}

static void make_mount_point(const char *source, char *place) {
    for (char *slash = place; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(place, 0755);
    }
    struct stat status;
    if (stat(source, &status) != 0) fail("find", source);
    S_ISDIR(status.st_mode) ? mkdir(place, 0755) : mknod(place, S_IFREG | 0644, 0);
}

void enter_view(char **binds) {
    if (unshare(CLONE_NEWNS) != 0) fail("make", "a mount namespace");
    for (; binds[0] != NULL; binds += 2) {
        make_mount_point(binds[0], binds[1]);
        if (mount(binds[0], binds[1], NULL, MS_BIND, NULL) != 0) fail("share", binds[1]);
    }
    if (umount2("/.host", MNT_DETACH) != 0 || umount2("/.writable", MNT_DETACH) != 0) fail("hide", "the exports");
}
