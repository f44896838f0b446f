/* profile.c: nests a compile's spans, works out their self times, and sends them in chunks. */
#include "client/native/profile.h"

#include "client/native/names.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Twice the compilers' default limit on nested instantiations. */
enum {
    MAX_RECURSION_SEARCH = 2048
};

enum role {
    ROLE_NONE,
    ROLE_HEADER,
    ROLE_TEMPLATE,
    ROLE_FUNCTION,
    ROLE_COUNT,
};

/* A span's place among the others. An index of -1 is none. */
struct node {
    enum role role;
    ptrdiff_t parent;
    /* Includes cut across the parser's spans, so each role also has a tree of its own. */
    ptrdiff_t role_parent;
    ptrdiff_t below; /* on the stack of spans that have begun */
    int64_t depth;
    int64_t role_depth;
    int64_t self_us;
    int64_t role_self_us;
    uint64_t set_hash;
};

static size_t add_text(struct profile *profile, const char *text)
{
    size_t offset = profile->strings.len;
    names_put_bounded(&profile->strings, text, PROFILE_MAX_TEXT_BYTES);
    buf_putc(&profile->strings, '\0');
    return offset;
}

void profile_add(struct profile *profile, const char *name, const char *detail,
                 struct span_time time)
{
    struct span span = {.time = time, .name = add_text(profile, name)};
    span.detail = add_text(profile, detail);
    if (!profile->strings.failed)
        buf_append(&profile->spans, &span, sizeof span);
}

size_t profile_count(const struct profile *profile)
{
    return profile->spans.len / sizeof(struct span);
}

struct span *profile_span(const struct profile *profile, size_t index)
{
    return (struct span *)(void *)profile->spans.data + index;
}

const char *profile_text(const struct profile *profile, size_t offset)
{
    return profile->strings.data + offset;
}

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    if (a->time.thread != b->time.thread)
        return a->time.thread < b->time.thread ? -1 : 1;
    if (a->time.start_us != b->time.start_us)
        return a->time.start_us < b->time.start_us ? -1 : 1;
    if (a->time.duration_us != b->time.duration_us)
        return a->time.duration_us > b->time.duration_us ? -1 : 1;
    /* clang writes a span when it ends, so of two alike the later is the outer. */
    return (a->name < b->name) - (a->name > b->name);
}

void profile_sort(struct profile *profile)
{
    if (profile_count(profile))
        qsort(profile->spans.data, profile_count(profile), sizeof(struct span), compare_spans);
}

static const struct span_time *time_at(const struct profile *profile, ptrdiff_t index)
{
    return &profile_span(profile, (size_t)index)->time;
}

static int64_t end_us(const struct span_time *time)
{
    return time->start_us + time->duration_us;
}

/* clang 9 rounds starts and lengths apart, so a child may end a microsecond late. */
static bool holds(const struct span_time *outer, const struct span_time *inner)
{
    return outer->thread == inner->thread && inner->start_us < end_us(outer) &&
           end_us(inner) <= end_us(outer) + 1;
}

static enum role role_of(const char *name)
{
    if (strcmp(name, "Source") == 0)
        return ROLE_HEADER;
    if (strcmp(name, "InstantiateClass") == 0 || strcmp(name, "InstantiateFunction") == 0)
        return ROLE_TEMPLATE;
    return strcmp(name, "OptFunction") == 0 ? ROLE_FUNCTION : ROLE_NONE;
}

static void link_parents(const struct profile *profile, struct node *nodes, ptrdiff_t count)
{
    ptrdiff_t last_of_role[ROLE_COUNT] = {-1, -1, -1, -1};
    for (ptrdiff_t i = 0; i < count; i++) {
        const struct span *span = profile_span(profile, (size_t)i);
        struct node *node = &nodes[i];
        ptrdiff_t up = i - 1;
        while (up >= 0 && !holds(time_at(profile, up), &span->time))
            up = nodes[up].parent;
        node->parent = up;
        node->depth = up < 0 ? 0 : nodes[up].depth + 1;

        node->role = role_of(profile_text(profile, span->name));
        up = last_of_role[node->role];
        while (up >= 0 && !holds(time_at(profile, up), &span->time))
            up = nodes[up].role_parent;
        last_of_role[node->role] = i;
        node->role_parent = up;
        node->role_self_us = span->time.duration_us;
        if (up < 0)
            continue;
        node->role_depth = nodes[up].role_depth + 1;
        int64_t rest_us = nodes[up].role_self_us - span->time.duration_us;
        nodes[up].role_self_us = rest_us > 0 ? rest_us : 0;
    }
}

/*
 * Gives each instant to the span that began last among those open. Self times then add up to the
 * time covered, even where spans overlap without nesting.
 */
static void share_time(const struct profile *profile, struct node *nodes, ptrdiff_t count)
{
    ptrdiff_t top = -1;
    int64_t now_us = 0;
    for (ptrdiff_t i = 0; i <= count; i++) {
        bool same_thread =
            i > 0 && i < count && time_at(profile, i)->thread == time_at(profile, i - 1)->thread;
        int64_t until_us = same_thread ? time_at(profile, i)->start_us : INT64_MAX;
        while (top >= 0 && now_us < until_us) {
            int64_t top_end_us = end_us(time_at(profile, top));
            int64_t stop_us = top_end_us < until_us ? top_end_us : until_us;
            if (stop_us > now_us) {
                nodes[top].self_us += stop_us - now_us;
                now_us = stop_us;
            }
            if (top_end_us <= until_us)
                top = nodes[top].below;
        }
        if (i < count) {
            nodes[i].below = top;
            top = i;
            now_us = time_at(profile, i)->start_us;
        }
    }
}

static uint64_t hash_text(const char *text)
{
    uint64_t hash = UINT64_C(14695981039346656037);
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(1099511628211);
    return hash;
}

/* Whether an instantiation of the same set encloses this one, and so holds its time already. */
static bool is_recursive(const struct node *nodes, const struct node *node)
{
    ptrdiff_t up = node->role_parent;
    for (int steps = 0; up >= 0 && steps < MAX_RECURSION_SEARCH; steps++) {
        if (nodes[up].set_hash == node->set_hash)
            return true;
        up = nodes[up].role_parent;
    }
    return false;
}

static void put_text(struct buf *row, const char *text)
{
    buf_putc(row, ',');
    if (*text)
        buf_put_json_string(row, text, strlen(text));
    else
        buf_puts(row, "null");
}

static void put_role(struct buf *row, const char *detail, struct node *nodes, struct node *node)
{
    struct buf name = {0};
    struct buf set = {0};
    if (node->role == ROLE_HEADER) {
        names_put_clean_path(&name, detail);
        put_text(row, buf_text(&name));
        buf_printf(row, ",%" PRId64 ",%td,%" PRId64, node->role_self_us, node->role_parent,
                   node->role_depth);
    } else if (node->role == ROLE_TEMPLATE) {
        names_put_set(&set, detail);
        node->set_hash = hash_text(buf_text(&set));
        put_text(row, buf_text(&set));
        buf_printf(row, ",%" PRId64 ",%d", node->role_self_us, is_recursive(nodes, node));
    } else if (node->role == ROLE_FUNCTION) {
        names_put_demangled(&name, detail, PROFILE_MAX_TEXT_BYTES);
        names_put_set(&set, buf_text(&name));
        put_text(row, buf_text(&set));
        put_text(row, buf_text(&name));
    }
    row->failed |= name.failed || set.failed;
    buf_free(&name);
    buf_free(&set);
}

static int send_chunk(const struct profile *profile, struct node *nodes, size_t first,
                      const struct record_sink *sink)
{
    struct native_record record = {.kind = "spans", .time_us = profile->origin_us};
    struct buf *rows = &record.payload;
    record_put_integer(&record.data, "first", (int64_t)first);
    for (size_t i = first; i < profile_count(profile) && i - first < PROFILE_CHUNK_SPANS; i++) {
        const struct span *span = profile_span(profile, i);
        struct node *node = &nodes[i];
        buf_printf(rows, "%c[%td,%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64,
                   i == first ? '[' : ',', node->parent, node->depth, span->time.start_us,
                   span->time.duration_us, node->self_us);
        put_text(rows, profile_text(profile, span->name));
        put_text(rows, profile_text(profile, span->detail));
        put_role(rows, profile_text(profile, span->detail), nodes, node);
        buf_putc(rows, ']');
    }
    buf_putc(rows, ']');
    return record_send_whole(sink, &record);
}

static int send_summary(const struct profile *profile, const struct record_sink *sink)
{
    struct buf data = {0};
    record_put_integer(&data, "spans", (int64_t)profile_count(profile));
    record_put_integer(&data, "frontend_us", profile->frontend_us);
    record_put_integer(&data, "backend_us", profile->backend_us);
    if (profile->passes.len) {
        record_put_key(&data, "passes");
        buf_printf(&data, "[%s]", profile->passes.data);
    }
    return record_send(sink, "profile", profile->origin_us, &data);
}

int profile_send(struct profile *profile, const struct record_sink *sink)
{
    size_t count = profile_count(profile);
    if (profile->spans.failed || profile->strings.failed || profile->passes.failed)
        return -ENOMEM;
    struct node *nodes = calloc(count + 1, sizeof *nodes);
    if (!nodes)
        return -ENOMEM;
    profile_sort(profile);
    link_parents(profile, nodes, (ptrdiff_t)count);
    share_time(profile, nodes, (ptrdiff_t)count);

    int err = send_summary(profile, sink);
    for (size_t first = 0; err >= 0 && first < count; first += PROFILE_CHUNK_SPANS)
        err = send_chunk(profile, nodes, first, sink);
    free(nodes);
    return err;
}

void profile_free(struct profile *profile)
{
    buf_free(&profile->spans);
    buf_free(&profile->strings);
    buf_free(&profile->passes);
}
