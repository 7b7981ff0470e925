/* From sites to frames and stacks, with the names that `perf script` text gets. Each site is named once. */
#ifndef SM_READ_FORMATS_PERF_DATA_NAMES_H
#define SM_READ_FORMATS_PERF_DATA_NAMES_H

#include "read/formats/perf/data/batch.h"
#include "read/sink_samples.h"

/* A module that has been met in a stack. */
typedef struct sm_perf_module_use {
    const sm_perf_module *module;
    sm_string_id path;
    sm_mapping_id mapping;
    uint64_t leaves; /* samples whose innermost frame is in it */
} sm_perf_module_use;

/* Texts of a binary, which are known by where they are. */
typedef struct sm_perf_function_key {
    const char *name, *link_name, *folder, *file;
    uint32_t line, module;
} sm_perf_function_key;

typedef struct sm_perf_thread_names {
    struct {
        sm_perf_comm comm;
        int32_t pid, tid, cpu, is_set;
    } key;
    sm_frame_id root;
    sm_labels_id labels;
} sm_perf_thread_names;

/* Set the sink, and zero the rest. */
typedef struct sm_perf_names {
    sm_sink *sink;
    SM_VEC(sm_perf_module_use) uses; /* by the module's number */
    sm_u32_vec frames;               /* of the sites that have several */
    SM_DICT(sm_perf_function_key) keys;
    sm_u32_vec meanings; /* by row of those: a function, or for a key with only a file, its path */
    sm_perf_thread_names threads[256];
    sm_sites found;
    sm_u32_vec site_frames, stack_frames;
    sm_buffer text;
} sm_perf_names;

/* Sets the event's ids, labels and stack. The stack is the entry's sites. */
sm_status sm_perf_names_of_sample(sm_perf_names *names, const sm_perf_entry *entry,
                                  sm_perf_site *const *sites, sm_event *event);
/* The same for time that belongs to no processor. With `leaf` the stack is just that; otherwise it stays. */
sm_status sm_perf_names_of_stretch(sm_perf_names *names, const sm_perf_entry *entry, const char *leaf,
                                   sm_event *event);
void sm_perf_names_fini(sm_perf_names *names);

#endif
