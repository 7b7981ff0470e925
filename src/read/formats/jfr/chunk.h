/* One chunk of a JFR file, taken apart. After its header come events, each a size, a type and its fields.
 * Type 0 is the metadata, which gives the layout of every other type. Type 1 is a checkpoint, which defines
 * constants, often after the events that use them. Ids of types and constants hold for one chunk only. */
#ifndef SM_READ_FORMATS_JFR_CHUNK_H
#define SM_READ_FORMATS_JFR_CHUNK_H

#include "read/common/id_map.h"
#include "read/sink.h"

/* The fields that we use, in whichever type: ids of constants, other numbers, and then those whose value is
 * where the field starts among the events. */
enum { SM_JFR_THREAD = 1, SM_JFR_STACK, SM_JFR_CLASS, SM_JFR_METHOD, SM_JFR_SYMBOL, SM_JFR_DESCRIPTOR };
enum { SM_JFR_STATE = SM_JFR_DESCRIPTOR + 1, SM_JFR_TIME, SM_JFR_DURATION, SM_JFR_WEIGHT, SM_JFR_SIZE };
enum { SM_JFR_ADDRESS = SM_JFR_SIZE + 1, SM_JFR_LINE, SM_JFR_HIDDEN, SM_JFR_ID };
enum { SM_JFR_FRAMES = SM_JFR_ID + 1, SM_JFR_TEXT, SM_JFR_NAME, SM_JFR_OS_NAME, SM_JFR_KEYS };

/* The types that we know by name. */
enum { SM_JFR_STRINGS = 1, SM_JFR_SYMBOLS, SM_JFR_CLASSES, SM_JFR_METHODS, SM_JFR_STACKS, SM_JFR_THREADS };
enum { SM_JFR_STATES = SM_JFR_THREADS + 1, SM_JFR_STACK_FRAMES, SM_JFR_KNOWN_TYPES };

typedef struct sm_jfr_record {
    uint64_t of[SM_JFR_KEYS]; /* 0 for the fields that it lacks */
    bool is_defined;
} sm_jfr_record;

typedef struct sm_jfr_type {
    sm_slice name;
    uint32_t first_field, field_count, event_count;
    uint8_t encoding, kind; /* `kind` is the caller's */
    bool has_stack;
    sm_id_map constants; /* where each starts */
} sm_jfr_type;

/* After a fault it stays at the end, and gives zeros. */
typedef struct sm_jfr_cursor {
    const char *at, *end;
    bool failed;
} sm_jfr_cursor;

/* Zero it, and set the first three. Looking things up adds to the sink's charged steps without a check. */
typedef struct sm_jfr_chunk {
    sm_sink *sink;   /* its place is where the events start */
    sm_slice events; /* under 4 GiB, and followed by SM_SCAN_PAD readable bytes */
    bool is_cut;
    SM_VEC(sm_jfr_type) types;
    SM_VEC(struct sm_jfr_field) fields;
    sm_id_map type_rows; /* plus one */
    const sm_jfr_type *known[SM_JFR_KNOWN_TYPES];
    SM_VEC(sm_slice) words; /* of the metadata */
    sm_arena arena;
} sm_jfr_chunk;

/* Reads the types, counts their events and finds the constants. */
sm_status sm_jfr_chunk_index(sm_jfr_chunk *chunk);
void sm_jfr_chunk_fini(sm_jfr_chunk *chunk);
/* Fails with SM_ERR_FORMAT, at that place. */
sm_status sm_jfr_fail(const sm_jfr_chunk *chunk, const char *at, const char *fault);

static inline sm_jfr_cursor sm_jfr_cursor_at(const sm_jfr_chunk *chunk, uint64_t offset)
{
    return (sm_jfr_cursor){chunk->events.at + offset, sm_slice_end(chunk->events), false};
}

uint64_t sm_jfr_number(sm_jfr_cursor *in);
/* Takes an event off `rest`, unless none is left or the next is not whole. `fields` follow the type. */
bool sm_jfr_next_event(sm_jfr_cursor *rest, uint64_t *type_id, sm_jfr_cursor *fields);
/* NULL if there is none. */
sm_jfr_type *sm_jfr_find_type(const sm_jfr_chunk *chunk, uint64_t id);
/* Sets the fields that the type has, and leaves the others alone. */
void sm_jfr_read(const sm_jfr_chunk *chunk, const sm_jfr_type *type, sm_jfr_cursor *in,
                 sm_jfr_record *record);
sm_jfr_record sm_jfr_constant(const sm_jfr_chunk *chunk, unsigned known_type, uint64_t id);
/* The string of a record's field, as UTF-8. It replaces what `space` holds. */
sm_slice sm_jfr_text(const sm_jfr_chunk *chunk, uint64_t field_value, sm_buffer *space);

#endif
