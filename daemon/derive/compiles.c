/*
 * compiles.c: turns the steps that a producer saw into rows of d_compiles.
 * Only the latest compile of a key is ever changed, so ids may repeat at no cost.
 */
#include "daemon/derive/compiles.h"

enum {
    STEP_ID,
    STEP_VERB = 11 /* the columns before it are the parameters of each statement */
};

enum state {
    STATE_ABSENT,
    STATE_HAS_RESULT,
    STATE_ENDED,
    STATE_OPEN,
    STATE_NONE_FITS
};

/* A compile can announce itself twice, and its result may be all that it logs. */
static const struct verb {
    const char *name;
    enum state least_state; /* that the latest compile must have, to be the one that is meant */
    bool opens;             /* a new one, failing that */
    const char *find;
    const char *change;
} verbs[] = {
    {"begin", STATE_NONE_FITS, true, "compile_latest", "compile_name"},
    {"start", STATE_OPEN, true, "compile_latest", "compile_name"},
    {"result", STATE_ENDED, true, "compile_latest", "compile_result"},
    {"limit", STATE_OPEN, true, "compile_latest", "compile_limit"},
    {"end", STATE_OPEN, false, "compile_latest", "compile_end"},
    {"skip", STATE_OPEN, false, "compile_latest", "compile_skip"},
    {"refusal", STATE_ENDED, false, "compile_named", "compile_refuse"},
};

static const struct verb *verb_of(sqlite3_stmt *step)
{
    const char *name = (const char *)sqlite3_column_text(step, STEP_VERB);
    for (size_t i = 0; name && i < sizeof verbs / sizeof *verbs; i++)
        if (strcmp(verbs[i].name, name) == 0)
            return &verbs[i];
    return NULL;
}

/* Runs the named statement on the step's columns and `row_id`, up to its first row. */
static sqlite3_stmt *step_run(struct db *db, const char *name, sqlite3_stmt *step, int64_t row_id)
{
    sqlite3_stmt *statement = db_query(db, name, "");
    int count = statement ? sqlite3_bind_parameter_count(statement) : 0;
    for (int i = 0; i < count; i++)
        db_check(db, i < STEP_VERB
                         ? sqlite3_bind_value(statement, i + 1, sqlite3_column_value(step, i))
                         : sqlite3_bind_int64(statement, i + 1, row_id));
    return db_row(db, statement) ? statement : NULL;
}

int64_t compile_step(struct db *db, sqlite3_stmt *step)
{
    const struct verb *verb = verb_of(step);
    if (!verb) {
        db_fail(db, SQLITE_ERROR, "a compile has no step %s", sqlite3_column_text(step, STEP_VERB));
        return 0;
    }
    sqlite3_stmt *latest = step_run(db, verb->find, step, 0);
    bool fits = latest && sqlite3_column_int(latest, 1) >= (int)verb->least_state;
    int64_t row_id = fits ? sqlite3_column_int64(latest, 0) : 0;
    sqlite3_reset(latest);

    if (!fits && verb->opens) {
        row_id = sqlite3_column_int64(step, STEP_ID);
        step_run(db, "compile_open", step, row_id);
    }
    if (row_id)
        step_run(db, verb->change, step, row_id);
    return row_id;
}

int64_t compile_find(struct db *db, struct compile_key key, bool forward_only, int64_t least_trust)
{
    return db_run(db, "compile_find", "iitii", key.run_id, key.process_id, key.compile_id,
                  (int64_t)forward_only, least_trust);
}
