/*
 * compose.h: the answers that take more than one query. Most are those of client/answer.
 *
 * Each borrows the page's request and returns a new value: a JSON null if a run or record that it
 * names is not there, or NULL after a failed query.
 */
#ifndef CLIENT_WEB_COMPOSE_H
#define CLIENT_WEB_COMPOSE_H

#include "client/link/query.h"

/* Given the parameters of web/runs.sql as "params": its rows, each with a summary and caches. */
json_t *compose_runs(struct query_session *session, json_t *request);

/* Given "run". */
json_t *compose_report(struct query_session *session, json_t *request);
json_t *compose_ranks(struct query_session *session, json_t *request);

/* Given "run", and perhaps "against". */
json_t *compose_why_miss(struct query_session *session, json_t *request);

/* Given the runs "old" and "new". */
json_t *compose_diff(struct query_session *session, json_t *request);

/* Given "compile". */
json_t *compose_story(struct query_session *session, json_t *request);

/* Given the records "old" and "new": a unified diff. Graphs are tidied first, unless "exact". */
json_t *compose_text_diff(struct query_session *session, json_t *request);

#endif
