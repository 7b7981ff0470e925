/* zstd for the sections of .mill files. */
#ifndef SM_IO_MILL_ZSTD_H
#define SM_IO_MILL_ZSTD_H

#include "mill/mill.h"

extern const sm_mill_codec sm_mill_zstd;

#endif
