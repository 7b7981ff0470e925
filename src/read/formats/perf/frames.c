/* From frame lines to frames. */
#include "read/formats/perf/frames.h"

#include <inttypes.h>

void sm_perf_frames_fini(sm_perf_frames *frames)
{
    sm_pool_fini(&frames->texts);
    SM_DICT_FINI(&frames->sites);
    SM_VEC_FINI(&frames->results);
    SM_VEC_FINI(&frames->named);
    sm_buffer_fini(&frames->name);
    SM_VEC_FINI(&frames->chain);
    sm_stack_path_fini(&frames->path);
}

static bool is_unknown(sm_slice text)
{
    return !text.size || sm_slice_is(text, "[unknown]");
}

static sm_status intern_site(sm_perf_frames *frames, const sm_perf_site *key, uint32_t *site)
{
    SM_TRY(SM_DICT_INTERN(&frames->sites, key, site));
    SM_TRY(SM_VEC_COVER(&frames->results, frames->sites.count));
    frames->results.at[*site].is_inlined = sm_slice_is(frames->texts.at[key->module], "inlined");
    return SM_OK;
}

sm_status sm_perf_frames_site(sm_perf_frames *frames, const sm_read_options *options,
                              const sm_perf_frame *frame, uint32_t *site)
{
    sm_perf_site key = {0};
    if (options->addresses || (options->perf.addresses && is_unknown(frame->symbol)))
        key.address = frame->address;
    SM_TRY(sm_pool_intern(&frames->texts, SM_SLICE(""), &key.file));
    SM_TRY(sm_pool_intern(&frames->texts, frame->symbol, &key.symbol));
    SM_TRY(sm_pool_intern(&frames->texts, is_unknown(frame->module) ? SM_SLICE("") : frame->module,
                          &key.module));
    return intern_site(frames, &key, site);
}

sm_status sm_perf_frames_locate(sm_perf_frames *frames, sm_slice source, uint32_t *site)
{
    sm_slice file = sm_slice_trim(source), after, number;
    uint64_t line;
    if (!sm_slice_cut_last(&file, ':', &after) || !sm_slice_next(&after, ' ', &number) ||
        !sm_parse_u64(number, &line) || !line || line > UINT32_MAX)
        return SM_OK;
    sm_perf_site key = frames->sites.at[*site];
    key.line = (uint32_t)line;
    SM_TRY(sm_pool_intern(&frames->texts, file, &key.file));
    return intern_site(frames, &key, site);
}

static bool is_jit_map(sm_slice module)
{
    sm_slice name = sm_slice_basename(module);
    return sm_slice_ends(name, ".map") && sm_slice_skip(&name, "perf-") &&
           sm_parse_u64(sm_slice_head(name, name.size - strlen(".map")), &(uint64_t){0});
}

static const char *annotation(const sm_perf_naming *naming, sm_slice module)
{
    bool is_kernel = sm_slice_starts(module, "[") || sm_slice_ends(module, "vmlinux");
    if (naming->kernel && is_kernel && !sm_slice_find(module, "unknown"))
        return "_[k]";
    return naming->jit && is_jit_map(module) ? "_[j]" : "";
}

static void spell(sm_buffer *name, const sm_perf_naming *naming, const sm_perf_frame *frame, bool is_java)
{
    name->count = 0;
    if (is_unknown(frame->symbol)) {
        sm_buffer_char(name, '[');
        sm_buffer_add(name, frame->module.size ? sm_slice_basename(frame->module) : SM_SLICE("unknown"));
        if (naming->addresses)
            sm_buffer_printf(name, " <%" PRIx64 ">", frame->address);
        sm_buffer_char(name, ']');
        return;
    }
    sm_slice symbol = sm_perf_cut_arguments(frame->symbol);
    if (is_java && memchr(symbol.at, '/', symbol.size))
        sm_slice_skip(&symbol, "L");
    sm_buffer_add(name, symbol);
}

/* Adds one frame, whose name has been spelt. */
static sm_status add_frame(sm_perf_frames *frames, sm_sink *sink, const sm_perf_site *site, sm_slice module,
                           bool is_inlined)
{
    sm_profile *profile = sink->profile;
    sm_function function = {0};
    sm_frame frame = {.line = site->line, .inlined = is_inlined};
    SM_TRY(frames->name.status);
    SM_TRY(sm_profile_string(profile, sm_buffer_slice(&frames->name), &function.name));
    SM_TRY(sm_profile_string(profile, module, &function.module));
    SM_TRY(sm_profile_function(profile, &function, &frame.function));
    SM_TRY(sm_profile_string(profile, frames->texts.at[site->file], &frame.file));
    if (sink->options->addresses) {
        frame.address = site->address;
        SM_TRY(sm_profile_mapping(profile, &(sm_mapping){.path = function.module}, &frame.mapping));
    }
    sm_frame_id id;
    SM_TRY(sm_profile_frame(profile, &frame, &id));
    return SM_VEC_PUSH(&frames->named, id);
}

static sm_status name_site(sm_perf_frames *frames, sm_sink *sink, uint32_t row, uint32_t module, bool is_java)
{
    const sm_perf_site *site = &frames->sites.at[row];
    sm_perf_naming_result *result = &frames->results.at[row];
    sm_perf_frame frame = {.address = site->address, .module = frames->texts.at[module]};
    result->first = (uint32_t)frames->named.count;
    result->count = 0;
    /* perf-map-agent writes "outer->inlined->innermost". */
    for (sm_slice rest = frames->texts.at[site->symbol]; rest.at; result->count++) {
        const char *arrow = is_jit_map(frame.module) ? sm_slice_find(rest, "->") : NULL;
        frame.symbol = arrow ? sm_slice_between(rest.at, arrow) : rest;
        rest = arrow ? sm_slice_from(rest, frame.symbol.size + 2) : (sm_slice){0};
        spell(&frames->name, &sink->options->perf, &frame, is_java);
        if (!sm_slice_ends(sm_buffer_slice(&frames->name), "_[i]"))
            sm_buffer_text(&frames->name,
                           result->count ? "_[i]" : annotation(&sink->options->perf, frame.module));
        SM_TRY(add_frame(frames, sink, site, frame.module, result->is_inlined || result->count));
    }
    return SM_OK;
}

static void add_id(sm_buffer *name, char separator, int64_t id)
{
    sm_buffer_char(name, separator);
    if (id == SM_PERF_ABSENT)
        sm_buffer_char(name, '?');
    else
        sm_buffer_i64(name, id);
}

static sm_status root_frame(sm_buffer *name, sm_sink *sink, sm_slice comm, const sm_perf_fields *fields,
                            sm_frame_id *frame)
{
    const sm_perf_naming *naming = &sink->options->perf;
    name->count = 0;
    sm_buffer_add(name, comm);
    sm_buffer_replace(name, 0, ' ', '_');
    if (naming->pid || naming->tid)
        add_id(name, '-', fields->pid);
    if (naming->tid)
        add_id(name, '/', fields->tid);
    SM_TRY(name->status);
    return sm_profile_frame_named(sink->profile, sm_buffer_slice(name), frame);
}

sm_status sm_perf_frames_stack(sm_perf_frames *frames, sm_sink *sink, sm_slice comm,
                               const sm_perf_fields *fields, const sm_u32_vec *sites, sm_stack_id *stack)
{
    sm_frame_id root;
    SM_TRY(root_frame(&frames->name, sink, comm, fields, &root));
    frames->chain.count = 0;
    if (root.row)
        SM_TRY(SM_VEC_PUSH(&frames->chain, root.row));
    bool is_java = sm_slice_starts(comm, "java");
    uint32_t module = 0;
    for (size_t i = sites->count; i--;) {
        uint32_t site = sites->at[i];
        sm_perf_naming_result *result = &frames->results.at[site];
        if (!result->is_inlined)
            module = frames->sites.at[site].module;
        uint32_t context = module * 2 + is_java;
        if (SM_UNLIKELY(!result->count || result->context != context)) {
            SM_TRY(name_site(frames, sink, site, module, is_java));
            result->context = context;
        }
        for (uint32_t k = 0; k < result->count; k++)
            SM_TRY(SM_VEC_PUSH(&frames->chain, frames->named.at[result->first + k].row));
    }
    return sm_stack_path_intern(&frames->path, sink->profile, frames->chain.at, frames->chain.count, stack);
}
