/*
 * line_diff.c: Myers's greedy search for the fewest lines to add and remove.
 *
 * A path through the two texts is at old line x and new line y, on diagonal k = x - y. Round d
 * records, for each diagonal, the furthest x that d edits can reach. The rounds are kept, so that
 * the path can be walked back.
 */
#include "client/answer/line_diff.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

struct line {
    const char *text;
    size_t len;
    bool changed;
};

struct lines {
    struct line *at;
    long count;
};

static struct lines lines_split(const char *text)
{
    size_t most = 1;
    for (const char *c = text; (c = strchr(c, '\n')); c++)
        most++;
    struct lines lines = {memory_zeroed(most, sizeof *lines.at), 0};
    while (*text) {
        size_t len = strcspn(text, "\n");
        lines.at[lines.count++] = (struct line){text, len, false};
        text += len + (text[len] != '\0');
    }
    return lines;
}

static bool same(const struct line *a, const struct line *b)
{
    return a->len == b->len && (a->len == 0 || memcmp(a->text, b->text, a->len) == 0);
}

/* Round d has the diagonals -d, -d + 2, ... d, and follows the shorter rounds before it. */
static long *furthest(long *rounds, long d, long k)
{
    return &rounds[d * (d + 1) / 2 + (k + d) / 2];
}

/* Whether the best way to diagonal k in round d is to add a line rather than remove one. */
static bool comes_by_adding(long *rounds, long d, long k)
{
    return k == -d || (k != d && *furthest(rounds, d - 1, k - 1) < *furthest(rounds, d - 1, k + 1));
}

static void mark_path(long *rounds, long d, struct lines old, struct lines new)
{
    for (long k = old.count - new.count; d > 0; d--) {
        bool added = comes_by_adding(rounds, d, k);
        k += added ? 1 : -1;
        long x = *furthest(rounds, d - 1, k);
        (added ? &new.at[x - k] : &old.at[x])->changed = true;
    }
}

static bool mark_fewest(struct lines old, struct lines new)
{
    long most = old.count + new.count;
    most = most < LINE_DIFF_MAX_EDITS ? most : LINE_DIFF_MAX_EDITS;
    long *rounds = memory_zeroed((size_t)((most + 1) * (most + 2) / 2), sizeof *rounds);
    bool found = false;
    for (long d = 0; d <= most && !found; d++) {
        for (long k = -d; k <= d && !found; k += 2) {
            long x = d == 0                          ? 0
                     : comes_by_adding(rounds, d, k) ? *furthest(rounds, d - 1, k + 1)
                                                     : *furthest(rounds, d - 1, k - 1) + 1;
            while (x < old.count && x - k < new.count &&same(&old.at[x], &new.at[x - k]))
                x++;
            *furthest(rounds, d, k) = x;
            found = x == old.count && x - k == new.count;
            if (found)
                mark_path(rounds, d, old, new);
        }
    }
    free(rounds);
    return found;
}

static void mark_changes(struct lines old, struct lines new)
{
    while (old.count && new.count && same(old.at, new.at)) {
        old = (struct lines){old.at + 1, old.count - 1};
        new = (struct lines){new.at + 1, new.count - 1};
    }
    while (old.count && new.count && same(&old.at[old.count - 1], &new.at[new.count - 1])) {
        old.count--;
        new.count--;
    }
    if (mark_fewest(old, new))
        return;
    for (long x = 0; x < old.count; x++)
        old.at[x].changed = true;
    for (long y = 0; y < new.count; y++)
        new.at[y].changed = true;
}

static bool is_changed(struct lines lines, long index)
{
    return index < lines.count && lines.at[index].changed;
}

/* How many lines from x and y on are unchanged in both texts. */
static long unchanged_run(struct lines old, long x, struct lines new, long y)
{
    long run = 0;
    while (x + run < old.count && !is_changed(old, x + run) && !is_changed(new, y + run))
        run++;
    return run;
}

static void put_lines(struct buf *out, char sign, const struct line *lines, long count)
{
    for (long i = 0; i < count; i++) {
        buf_putc(out, sign);
        buf_append(out, lines[i].text, lines[i].len);
        buf_putc(out, '\n');
    }
}

/* Writes the hunk whose first change is at `*x` and `*y`, and moves them to the next hunk's. */
static void put_hunk(struct buf *out, struct lines old, long *x, struct lines new, long *y,
                     long before, long context)
{
    struct buf body = {0};
    long first_x = *x - before;
    long first_y = *y - before;
    put_lines(&body, ' ', old.at + first_x, before);
    long run;
    long kept;
    do {
        for (; is_changed(old, *x); ++*x)
            put_lines(&body, '-', old.at + *x, 1);
        for (; is_changed(new, *y); ++*y)
            put_lines(&body, '+', new.at + *y, 1);
        run = unchanged_run(old, *x, new, *y);
        bool joins_next = run <= 2 * context && (*x + run < old.count || *y + run < new.count);
        kept = joins_next || run < context ? run : context;
        put_lines(&body, ' ', old.at + *x, kept);
        *x += run;
        *y += run;
    } while (kept == run && (*x < old.count || *y < new.count));

    long old_count = *x - run + kept - first_x;
    long new_count = *y - run + kept - first_y;
    buf_printf(out, "@@ -%ld,%ld +%ld,%ld @@\n", first_x + (old_count > 0), old_count,
               first_y + (new_count > 0), new_count);
    buf_append(out, buf_text(&body), body.len);
    buf_free(&body);
}

void line_diff(struct buf *out, const char *old_text, const char *new_text, size_t context)
{
    struct lines old = lines_split(old_text);
    struct lines new = lines_split(new_text);
    mark_changes(old, new);
    long x = unchanged_run(old, 0, new, 0);
    long y = x;
    long around = (long)context;
    while (x < old.count || y < new.count)
        put_hunk(out, old, &x, new, &y, x < around ? x : around, around);
    free(old.at);
    free(new.at);
}
