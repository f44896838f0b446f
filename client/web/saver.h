/*
 * saver.h: gathers answers for a saved page, each under the request by which the page looks it up.
 * The first failure is printed and sticks. Every `body` and `params` is taken.
 */
#ifndef CLIENT_WEB_SAVER_H
#define CLIENT_WEB_SAVER_H

#include "client/answer/ask.h"
#include "common/span.h"

/* Arrays of the ids that some answers lead to. */
struct links {
    json_t *compiles;
    json_t *records;
};

struct saver {
    struct asker asker;
    json_int_t run;
    struct buf contents; /* JSON, which ends in the open array of answers */
    json_t *notes;
    /* These stay as they are while a helper shares them. */
    json_t *heading; /* the row of web/run */
    json_t *blank;   /* what each story starts as */
    json_t *remedies;
    json_t *kept;    /* the ids of the compiles that get a page */
    json_t *batches; /* arrays of the ids of the records that are kept */
    struct links of_run;
    struct links of_compiles;
};

void saver_keep(struct saver *saver, const char *name, json_t *body, struct span text);
void saver_fail(struct saver *saver, const char *why);

/* Takes `answer`, which is NULL after a failed query. */
void saver_keep_answer(struct saver *saver, struct links *links, const char *name, json_t *body,
                       json_t *answer);

void save_answer(struct saver *saver, const char *name, json_t *body);
json_t *saver_query_body(const char *query, json_t *params);
void save_rows(struct saver *saver, const char *query, json_t *params);
void save_text(struct saver *saver, const char *query, json_t *params);

/* The rows as the collector gives them, as a new array. */
json_t *saver_ask(struct saver *saver, const char *query, json_t *params);

/* Saves rows that are at hand as the answer to that query. */
void saver_keep_rows(struct saver *saver, const char *query, json_t *params, json_t *rows);
json_t *save_and_ask(struct saver *saver, const char *query, json_t *params);
void links_begin(struct saver *saver);

/* Adds them to `heir`, unless that is NULL. */
void links_end(struct links *links, struct links *heir);

/* Calls `run` with each index below `count`. For a large run, a second thread takes some. */
void saver_share_out(struct saver *saver, void (*run)(struct saver *, size_t), size_t count);

#endif
