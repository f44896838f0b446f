/* producer.c: what native builds add to the answers. */
#include "client/answer/producer.h"
#include "client/answer/native/native.h"

static json_t *report(struct asker *asker, json_t *answer, json_t *run)
{
    (void)answer;
    return native_report(asker, run);
}

static json_t *why_miss(struct asker *asker, json_t *answer, json_t *run, json_t *against)
{
    (void)answer;
    return native_why_miss(asker, run, against);
}

static json_t *diff(struct asker *asker, json_t *answer, json_t *old, json_t *new)
{
    (void)answer;
    return native_diff(asker, old, new);
}

const struct producer producer_native = {"native", report, why_miss, diff};
