/* A description of a profile. */
#ifndef SM_WRITE_INFO_H
#define SM_WRITE_INFO_H

#include "write/table.h"

/* JSON has the shape of the contract. The other styles give a table of facts: kind, name, value, unit. */
sm_status sm_write_info(const sm_profile *profile, const sm_table_style *style, sm_output *output,
                        sm_error *error);

#endif
