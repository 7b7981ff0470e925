/* The two spellings of a profile's functions: mangled and demangled. */
#ifndef SM_SYMBOLS_NAMES_H
#define SM_SYMBOLS_NAMES_H

#include "base/buffer.h"
#include "model/profile.h"

/* Demangles the names of functions; what they were becomes their link name. Two functions stay two, even if
 * they then read the same. The sums are not touched unless some name is mangled. */
sm_status sm_profile_demangle(sm_profile *profile);

enum { SM_SPELLINGS = 4 };

/* A function's name and its link name, each as it is stored and demangled. One that it lacks is empty. The
 * text may be in `scratch`, where a failure to allocate is left too. */
sm_slice sm_function_spelling(const sm_profile *profile, sm_function_id id, unsigned nth, sm_buffer *scratch);

/* Whether `typed` is the function's name, mangled or not, with or without parameters or a version. A failure
 * to allocate is left in `scratch`. */
bool sm_function_answers_to(const sm_profile *profile, sm_function_id id, sm_slice typed, sm_buffer *scratch);

#endif
