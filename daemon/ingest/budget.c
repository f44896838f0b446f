/* budget.c: bounds connections and half-read frames. Loop thread only. */
#include "daemon/ingest/budget.h"

#include "common/clock.h"
#include "daemon/base/memory.h"

enum {
    STALL_MS = 1000,
    FAVOUR_MAX_SECONDS = 15,
    WAKES_PER_RELEASE = 8
};

struct account {
    LIST_ENTRY(account) link;
    uid_t uid;
    int64_t connections;
    int64_t bytes;
};

void budget_open(struct budget *budget, struct flow *flow, const char *spill_directory)
{
    *budget = (struct budget){.flow = flow, .spill_directory = spill_directory};
    TAILQ_INIT(&budget->waiters);
}

const char *claim_open(struct budget *budget, struct claim *claim, uid_t uid, struct turn *turn)
{
    const struct config *config = budget->flow->config;
    struct account *account = LIST_FIRST(&budget->accounts);
    while (account && account->uid != uid)
        account = LIST_NEXT(account, link);
    if (account && account->connections >= config->connections_per_user)
        return "ingest.max_connections_per_user";
    if (budget->connections >= config->connections)
        return "ingest.max_connections";

    if (!account) {
        account = memory_require(calloc(1, sizeof *account));
        account->uid = uid;
        LIST_INSERT_HEAD(&budget->accounts, account, link);
    }
    account->connections++;
    budget->connections++;
    *claim = (struct claim){.account = account, .turn = turn};
    return NULL;
}

static bool claim_has_room(const struct budget *budget, const struct claim *claim)
{
    const struct config *config = budget->flow->config;
    return budget->bytes < config->partial_bytes &&
           claim->account->bytes < config->partial_bytes_per_user;
}

static void claim_stop_waiting(struct budget *budget, struct claim *claim)
{
    if (claim->waiting)
        TAILQ_REMOVE(&budget->waiters, claim, link);
    claim->waiting = false;
}

static void claim_favour(struct budget *budget, struct claim *claim)
{
    budget->favoured = claim;
    budget->favoured_since_us = budget->favoured_read_us = clock_steady_us();
}

/* The waiter whose user holds least, so that one user's backlog does not delay the others. */
static struct claim *waiter_most_deserving(const struct budget *budget)
{
    struct claim *best = TAILQ_FIRST(&budget->waiters);
    struct claim *claim;
    TAILQ_FOREACH (claim, &budget->waiters, link)
        if (claim->account->bytes < best->account->bytes)
            best = claim;
    return best;
}

static void waiters_wake(struct budget *budget)
{
    for (int i = 0; i < WAKES_PER_RELEASE && !TAILQ_EMPTY(&budget->waiters); i++) {
        struct claim *claim = waiter_most_deserving(budget);
        if (!claim_has_room(budget, claim)) {
            if (budget->favoured)
                return;
            claim_favour(budget, claim);
        }
        claim_stop_waiting(budget, claim);
        flow_schedule(budget->flow, claim->turn);
    }
}

bool claim_may_grow(struct budget *budget, struct claim *claim)
{
    if (!budget->favoured && !claim_has_room(budget, claim))
        claim_favour(budget, claim);
    if (budget->favoured == claim)
        budget->favoured_read_us = clock_steady_us();
    if (budget->favoured == claim || claim_has_room(budget, claim)) {
        claim_stop_waiting(budget, claim);
        return true;
    }
    if (!claim->waiting)
        TAILQ_INSERT_TAIL(&budget->waiters, claim, link);
    claim->waiting = true;
    return false;
}

void claim_update(struct budget *budget, struct claim *claim, int64_t bytes, bool finished)
{
    budget->bytes += bytes - claim->bytes;
    claim->account->bytes += bytes - claim->bytes;
    claim->bytes = bytes;
    if (finished && budget->favoured == claim)
        budget->favoured = NULL;
    if (finished || !budget->favoured)
        waiters_wake(budget);
}

void claim_close(struct budget *budget, struct claim *claim)
{
    claim_stop_waiting(budget, claim);
    claim_update(budget, claim, 0, true);
    budget->connections--;
    if (--claim->account->connections == 0) {
        LIST_REMOVE(claim->account, link);
        free(claim->account);
    }
}

struct claim *budget_find_stalled(const struct budget *budget)
{
    struct claim *claim = budget->favoured;
    /* One that waits for room in the queue or the store is not at fault. */
    if (!claim || TAILQ_EMPTY(&budget->waiters) || claim->turn->waiting || claim->turn->held)
        return NULL;
    int64_t now_us = clock_steady_us();
    bool stalled = now_us - budget->favoured_read_us > STALL_MS * US_PER_MS ||
                   now_us - budget->favoured_since_us > FAVOUR_MAX_SECONDS * US_PER_SECOND;
    return stalled ? claim : NULL;
}
