/* process.h: the daemon's helpers, and names by which a later daemon can tell who still lives. */
#ifndef DAEMON_BASE_PROCESS_H
#define DAEMON_BASE_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Its pid, its start in ticks since boot (0 if /proc hides it), and the machine's uptime. */
struct process_name {
    char text[64];
};

/* The text is empty for a pid of 0, which the kernel gives for a peer that we cannot see. */
struct process_name process_name_of(pid_t pid);

/* Where /proc hides it, any process with its pid passes for it. */
bool process_lives(const char *name);

/* Has this process die with the daemon, and give way to ingest. */
void process_become_helper(void);

#endif
