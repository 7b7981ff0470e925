/* The SQL that picks the profiles that pass a filter. A profile is some rows of `profiles`, its pieces, and
 * may have been uploaded more than once; the first upload that has all its pieces is the one that counts.
 *
 * ClickHouse's regular expressions are not ours. So for a key that has a pattern, the client asks which
 * values there are, tries them, and sends the hashes of those that pass along with each statement. */
#ifndef SM_STORE_CLICKHOUSE_PASSING_H
#define SM_STORE_CLICKHOUSE_PASSING_H

#include "store/clickhouse/conditions.h"

/* Begins an operation that tests labels, in place of sm_ch_refresh(). A value that is first pushed after this
 * passes no test of a key with a pattern. */
sm_status sm_ch_prepare_tests(sm_ch *ch, const sm_ch_conditions *selection, sm_error *error);

/* The condition that a piece's labels pass. */
void sm_ch_sql_passes(sm_ch *ch, const sm_store_filter *filter);

/* A subquery with one row for each selected profile: id_high, id_low, upload, `began` (in
 * seconds), `began_nanos`, `head` (its first piece that passes), and `more`, which is "" or aggregates over
 * its pieces, each after a comma. For any service, it has `service` too. */
void sm_ch_sql_profiles(sm_ch *ch, const sm_ch_conditions *selection, const char *more);

#endif
