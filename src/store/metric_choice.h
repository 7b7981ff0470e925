/* Which of a service's kinds of profile a question about one metric concerns. */
#ifndef SM_STORE_METRIC_CHOICE_H
#define SM_STORE_METRIC_CHOICE_H

#include "store/kind.h"

/* Kinds that belong to others, and whose descriptions have their quantities. */
typedef SM_VEC(sm_kind *) sm_kind_list;

/* Puts first the kind whose default metric is the store's. That is wall time, CPU time, cycles, folded
 * stacks' samples or else the first quantity by name, among the defaults that are at least a tenth as common
 * as the commonest. So it changes neither with the balance between two profilers, nor for a stray file. */
sm_status sm_kind_list_order(sm_kind_list *kinds);
/* Fills an empty list with the kinds, in that order. */
sm_status sm_kind_list_fill(sm_kind_list *list, const sm_kinds *kinds);

/* Chooses a metric as sm_metric_choose() would if the kinds, of which there are some, were added up in this
 * order. `own` receives, by kind, its metric that would be added to that one, or SM_NO_METRIC. */
sm_status sm_kind_list_choose_metric(const sm_kind_list *kinds, const char *name, sm_metric_id *own,
                                     sm_error *error);

#endif
