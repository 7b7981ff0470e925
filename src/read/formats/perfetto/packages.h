/* Which Android package a mapped file belongs to. */
#ifndef SM_READ_FORMATS_PERFETTO_PACKAGES_H
#define SM_READ_FORMATS_PERFETTO_PACKAGES_H

#include "base/slice.h"

/* `package` is static, or part of `path`. */
bool sm_perfetto_package(sm_slice path, sm_slice *package);

#endif
