/* timer.h: libevent timers in microseconds. */
#ifndef DAEMON_BASE_TIMER_H
#define DAEMON_BASE_TIMER_H

#include "common/clock.h"

#include <event2/event.h>

static inline struct timeval timeval_of(int64_t us)
{
    return (struct timeval){us / US_PER_SECOND, us % US_PER_SECOND};
}

/* Sets the timer, or moves it. */
static inline void timer_start(struct event *timer, int64_t delay_us)
{
    struct timeval delay = timeval_of(delay_us);
    event_add(timer, &delay);
}

/* Sets the timer unless it is already set. */
static inline void timer_ensure(struct event *timer, int64_t delay_us)
{
    if (!event_pending(timer, EV_TIMEOUT, NULL))
        timer_start(timer, delay_us);
}

#endif
