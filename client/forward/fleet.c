/* fleet.c: fills in and runs the statements of sql/clickhouse. */
#include "client/forward/fleet.h"

#include "client/link/query.h"
#include "common/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    SCHEMA_VERSION = 1
};

const char *const fleet_derived_tables[] = {
    "compiles", "spans", "cache_lookups", "graph_breaks", "recompiles", "errors", NULL};
static const char *const raw_tables[] = {"nodes", "runs", "processes", NULL};
static const char *const finding_tables[] = {"findings", NULL};

/* What stands for each {name} in a statement. */
struct names {
    const char *db;
    const char *cluster;
    const char *table;
    const char *view;
    const char *store;
    const char *keeper_path; /* of this shard, if it has replicas */
    const char *replica;
};

bool fleet_name_is_plain(const char *name)
{
    return *name &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")];
}

static const char *text_of(const char *name)
{
    char *path = memory_format("clickhouse/%s.sql", name);
    const char *text = embedded_find(forward_sql, path)->text;
    free(path);
    return text;
}

static char *expand(const char *file, const struct names *names)
{
    const char *const pairs[][2] = {
        {"{db}", names->db},     {"{cluster}", names->cluster}, {"{table}", names->table},
        {"{view}", names->view}, {"{store}", names->store},     {"{identity}", text_of("identity")},
    };
    const size_t count = sizeof pairs / sizeof *pairs;
    struct buf out = {0};
    for (const char *at = text_of(file); *at;) {
        size_t i = 0;
        while (i < count && strncmp(at, pairs[i][0], strlen(pairs[i][0])) != 0)
            i++;
        if (i < count)
            buf_puts(&out, pairs[i][1]);
        else
            buf_putc(&out, *at);
        at += i < count ? strlen(pairs[i][0]) : 1;
    }
    return memory_check(out.failed ? NULL : out.data);
}

/* Replaces {engine} in a statement that creates a table, whose name is a part of its path. */
static char *with_engine(const char *statement, const struct names *names)
{
    const char *place = strstr(statement, "{engine}");
    if (!place)
        return memory_format("%s", statement);
    const char *table = strstr(statement, "EXISTS ") + strlen("EXISTS ");
    char *engine =
        names->keeper_path
            ? memory_format("ReplicatedReplacingMergeTree('%s/%.*s', '%s', version)",
                            names->keeper_path, (int)strcspn(table, " "), table, names->replica)
            : memory_format("ReplacingMergeTree(version)");
    char *whole = memory_format("%.*s%s%s", (int)(place - statement), statement, engine,
                                place + strlen("{engine}"));
    free(engine);
    return whole;
}

/* The HTTP interface takes one statement a request. */
static int run_file(const struct fleet *fleet, const char *file, const struct names *names,
                    struct buf *why)
{
    char *text = expand(file, names);
    int err = 0;
    for (char *at = text, *end; !err && (end = strstr(at, ";\n")); at = end + 1) {
        *end = '\0';
        char *statement = with_engine(at, names);
        err = server_query(fleet->server, statement, NULL, why);
        free(statement);
    }
    free(text);
    return err;
}

static int create_views(const struct fleet *fleet, struct names names, const char *const *tables,
                        const char *file, struct buf *why)
{
    int err = 0;
    for (; !err && *tables; tables++) {
        char *view = memory_format("%s%s", *tables, *names.cluster ? "_local" : "");
        names.table = *tables;
        names.view = view;
        err = run_file(fleet, file, &names, why);
        if (!err && *names.cluster)
            err = run_file(fleet, "cluster", &names, why);
        free(view);
    }
    return err;
}

/* Sets `*row` to NULL for an empty answer. */
static int read_row(const struct fleet *fleet, const char *file, struct names names, json_t **row,
                    struct buf *why)
{
    struct buf answer = {0};
    names.db = fleet->database;
    char *sql = expand(file, &names);
    int err = server_query(fleet->server, sql, &answer, why);
    *row = err ? NULL : json_loads(buf_text(&answer), 0, NULL);
    if (!err && answer.len && !json_is_object(*row)) {
        buf_puts(why, "the server's answer is not ClickHouse's; check --url");
        err = -EPROTO;
    }
    free(sql);
    buf_free(&answer);
    return err;
}

/* A NULL `cluster` accepts any. */
static int check_layout(struct fleet *fleet, const json_t *layout, const char *cluster,
                        struct buf *why)
{
    int64_t version = row_integer(layout, "schema_version");
    const char *found = row_text(layout, "cluster_name");
    if (version != SCHEMA_VERSION) {
        buf_printf(why,
                   "the schema in database %s is of version %" PRId64 ", and this forwarder writes "
                   "version %d; upgrade it, or name another --database",
                   fleet->database, version, SCHEMA_VERSION);
        return -EPROTO;
    }
    if (cluster && strcmp(cluster, found) != 0) {
        buf_printf(why, "database %s was set up for %s%s; name another --database", fleet->database,
                   *found ? "the cluster " : "one server", found);
        return -EEXIST;
    }
    fleet->sharded = *found;
    fleet->has_findings = row_integer(layout, "has_findings");
    server_set_features(fleet->server,
                        (struct server_features){row_integer(layout, "has_async"),
                                                 row_integer(layout, "has_deduplicate")});
    return 0;
}

int fleet_check(struct fleet *fleet, struct buf *why)
{
    json_t *layout = NULL;
    int err = read_row(fleet, "read_layout", (struct names){0}, &layout, why);
    if (!err)
        err = check_layout(fleet, layout, NULL, why);
    json_decref(layout);
    return err;
}

static int64_t quoted_integer(const json_t *row, const char *column)
{
    return strtoll(row_text(row, column), NULL, 10);
}

/* Runs `file` for each table of which read_engines.sql says `condition`. */
static int for_tables_that(const struct fleet *fleet, struct names names, const char *condition,
                           const char *file, struct buf *why)
{
    const char *const *const lists[] = {raw_tables, fleet_derived_tables, finding_tables};
    int err = 0;
    for (size_t i = 0; names.keeper_path && i < sizeof lists / sizeof *lists; i++) {
        for (const char *const *table = lists[i]; !err && *table; table++) {
            json_t *engines = NULL;
            names.table = *table;
            err = read_row(fleet, "read_engines", names, &engines, why);
            if (row_integer(engines, condition))
                err = run_file(fleet, file, &names, why);
            json_decref(engines);
        }
    }
    return err;
}

static int create_all(const struct fleet *fleet, struct names names, struct buf *why)
{
    int err = for_tables_that(fleet, names, "is_plain", "set_aside", why);
    if (!err)
        err = run_file(fleet, "tables", &names, why);
    if (!err)
        err = for_tables_that(fleet, names, "has_plain", "take_over", why);
    if (!err)
        err = create_views(fleet, names, raw_tables, "view_raw", why);
    if (!err)
        err = create_views(fleet, names, fleet_derived_tables, "view_derived", why);
    if (!err)
        err = create_views(fleet, names, finding_tables, "view_findings", why);
    return err ? err : run_file(fleet, "layout", &names, why);
}

static int create_in_cluster(const struct fleet *fleet, struct names names, struct buf *why)
{
    json_t *place = NULL;
    int err = read_row(fleet, "read_place", names, &place, why);
    bool replicated = quoted_integer(place, "replicas") > 1;
    char *path =
        memory_format("/compilog/%s/%" PRId64, names.cluster, quoted_integer(place, "shard"));
    if (!err && !place) {
        buf_printf(why, "the server's remote_servers have no cluster %s", names.cluster);
        err = -ENOENT;
    } else if (replicated && quoted_integer(place, "own") != 1) {
        buf_printf(why,
                   "this server must be in exactly one shard of cluster %s; see is_local in "
                   "system.clusters",
                   names.cluster);
        err = -EINVAL;
    } else if (!err) {
        names.keeper_path = replicated ? path : NULL;
        names.replica = row_text(place, "replica");
        err = create_all(fleet, names, why);
    }
    free(path);
    json_decref(place);
    return err;
}

int fleet_init(struct fleet *fleet, const char *cluster, struct buf *why)
{
    struct names names = {.db = fleet->database, .cluster = cluster};
    json_t *layout = NULL;
    /* This fails where there is no schema yet. Any other cause fails the next statement too. */
    read_row(fleet, "read_layout", names, &layout, why);
    buf_clear(why);
    int err = layout ? check_layout(fleet, layout, cluster, why) : 0;
    json_decref(layout);
    return err ? err : (*cluster ? create_in_cluster : create_all)(fleet, names, why);
}

int fleet_read_cursor(const struct fleet *fleet, const char *store, struct fleet_cursor *out,
                      struct buf *why)
{
    json_t *row = NULL;
    if (!fleet_name_is_plain(store)) {
        buf_puts(why, "the collector's database has no valid store_id");
        return -EINVAL;
    }
    int err = read_row(fleet, "read_cursor", (struct names){.store = store}, &row, why);
    if (!err)
        *out = (struct fleet_cursor){
            .version = quoted_integer(row, "at_version"),
            .generation = quoted_integer(row, "at_generation"),
            .event_id = quoted_integer(row, "at_event_id"),
            .revision = quoted_integer(row, "at_revision"),
            .resume_event_id = quoted_integer(row, "at_resume_event_id"),
        };
    json_decref(row);
    return err;
}

int fleet_insert(const struct fleet *fleet, const char *table, const struct buf *gzipped,
                 struct buf *why)
{
    char *name = memory_format("%s.%s_%s", fleet->database, table, fleet->sharded ? "in" : "rows");
    int err = server_insert(fleet->server, name, gzipped, why);
    free(name);
    return err;
}
