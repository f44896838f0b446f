/* send.h: passes a file of protocol lines to the collector, and says which were refused. */
#ifndef CLIENT_IMPORT_SEND_H
#define CLIENT_IMPORT_SEND_H

#include "client/link/input.h"

struct send_options {
    const char *socket_path;
    const char *run_key; /* or NULL; a hello in the input comes first */
    /* Gets each refusal that the collector reports. `line` is 0 if it is not of a line. */
    void (*refused)(void *context, int64_t line, const char *reason);
    /* Told if the input opens like JSON that is not one object a line. */
    void (*misshapen)(void *context);
    void *context;
};

/* Returns 0 once all is committed, with the number of refusals in `*refused`, or -errno. */
int send_input(const struct send_options *options, struct input *input, int64_t *refused);

#endif
