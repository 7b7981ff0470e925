/* zstd for the sections of .mill files. */
#ifndef SM_IO_MILL_ZSTD_H
#define SM_IO_MILL_ZSTD_H

#include "mill/mill.h"

extern const sm_mill_codec sm_mill_zstd;
/* For many small files: a little larger, and several times as fast to write. */
extern const sm_mill_codec sm_mill_zstd_fast;

#endif
