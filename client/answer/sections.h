/* sections.h: the parts of a run's report that other reports use too. */
#ifndef CLIENT_ANSWER_SECTIONS_H
#define CLIENT_ANSWER_SECTIONS_H

#include "client/answer/ask.h"

#define HOW_TO_CAPTURE                                                                             \
    "Run the program under `compilog run`, or set TORCH_TRACE=DIR and `compilog import DIR`."

/* The row of report/summary.sql, as a new object. */
json_t *run_summary(struct asker *asker, json_t *run);

/* Appends a sentence for each way in which the summary's run lacks records. */
void note_lost_records(json_t *notes, json_t *summary);

#endif
