/* Naming a profile's bare addresses from local ELF files. */
#ifndef SM_SYMBOLS_SYMBOLIZE_H
#define SM_SYMBOLS_SYMBOLIZE_H

#include "model/profile.h"
#include "symbols/catalog.h"

/* As a mapping's `load_bias`: its addresses count from the file's first loaded segment, as Firefox's do. */
#define SM_BIAS_OF_FIRST_SEGMENT UINT64_MAX

/* A module in which some frames are still without a name. */
typedef struct sm_unnamed_module {
    sm_string_id path, build_id;
    uint32_t has_file; /* 1 if a file was found, which named none of them */
} sm_unnamed_module;

typedef struct sm_symbolize_job {
    const sm_catalog *catalog;
    bool keep_lines, keep_addresses;    /* as in the read options */
    SM_DICT(sm_unnamed_module) unnamed; /* a result, for the caller to free */
} sm_symbolize_job;

/* The profile must have been read with its addresses. Frames that have a name keep it. */
sm_status sm_profile_symbolize(sm_profile *profile, sm_symbolize_job *job);

#endif
