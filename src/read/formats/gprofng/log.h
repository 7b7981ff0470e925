/* log.xml: which process an experiment is of, when it ran, and how its packets are laid out. */
#ifndef SM_READ_FORMATS_GPROFNG_LOG_H
#define SM_READ_FORMATS_GPROFNG_LOG_H

#include "read/formats/gprofng/files.h"

typedef enum sm_gprofng_type {
    SM_GPROFNG_ABSENT,
    SM_GPROFNG_INT32,
    SM_GPROFNG_UINT32,
    SM_GPROFNG_INT64,
    SM_GPROFNG_UINT64,
    SM_GPROFNG_DOUBLE,
    SM_GPROFNG_STRING
} sm_gprofng_type;

typedef struct sm_gprofng_field {
    const char *name, *description;
    sm_gprofng_type type;
    uint32_t offset;
} sm_gprofng_field;

enum { SM_GPROFNG_MAX_FIELDS = 256 };

/* In the order in which they offer the default metric. */
typedef enum sm_gprofng_kind {
    SM_GPROFNG_CLOCK,
    SM_GPROFNG_HEAP,
    SM_GPROFNG_SYNC,
    SM_GPROFNG_IO,
    SM_GPROFNG_OTHER
} sm_gprofng_kind;

/* One kind of packet. All texts are the profile's strings. */
typedef struct sm_gprofng_layout {
    const char *profile, *file; /* such as "hwcounter" and "hwcounters" */
    uint16_t type;
    uint32_t least_size; /* of a packet that has all the fields */
    int64_t tick_ns;
    SM_VEC(sm_gprofng_field) fields;
    /* The rest is from sm_gprofng_declare(). */
    sm_gprofng_kind kind;
    bool is_complete; /* it has all that its kind needs */
    sm_gprofng_field time, thread, stack;
    sm_sample_type *samples;
    SM_VEC(sm_gprofng_field) sources; /* of the samples' values */
} sm_gprofng_layout;

typedef struct sm_gprofng_log {
    bool is_experiment, has_ended, lost_timer;
    int64_t pid;
    uint64_t word_bits;
    int64_t start_ns, duration_ns; /* the start is on the packets' clock */
    int64_t date_ns;               /* of the start, since 1970 */
    sm_string_id command, version;
    SM_VEC(sm_gprofng_layout) layouts;
} sm_gprofng_log;

/* Reads the file that the sink names into a zeroed log. */
sm_status sm_gprofng_log_read(sm_sink *sink, sm_gprofng_log *log);
void sm_gprofng_log_fini(sm_gprofng_log *log);

/* Its type is SM_GPROFNG_ABSENT unless the layout has a field of that name with a text, or a whole number. */
sm_gprofng_field sm_gprofng_find_field(const sm_gprofng_layout *layout, const char *name, bool is_text);
#define sm_gprofng_number_field(layout, name) sm_gprofng_find_field(layout, name, false)

/* A number's value, or a double's bits; 0 if it is absent. */
static inline int64_t sm_gprofng_get(const char *packet, const sm_gprofng_field *field)
{
    if (field->type >= SM_GPROFNG_INT64)
        return (int64_t)sm_gprofng_u64(packet + field->offset);
    uint32_t value = field->type ? sm_gprofng_u32(packet + field->offset) : 0;
    return field->type == SM_GPROFNG_INT32 ? (int64_t)(int32_t)value : (int64_t)value;
}

#endif
