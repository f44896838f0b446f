/* answer.h: what the page may ask for. Answering blocks, and knows nothing of HTTP. */
#ifndef CLIENT_WEB_ANSWER_H
#define CLIENT_WEB_ANSWER_H

#include "client/link/query.h"

#include <stdio.h>

enum answer_outcome {
    ANSWER_GIVEN,
    ANSWER_REFUSED,
    ANSWER_NO_COLLECTOR
};

struct asking;

struct question {
    const char *name;
    int (*answer)(struct asking *asking); /* returns 0 or -errno; if NULL, `compose` answers */
    json_t *(*compose)(struct query_session *session, json_t *request);
    const char *type; /* the media type, unless it is JSON */
    bool may_be_slow;
};

/* NULL if there is none of that name. */
const struct question *question_find(const char *name);

/*
 * Writes the answer to `out`, a file, or else {"error","offset"} alone. Starts a private collector
 * that has exited, unless `request` has "passive": true.
 */
enum answer_outcome answer_write(const struct question *question, const struct collector *collector,
                                 json_t *request, FILE *out);

/* Writes the answer through a session that is open. Returns NULL, or else why it could not. */
const char *answer_ask(const struct question *question, struct query_session *session,
                       json_t *request, FILE *out);

#endif
