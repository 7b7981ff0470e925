/* The field numbers of pprof's profile.proto, and its words for units. */
#ifndef SM_CODEC_PROTO_PPROF_SCHEMA_H
#define SM_CODEC_PROTO_PPROF_SCHEMA_H

#include <stdint.h>

#include "base/error.h"
#include "base/slice.h"

enum {
    SM_PPROF_SAMPLE_TYPE = 1,
    SM_PPROF_SAMPLE,
    SM_PPROF_MAPPING,
    SM_PPROF_LOCATION,
    SM_PPROF_FUNCTION,
    SM_PPROF_STRING,
    SM_PPROF_DROP_FRAMES,
    SM_PPROF_KEEP_FRAMES,
    SM_PPROF_TIME,
    SM_PPROF_DURATION,
    SM_PPROF_PERIOD_TYPE,
    SM_PPROF_PERIOD,
    SM_PPROF_COMMENT,
    SM_PPROF_DEFAULT_TYPE,
    SM_PPROF_DOC_URL,
    SM_PPROF_FIELDS
};
enum { SM_PPROF_TYPE_NAME = 1, SM_PPROF_TYPE_UNIT };
enum { SM_PPROF_SAMPLE_LOCATION = 1, SM_PPROF_SAMPLE_VALUE, SM_PPROF_SAMPLE_LABEL };
enum { SM_PPROF_LABEL_KEY = 1, SM_PPROF_LABEL_TEXT, SM_PPROF_LABEL_NUMBER, SM_PPROF_LABEL_UNIT };
enum { SM_PPROF_ID = 1 }; /* of a mapping, a location or a function */
enum {
    SM_PPROF_MAPPING_START = 2,
    SM_PPROF_MAPPING_END,
    SM_PPROF_MAPPING_OFFSET,
    SM_PPROF_MAPPING_PATH,
    SM_PPROF_MAPPING_BUILD_ID,
    SM_PPROF_MAPPING_HAS_FUNCTIONS,
    SM_PPROF_MAPPING_HAS_FILES,
    SM_PPROF_MAPPING_HAS_LINES,
    SM_PPROF_MAPPING_HAS_INLINING
};
enum {
    SM_PPROF_LOCATION_MAPPING = 2,
    SM_PPROF_LOCATION_ADDRESS,
    SM_PPROF_LOCATION_LINE,
    SM_PPROF_LOCATION_FOLDED
};
enum { SM_PPROF_LINE_FUNCTION = 1, SM_PPROF_LINE_NUMBER, SM_PPROF_LINE_COLUMN };
enum {
    SM_PPROF_FUNCTION_NAME = 2,
    SM_PPROF_FUNCTION_LINK_NAME,
    SM_PPROF_FUNCTION_FILE,
    SM_PPROF_FUNCTION_LINE
};

/* Our word for one of pprof's units, or with `to_pprof` the reverse. Any other word stays. */
static inline sm_slice sm_pprof_unit(sm_slice unit, bool to_pprof)
{
    static const char *const words[][2] = {
        {"nanoseconds", "ns"},  {"nanosecond", "ns"},  {"microseconds", "us"}, {"microsecond", "us"},
        {"milliseconds", "ms"}, {"millisecond", "ms"}, {"seconds", "s"},       {"second", "s"},
        {"bytes", "bytes"},     {"byte", "bytes"}};
    for (size_t i = 0; i < SM_COUNT(words); i++) {
        if (sm_slice_is(unit, words[i][to_pprof]))
            return sm_slice_of(words[i][!to_pprof]);
    }
    return unit;
}

#endif
