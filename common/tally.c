/* tally.c: keeps the entries in the file `launches`, oldest first. */
#include "common/tally.h"

#include "common/local_disk.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    MAX_ENTRIES = 16384,
    LOCK_TRIES = 400,
    LOCK_PAUSE_MS = 5
};

/* A holder that was stopped must not stop our host too. */
static void lock_briefly(int fd)
{
    for (int i = 0; i < LOCK_TRIES && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK; i++)
        poll(NULL, 0, LOCK_PAUSE_MS);
}

static void append(int fd, struct tally_entry *all, size_t count)
{
    size_t first = count - 1;
    if (count > MAX_ENTRIES) {
        first = 0;
        all += count - MAX_ENTRIES / 2;
        count = MAX_ENTRIES / 2;
        if (ftruncate(fd, 0) < 0)
            return;
    }
    /* A full disk leaves the command uncounted, which nothing here could mend. */
    (void)!pwrite(fd, all + first, (count - first) * sizeof *all, (off_t)(first * sizeof *all));
}

static int count_in(int fd, struct tally_entry *all, struct tally_entry *entry)
{
    ssize_t got = pread(fd, all, MAX_ENTRIES * sizeof *all, 0);
    size_t count = got > 0 ? (size_t)got / sizeof *all : 0;
    size_t own = 0;
    while (own < count && all[own].command != entry->command)
        own++;
    if (own == count)
        all[own] = *entry;
    *entry = all[own];

    int place = 1;
    for (size_t i = 0; i < own; i++)
        place += all[i].launch == entry->launch && all[i].task == entry->task;
    if (own == count)
        append(fd, all, count + 1);
    return place;
}

int tally_count(const char *dir, struct tally_entry *entry)
{
    int fd = local_disk_open(dir, "launches");
    if (fd < 0)
        return 1;
    lock_briefly(fd);
    struct tally_entry *all = calloc(MAX_ENTRIES + 1, sizeof *all);
    int place = all ? count_in(fd, all, entry) : 1;
    free(all);
    /* A fork in another thread may share the descriptor, so closing it need not unlock. */
    flock(fd, LOCK_UN);
    close(fd);
    return place;
}
