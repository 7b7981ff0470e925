/* The lists of a .mill file, as tables of fields that both the encoder and the decoder follow.
 * A change here, or to the value of an enum that a field holds, changes the format. */
#ifndef SM_MILL_SCHEMA_H
#define SM_MILL_SCHEMA_H

#include "model/profile.h"

typedef enum sm_mill_kind {
    /* Ids. A file numbers its dictionaries in an order of its own. */
    SM_MILL_STRING,
    SM_MILL_MAPPING,
    SM_MILL_FUNCTION,
    SM_MILL_FRAME,
    SM_MILL_STACK,
    SM_MILL_LABELS,
    SM_MILL_DICTIONARY_COUNT,
    SM_MILL_PARENT = SM_MILL_DICTIONARY_COUNT, /* in a tree: how many levels up from the row before */
    SM_MILL_U32,
    SM_MILL_I64,
    SM_MILL_BOOL
} sm_mill_kind;

typedef struct sm_mill_field {
    size_t offset;
    sm_mill_kind kind;
} sm_mill_field;

typedef struct sm_mill_list {
    const char *name;
    size_t row_size, field_count;
    const sm_mill_field *fields;
} sm_mill_list;

/* The sums have a byte for each run past these, so that a few bytes cannot make a reader allocate many. */
enum { SM_MILL_FREE_RUNS = 65536 };

/* By kind; the strings have no entry. */
extern const sm_mill_list sm_mill_dictionaries[SM_MILL_DICTIONARY_COUNT];
extern const sm_mill_list sm_mill_metrics, sm_mill_sources, sm_mill_offers, sm_mill_properties,
    sm_mill_damage, sm_mill_keys, sm_mill_runs, sm_mill_columns, sm_mill_rules;

int64_t sm_mill_field_get(const sm_mill_field *field, const void *row);
/* False if the value does not fit. */
bool sm_mill_field_set(const sm_mill_field *field, void *row, int64_t value);

/* The dictionary whose ids a column of this type holds; SM_MILL_I64 for none. */
static inline sm_mill_kind sm_mill_kind_of(sm_type type)
{
    return type == SM_TYPE_STRING   ? SM_MILL_STRING
           : type == SM_TYPE_STACK  ? SM_MILL_STACK
           : type == SM_TYPE_LABELS ? SM_MILL_LABELS
                                    : SM_MILL_I64;
}

#endif
