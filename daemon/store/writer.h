/* writer.h: the thread that owns the store. These calls are the loop's. */
#ifndef DAEMON_STORE_WRITER_H
#define DAEMON_STORE_WRITER_H

#include "daemon/store/store.h"

struct writer;

/* Borrows `store` until writer_stop(). Returns NULL, having logged why, on failure. */
struct writer *writer_start(struct store *store, const struct config *config);

/* Commits what was submitted and ends the thread. False if something could not be stored. */
bool writer_stop(struct writer *writer);

/* Also frees the records that were never collected. */
void writer_free(struct writer *writer);

/*
 * Takes the records. None is ever dropped: while the disk fails, they wait. One that `may_pass` is
 * stored ahead of a flood, with what waits of its stream.
 */
void writer_submit(struct writer *writer, struct record_list *records);

/* Readable when there are records to collect or the stats have changed. */
int writer_fd(const struct writer *writer);

/* Moves the finished records to `records`. Those of streams come back in order. */
void writer_collect(struct writer *writer, struct record_list *records);

void writer_stats(struct writer *writer, struct store_stats *out);
void writer_configure(struct writer *writer, const struct config *config);

/* How long the writer has been in one piece of work; 0 while it waits. */
int64_t writer_busy_us(struct writer *writer);

#endif
