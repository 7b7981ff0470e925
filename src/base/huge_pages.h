/* Arrays of many megabytes are filled with fewer page faults, and searched with fewer misses, on huge pages
 * (benchmarks: top-pprof and `distinct`). */
#ifndef SM_BASE_HUGE_PAGES_H
#define SM_BASE_HUGE_PAGES_H

/* Offers them to a block from malloc() that is about to be used throughout. Returns `block`, which may be
 * NULL. */
void *sm_huge_pages_offer(void *block);

#endif
