/* A description of a profile. */
#ifndef SM_RENDER_TABLE_INFO_H
#define SM_RENDER_TABLE_INFO_H

#include "render/table/table.h"

/* JSON has the shape of the contract. The other styles give a table of facts: kind, name, value, unit. */
sm_status sm_write_info(const sm_profile *profile, const sm_table_style *style, sm_output *output,
                        sm_error *error);

#endif
