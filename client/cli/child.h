/* child.h: runs a program as if the user had typed it, and ends this process the way it ended. */
#ifndef CLIENT_CLI_CHILD_H
#define CLIENT_CLI_CHILD_H

#include <sys/types.h>

/* As in a shell. */
enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128
};

/*
 * Runs `argv`, passes signals on to it, and returns its wait status. One that cannot be run gets a
 * message and exits 126 or 127, as in a shell. The signals stay blocked afterwards, so that
 * nothing comes between the caller and child_mirror().
 */
int child_run(char **argv);

/* While a command runs, another child of ours gets SIGTERM when we are asked to stop. 0 for none.
 */
void child_tell_of_stops(pid_t pid);

/* The signal that has asked us to stop since the first child_run(), or 0. */
int child_stop_signal(void);

/* The status as a shell reports it: 128 + N after signal N. */
int child_exit_code(int wait_status);

/* Dies of the child's signal, since a shell stops a loop only then. Else returns its exit code. */
int child_mirror(int wait_status);

#endif
