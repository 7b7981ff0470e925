/* The final names of frames. Symbols and deobfuscation maps are appended to a finished trace, so they are
 * collected first and applied at its end. */
#ifndef SM_READ_FORMATS_PERFETTO_NAMES_H
#define SM_READ_FORMATS_PERFETTO_NAMES_H

#include "base/buffer.h"
#include "read/formats/perfetto/fields.h"

typedef struct sm_perfetto_place {
    sm_string_id path, build_id;
    uint64_t rel_pc;
} sm_perfetto_place;

typedef struct sm_perfetto_symbol {
    sm_string_id name, file;
    uint32_t line;
} sm_perfetto_symbol;

/* Zeroed, it is empty. */
typedef struct sm_perfetto_names {
    SM_DICT(sm_perfetto_place) places;
    SM_VEC(sm_row_range) symbols_of_place; /* innermost first */
    SM_VEC(sm_perfetto_symbol) symbols;

    sm_pool words;            /* "class.method", "class.method package", and the names that they stand for */
    sm_u32_vec clear_of_word; /* a word plus one, or 0 */
    sm_buffer text;
} sm_perfetto_names;

sm_status sm_perfetto_read_symbols(sm_perfetto_context *context, sm_perfetto_names *names, sm_slice module);
sm_status sm_perfetto_read_deobfuscation(sm_perfetto_context *context, sm_perfetto_names *names,
                                         sm_slice map);

/* Names every frame in use, and drops the lines and addresses that the options do not keep. */
sm_status sm_perfetto_name_frames(sm_sink *sink, sm_perfetto_names *names);

void sm_perfetto_names_fini(sm_perfetto_names *names);

#endif
