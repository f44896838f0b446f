/* collect.h: runs the command of `run` or `tune` as one run. No failure of ours keeps it from
 * running. */
#ifndef CLIENT_CLI_COLLECT_H
#define CLIENT_CLI_COLLECT_H

#include "client/cli/command.h"

struct collection {
    const char *key;
    const char *name; /* optional */
    json_t *labels;   /* optional; the settings are added to them */
    json_t *settings; /* each name with its value as text */
    bool quiet;       /* says nothing when the command has ended */
};

/* Adds each --set of the call to `settings`. Returns 0 or EXIT_USAGE. */
int collect_read_settings(const struct invocation *call, json_t *settings);

/* Adds each KEY=VALUE of that option to `pairs`. Returns 0 or EXIT_USAGE. */
int collect_read_pairs(const struct invocation *call, const char *option, json_t *pairs);

/* Starts the collector if need be, and says why if it is not running soon. */
bool collect_await(const struct collector *collector);

/* Returns the command's wait status, as child_run() does. */
int collect_command(struct invocation *call, const struct collection *collection);

#endif
