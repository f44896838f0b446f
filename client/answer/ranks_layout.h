/* ranks_layout.h: the groups of a run's ranks, where they part and who lags, as sections. */
#ifndef CLIENT_ANSWER_RANKS_LAYOUT_H
#define CLIENT_ANSWER_RANKS_LAYOUT_H

#include "client/answer/answer.h"

void ranks_lay_out(json_t *answer);

#endif
