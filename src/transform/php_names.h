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

/* The caller owns `*result`, which is NULL on failure. It has the same metric ids, sources, runs and sums.
 * Functions that become one get the file and line that the latest run gives. */
sm_status sm_profile_align_names(const sm_profile *profile, sm_profile **result);

#endif
