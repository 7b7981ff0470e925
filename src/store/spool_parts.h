/* Turning the parts of a run in a watched folder into one file, which is then shipped like any other.
 *
 * A store knows a run by its content. Were the parts shipped and then removed one by one, a shipper that died
 * halfway would leave what looks like another run. So the joined file takes the first part's place in one
 * step, and says which parts it holds. From then on those count for nothing, and anyone may remove them. */
#ifndef SM_STORE_SPOOL_PARTS_H
#define SM_STORE_SPOOL_PARTS_H

#include "io/paths.h"

/* For a path with `part_files`. With `*is_ready`, the file of its name is now a run by itself, and the parts
 * that it holds are gone. Of a run that goes on, the newest part is left alone. */
sm_status sm_spool_join_parts(const sm_path *path, bool *is_ready, sm_error *error);

#endif
