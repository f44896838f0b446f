/*
 * tally.h: numbers the commands that a launcher's variables do not tell apart. Needs libc alone.
 *
 * Nodes cannot ask each other. But tasks that run the same commands count the same, so each node
 * keeps a file of the commands that it has seen, and the number joins their parts.
 */
#ifndef COMMON_TALLY_H
#define COMMON_TALLY_H

#include <stdint.h>

/* All three are hashes. */
struct tally_entry {
    uint64_t launch;  /* what all nodes know the launch by */
    uint64_t task;    /* whose commands are counted */
    uint64_t command; /* the same for all processes of one command, and for no others */
};

/*
 * The command's place among its task's, from 1. A command that was seen before gets the same place
 * again, and its first `launch` back. With nowhere to count, every command is the first. `dir` is
 * as for local_disk_open().
 */
int tally_count(const char *dir, struct tally_entry *entry);

#endif
