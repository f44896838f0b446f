/* fleet.h: the fleet's schema on a server, and a store's cursor in it. Fails as server.h does. */
#ifndef CLIENT_FORWARD_FLEET_H
#define CLIENT_FORWARD_FLEET_H

#include "client/forward/server.h"
#include "common/embedded.h"

#include <stdint.h>

/* sql/clickhouse and sql/forward. */
extern const struct embedded_file forward_sql[];

/* The tables whose rows are derived from events. Ends with NULL. */
extern const char *const fleet_derived_tables[];

struct fleet {
    struct server *server;
    const char *database;
    bool sharded;      /* set by fleet_check() */
    bool has_findings; /* a schema from version 0.1.0 lacks them until --init runs again */
};

/* What the fleet has of one store. */
struct fleet_cursor {
    int64_t version; /* of the cursor's own row */
    int64_t generation;
    int64_t event_id;        /* derived rows are there up to this event */
    int64_t revision;        /* runs and processes are there up to this one */
    int64_t resume_event_id; /* how far a rebuild must get before its rows replace the old */
};

/* Whether a name can stand in a statement as it is. */
bool fleet_name_is_plain(const char *name);

/* Creates what is missing. `cluster` is "" for one server. */
int fleet_init(struct fleet *fleet, const char *cluster, struct buf *why);

/* Checks that the schema is there, and of our version. */
int fleet_check(struct fleet *fleet, struct buf *why);

/* All zeros for a store that the fleet does not know. */
int fleet_read_cursor(const struct fleet *fleet, const char *store, struct fleet_cursor *out,
                      struct buf *why);

int fleet_insert(const struct fleet *fleet, const char *table, const struct buf *gzipped,
                 struct buf *why);

#endif
