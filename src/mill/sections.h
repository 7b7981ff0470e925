/* The container: a header with a directory, and then the sections. */
#ifndef SM_MILL_SECTIONS_H
#define SM_MILL_SECTIONS_H

#include "mill/columns.h"
#include "mill/mill.h"

#define SM_MILL_DICTIONARIES "DICT"
#define SM_MILL_SUMS "SUMS"
#define SM_MILL_RUNS "RUNS"
#define SM_MILL_EVENTS "EVNT"

/* A zeroed one is empty. */
typedef struct sm_mill_file {
    sm_buffer directory, bodies;
    uint64_t section_count;
} sm_mill_file;

/* Takes the writer's bytes, and leaves it empty. */
sm_status sm_mill_add_section(sm_mill_file *file, const char *tag, bool is_required, sm_mill_writer *content,
                              const sm_mill_codec *codec);
sm_status sm_mill_finish_file(const sm_mill_file *file, sm_buffer *out);

typedef struct sm_mill_section {
    sm_slice tag, stored;
    uint64_t flags, compression, size, checksum, offset;
} sm_mill_section;

typedef SM_VEC(sm_mill_section) sm_mill_sections;

/* Lists the sections, having checked the version, the file's length and every checksum. */
sm_status sm_mill_list_sections(sm_slice file, const sm_mill_reading *reading, sm_mill_sections *sections);

/* `content` may point into `room`. */
sm_status sm_mill_open_section(const sm_mill_section *section, const sm_mill_reading *reading,
                               sm_buffer *room, sm_slice *content);

#endif
