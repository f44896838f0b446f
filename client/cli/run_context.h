/* run_context.h: what `compilog run` records of a command, and what it tells the command. */
#ifndef CLIENT_CLI_RUN_CONTEXT_H
#define CLIENT_CLI_RUN_CONTEXT_H

#include "client/link/collector.h"
#include "common/buf.h"

/* Appends a key that no other run has. */
void run_context_new_key(struct buf *key);

/* The script or module that `argv` runs, or else its program. Points into `argv`. */
const char *run_context_name(char **argv);

/* Appends the commit that is checked out in the working directory, if there is one. */
void run_context_commit(struct buf *commit);

/* Sets the variables that make the programs we start report to `collector`, which may be NULL. */
void run_context_export(const struct collector *collector, const char *key);

#endif
