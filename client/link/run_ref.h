/* run_ref.h: finds the run that a RUN argument means. */
#ifndef CLIENT_LINK_RUN_REF_H
#define CLIENT_LINK_RUN_REF_H

#include "client/link/query.h"
#include "common/buf.h"

#include <jansson.h>

/*
 * `ref` is an id, a name or a key, and NULL stands for any. Of several runs, the caller's own come
 * first, then the newest. Returns its row of `runs` as a new object, or NULL with a cause in `why`.
 */
json_t *run_find(struct query_session *session, const char *ref, struct buf *why);

#endif
