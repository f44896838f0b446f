/* findings.h: a run's findings in its report. Their words come from their files in sql/. */
#ifndef CLIENT_ANSWER_FINDINGS_H
#define CLIENT_ANSWER_FINDINGS_H

#include "client/answer/answer.h"

/* For a large run, has another worker begin on them. Ask all else before findings_add(). */
void findings_ask_ahead(struct asker *asker, const json_t *run);

/*
 * Adds the `findings` and `notes`, and the lists of the rows behind them. Findings may share an
 * equal value, such as their remedy, so a change within one is a change to all.
 */
void findings_add(struct asker *asker, json_t *report, const json_t *run);

/* Adds the sections that show them. */
void findings_lay_out(struct asker *asker, json_t *report, const json_t *run);

#endif
