/* The sides of a comparison in a store, as --before and --after give them. */
#ifndef SM_STORE_TERMS_H
#define SM_STORE_TERMS_H

#include "store/filter.h"

/* Narrows a filter by terms with `,` or `&&` between them. The filter borrows from the text.
 *
 *     version=2    version == "2"    host != web1    host in (web1, web2)
 *     path~^/cart  path !~ "a|b"
 *     4h..2h       2026-03-01..      ts >= "2026-03-01 14:30" */
sm_status sm_store_filter_narrow(sm_store_filter *filter, sm_slice text, int64_t now_s, sm_error *error);

#endif
