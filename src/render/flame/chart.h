/* Events as a flame chart: a flame graph whose boxes are in order of time. */
#ifndef SM_RENDER_FLAME_CHART_H
#define SM_RENDER_FLAME_CHART_H

#include "render/flame/flame.h"

/* Fails if the profile has no order in time, or if every value is 0. */
sm_status sm_flame_chart_write(sm_query *query, const sm_flame_options *options, sm_output *output);

#endif
