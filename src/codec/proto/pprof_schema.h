/* The field numbers of pprof's profile.proto, and its words for units. */
#ifndef SM_CODEC_PROTO_PPROF_SCHEMA_H
#define SM_CODEC_PROTO_PPROF_SCHEMA_H

#include "model/units.h"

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

/* Our name for pprof's word for bytes or a time up to seconds, or with `to_pprof` the reverse. Any other
 * spelling stays, since units are stored. */
static inline sm_slice sm_pprof_unit(sm_slice spelling, bool to_pprof)
{
    const sm_unit *unit = sm_unit_find(spelling);
    if (!unit->is_step)
        return spelling;
    if (to_pprof)
        return sm_slice_is(spelling, unit->name) ? sm_slice_of(unit->word) : spelling;
    bool is_word = sm_slice_equal(spelling, sm_slice_head(sm_slice_of(unit->word), spelling.size)) &&
                   spelling.size + 1 >= strlen(unit->word);
    return is_word && (unit->dimension == SM_TIME || unit->size == 1) ? sm_slice_of(unit->name) : spelling;
}

#endif
