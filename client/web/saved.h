/* saved.h: writes the page, with one run's answers, as a file that needs no collector. */
#ifndef CLIENT_WEB_SAVED_H
#define CLIENT_WEB_SAVED_H

#include "client/link/query.h"

#include <stdio.h>

/* Prints what it leaves out, and its failure. Returns 0 or a negative number. */
int saved_write(struct query_session *session, int64_t run_id, FILE *out);

#endif
