/*
 * pattern.h: regular expressions, for query workers and the extractor. Each of those is a process
 * with one thread, which keeps its compiled patterns here.
 *
 * Patterns match bytes, so no text is refused as bad UTF-8. A search that is cut off is a fault:
 * to call it no match would be a wrong answer.
 */
#ifndef DAEMON_BASE_FUNCTIONS_PATTERN_H
#define DAEMON_BASE_FUNCTIONS_PATTERN_H

#include "common/buf.h"
#include "common/span.h"

struct search {
    struct pattern *pattern; /* NULL if nothing can match */
    struct span text;
    size_t next;
};

struct search search_of(struct span text, const char *pattern);

/* Finds the next match. Its groups hold until the same pattern is used again. */
bool search_next(struct search *search);

/* Group 0 is the whole match. One that took no part is absent. */
struct span search_group(const struct search *search, unsigned number);

/* The first group that took part, or the whole match if the pattern has no group. */
struct span search_part(const struct search *search);

void pattern_replace(struct buf *out, struct span text, const char *pattern, const char *with);
void pattern_remove_addresses(struct buf *out, struct span text);

/* Ends all searches. Returns the first fault since the last call, or NULL. */
const char *patterns_settle(void);

#endif
