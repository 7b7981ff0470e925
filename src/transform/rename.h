/* Renaming functions. Those that get one name become one. */
#ifndef SM_TRANSFORM_RENAME_H
#define SM_TRANSFORM_RENAME_H

#include "base/warnings.h"
#include "model/profile.h"

/* Each rule is "PATTERN=TEXT", cut at its last '='. They apply in order, to a name's demangled spelling if
 * they change that, and otherwise to the stored one. The caller owns `*result`, which is NULL on failure. */
sm_status sm_profile_rename(const sm_profile *profile, const sm_words *rules, sm_profile **result,
                            sm_warnings *warnings, sm_error *error);

/* Makes each level of recursion a function of its own, named "f@1" or "f'2" as its producer's tools do. */
sm_status sm_profile_split_recursion(sm_profile *profile);

#endif
