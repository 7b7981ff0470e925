/* A report in any of the five output styles. */
#ifndef SM_RENDER_TABLE_TABLE_H
#define SM_RENDER_TABLE_TABLE_H

#include "render/table/people.h"

/* `warnings` are for JSON, which carries them. */
sm_status sm_table_write(const sm_report *report, const sm_warnings *warnings, const sm_table_style *style,
                         sm_output *output, sm_error *error);

#endif
