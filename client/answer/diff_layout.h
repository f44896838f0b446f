/* diff_layout.h: the sections of a comparison that need more than one query. */
#ifndef CLIENT_ANSWER_DIFF_LAYOUT_H
#define CLIENT_ANSWER_DIFF_LAYOUT_H

#include "client/answer/answer.h"

/* Each reads the keys that diff_build() has set so far. */
void diff_lay_out_totals(json_t *diff);
void diff_lay_out_functions(json_t *diff);

#endif
