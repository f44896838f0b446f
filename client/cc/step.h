/* step.h: one call of the launcher, from its command line to its last record. */
#ifndef CLIENT_CC_STEP_H
#define CLIENT_CC_STEP_H

#include "client/native/record.h"

/*
 * Runs the command in `argv`, and records it. Returns 0 with the command's wait status, or -errno
 * if it could not be started.
 */
int step_run(char *const *argv, const struct record_sink *sink, int *status);

#endif
