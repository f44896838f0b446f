/* why_miss_layout.h: the causes of a run's cache misses as sections, the costliest first. */
#ifndef CLIENT_ANSWER_WHY_MISS_LAYOUT_H
#define CLIENT_ANSWER_WHY_MISS_LAYOUT_H

#include "client/answer/answer.h"

/* `words` are the rows of why_miss/words. */
void why_miss_lay_out(json_t *answer, json_t *words);

#endif
