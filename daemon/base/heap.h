/* heap.h: makes glibc's malloc keep memory under load, and give it back after. */
#ifndef DAEMON_BASE_HEAP_H
#define DAEMON_BASE_HEAP_H

void heap_configure(void);

/* Lets go of the pages that this thread's cache of small pieces holds. For when its work ends. */
void heap_gather(void);

/* Does that, then returns free pages to the kernel. */
void heap_release(void);

#endif
