/* ingest.h: everything between the ingest socket or the spool and the writer. Loop thread only. */
#ifndef DAEMON_INGEST_INGEST_H
#define DAEMON_INGEST_INGEST_H

#include "daemon/ingest/spool.h"
#include "daemon/store/writer.h"

#include <event2/event.h>

struct ingest;

struct ingest_setup {
    struct event_base *base;
    const struct config *config; /* read afresh each time, so a reload takes effect */
    struct writer *writer;
    struct marks *marks;
    const char *spool_path;
    const char *state_path;
    int lock_fd;   /* borrowed, for notes to the next daemon */
    int listen_fd; /* taken, even on failure */
    /* Called with each change in the writer's stats. */
    void (*stored)(void *context, const struct store_stats *stats);
    void *context;
};

struct ingest_stats {
    int64_t connections;
    struct path_counts by_socket;
    struct path_counts by_spool;
    int64_t queue_bytes;
    int64_t spool_files;
    int64_t spool_file_bytes;
    const char *problem; /* empty if none */
};

/* Returns NULL, having logged why, on failure. */
struct ingest *ingest_new(const struct ingest_setup *setup);

/* Only after writer_stop(). */
void ingest_free(struct ingest *ingest);

/* Queues a record of the caller's own behind all that was read so far. */
void ingest_submit(struct ingest *ingest, struct record *record);

struct ingest_stats ingest_stats(struct ingest *ingest);

/* Whether no client is connected, alive or waiting to be stored. */
bool ingest_is_idle(const struct ingest *ingest);

/* Stops accepting, reads what was already sent, and breaks the loop once that is committed. */
void ingest_stop(struct ingest *ingest, bool take_backlog);

#endif
