/* Giving a PHP function one name, whichever profiler or deploy recorded it.
 *
 * With one profiler its spelling stays, less the folders and lines in names: {closure:/srv/r7/f.php:8-9}
 * becomes {closure:f.php}. XHProf's names all stay, unless the runs show that one has moved.
 *
 * With several, names become A::f, strlen, main(), eval, include::f.php and class@anonymous::f. Includes and
 * closures keep whatever all the profilers present know of them. Other languages' names never change.
 *
 * Where several functions of one deploy would get one name, they stay apart, each under its latest recorded
 * name, and are paired across deploys by the longest common end of their paths and then the nearest line.
 * They become one only if another profiler cannot tell them apart. */
#ifndef SM_TRANSFORM_PHP_NAMES_H
#define SM_TRANSFORM_PHP_NAMES_H

#include "model/profile.h"

typedef struct sm_name_alignment sm_name_alignment;

/* Decides which functions are one. Call sm_name_alignment_free() whether or not this succeeds. */
sm_status sm_name_alignment_new(const sm_profile *profile, sm_name_alignment **alignment);
void sm_name_alignment_free(sm_name_alignment *alignment);

/* Replaces that same profile, whose sums may have changed meanwhile, if any name changes. The new one has the
 * same metric ids, sources, runs and sums. Functions that become one get the file and line that the latest
 * run gives. */
sm_status sm_name_alignment_apply(sm_name_alignment *alignment, sm_profile **profile);

#endif
