/* The class and the package that a function belongs to, from its name and its path. */
#ifndef SM_ANALYSIS_PACKAGES_H
#define SM_ANALYSIS_PACKAGES_H

#include "base/slice.h"

/* The class or namespace in a function's name, as PHP, C++, Rust, Java and Go spell it; may be empty. */
sm_slice sm_class_of(sm_slice name);

/* The Composer or npm package, WordPress plugin or theme, Go module, crate or Python package that a file is
 * part of. Empty for any other, such as the program's own. */
sm_slice sm_package_of(sm_slice path);

#endif
