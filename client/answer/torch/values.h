/* values.h: words a change in one of PyTorch's key components. */
#ifndef CLIENT_ANSWER_TORCH_VALUES_H
#define CLIENT_ANSWER_TORCH_VALUES_H

#include "client/answer/ask.h"

/* As key_lore's `summarise`. A graph's values give way to `diff`, and unreadable ones go. */
void torch_change_summarise(json_t *change, struct buf *summary);

#endif
