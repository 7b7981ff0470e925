/* What the fuzz targets share; docs/internals/fuzzing.md describes their inputs. */
#ifndef SM_FUZZ_H
#define SM_FUZZ_H

#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "model/metric.h"
#include "read/read.h"

/* Stops with a report, which the fuzzer takes as a finding, unless `condition` holds. */
#define FUZZ_CHECK(condition, ...)                                  \
    do {                                                            \
        if (!(condition)) {                                         \
            fprintf(stderr, "%s:%d: broken: ", __FILE__, __LINE__); \
            fprintf(stderr, __VA_ARGS__);                           \
            fputc('\n', stderr);                                    \
            abort();                                                \
        }                                                           \
    } while (0)

/* Tries one input. `name` is the target's, which for a reader is the format's. */
typedef void fuzz_target(const char *name, sm_slice input);
fuzz_target fuzz_file, fuzz_mill, fuzz_segment, fuzz_gprofng, fuzz_filter, fuzz_json, fuzz_viewer,
    fuzz_unwind, fuzz_symbol_list, fuzz_sql;

/* Exits if there is none. */
fuzz_target *fuzz_find_target(const char *name);

/* The last bytes of a reader's input, which say how the rest is read. */
typedef struct fuzz_options {
    uint8_t detail, chunk, check, variant;
} fuzz_options;

fuzz_options fuzz_take_options(sm_slice *input);

/* Takes the next of the files or sections that one input holds. */
#define FUZZ_PART_END "\xff--\xff"
bool fuzz_next_part(sm_slice *rest, sm_slice *part);

/* A .mill file of the sections in `parts` and, unless its tag is NULL, one more. The caller owns it. */
sm_buffer fuzz_frame_sections(sm_slice parts, const char *extra_tag, sm_slice extra);

/* The path of a new, empty folder. Freeing removes it, with all that it holds. */
sm_buffer fuzz_folder_new(void);
void fuzz_folder_free(sm_buffer *path);

/* Reads one input as the options say, and checks the result. */
void fuzz_read(const char *format, sm_path path, fuzz_options options);

/* A failure must come with a message. Returns whether the call succeeded. */
bool fuzz_succeeded(sm_status status, const sm_error *error, const char *what);

/* Checks on a profile that was read. The last two change it. */
void fuzz_check_totals(const sm_profile *profile, unsigned variant);
void fuzz_check_mill(sm_profile *profile);
void fuzz_check_export(sm_profile *profile, unsigned variant);

/* The profile as an uncompressed .mill file, which is equal for equal content. Joins runs that were not kept
 * apart. The caller owns the result. */
sm_buffer fuzz_encode(sm_profile *profile);

/* NULL on failure. */
sm_profile *fuzz_read_path(sm_path path, const sm_read_options *reading, sm_error *error);

static inline sm_path fuzz_path_of(sm_slice bytes)
{
    return (sm_path){"input", bytes.size, .bytes = bytes.at};
}

/* One of a few profiles from tests/fixtures, with all its detail. It lasts as long as the process. */
enum { FUZZ_FIXTURES = 6 };
sm_profile *fuzz_fixture(unsigned number);

/* The binaries of the fixtures. */
const struct sm_catalog *fuzz_symbols(void);

#endif
