/*
 * relay.h: carries the compiler's stderr to ours, through `struct messages`.
 *
 * The compiler gets a pseudo-terminal where we have a terminal, so that it chooses the same
 * colours. Where our stdout and stderr are one file it gets one as well, which keeps their order.
 */
#ifndef CLIENT_CC_RELAY_H
#define CLIENT_CC_RELAY_H

#include "client/native/messages.h"

#include <signal.h>

struct relay {
    int read_fd; /* -1 when there is nothing to read */
    int write_fd;
    bool takes_stdout;
    bool discards; /* our stderr takes no more */
    struct messages *messages;
    const volatile sig_atomic_t *interrupted; /* once set, a stuck reader is not waited for */
    struct buf shown;
};

/* Cannot fail: with no `messages`, stderr or free descriptor, the compiler writes straight out. */
void relay_open(struct relay *relay, struct messages *messages,
                const volatile sig_atomic_t *interrupted);

/* After the fork: the first in the child, the second in the parent. */
void relay_attach(const struct relay *relay);
void relay_detach(struct relay *relay);

/* Carries what can be read now. Returns whether there was any. */
bool relay_step(struct relay *relay);

/* Once the compiler has ended: carries the rest and releases the relay. */
void relay_finish(struct relay *relay);

#endif
