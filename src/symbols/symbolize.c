/* From frames to addresses within a binary, and from what it says of them back to frames. */
#include "symbols/symbolize.h"

#include "model/rewrite.h"
#include "symbols/binary.h"

typedef struct build {
    sm_binary binary;
    bool has_named;
} build;

/* What stays the same of a function from build to build: its name and the last parts of its paths. */
typedef struct likeness {
    sm_string_id name, file, module;
} likeness;

typedef struct first_seen {
    sm_function_id function;
    uint32_t build_id;
} first_seen;

typedef struct symbolizer {
    sm_symbolize_job *job;
    sm_profile *profile;
    bool only_perfetto;
    sm_pool build_ids;
    SM_VEC(build) builds; /* by row of those */
    SM_DICT(sm_unnamed_module) missed;
    SM_DICT(likeness) likenesses;
    SM_VEC(first_seen) first_seen; /* by likeness */
    sm_sites sites;
    sm_buffer path;
} symbolizer;

/* Readers call such a frame "[libc.so]", after its mapping, or "[unknown]". */
static bool is_bare(const sm_profile *profile, const sm_frame *frame)
{
    sm_slice name = sm_profile_text(profile, profile->functions.at[frame->function.row].name);
    sm_slice path = sm_profile_text(profile, profile->mappings.at[frame->mapping.row].path);
    if (!sm_slice_ends(name, "]") || !sm_slice_skip(&name, "["))
        return !name.size;
    name.size--;
    return sm_slice_is(name, "unknown") || sm_slice_equal(name, sm_slice_basename(path));
}

/* Perfetto tells the address that the symbols use; pprof tells an offset in the file. Among inputs of both, a
 * mapping without a load bias is taken for pprof's: if it is Perfetto's, the two numbers are equal. */
static sm_status find_sites(symbolizer *s, sm_binary *binary, const sm_frame *frame,
                            const sm_mapping *mapping)
{
    uint64_t offset = frame->address - mapping->start + mapping->file_offset;
    uint64_t address = offset + mapping->load_bias;
    if (mapping->load_bias == SM_BIAS_OF_FIRST_SEGMENT)
        address = offset + (binary->segments.count ? binary->segments.at[0].address : 0);
    if (s->only_perfetto || mapping->load_bias || sm_binary_address_of(binary, offset, &address))
        return sm_binary_find(binary, address, &s->sites);
    return SM_OK;
}

static sm_status find_build(symbolizer *s, sm_string_id hex, uint32_t *row)
{
    sm_build_id id = sm_build_id_of_hex(sm_profile_text(s->profile, hex));
    SM_TRY(sm_pool_intern(&s->build_ids, sm_build_id_key(&id), row));
    if (*row < s->builds.count)
        return SM_OK;
    SM_TRY(SM_VEC_COVER(&s->builds, (size_t)*row + 1));
    sm_pool paths = {0};
    sm_status status = sm_catalog_find(s->job->catalog, &id, &paths);
    status = status ? status : sm_binary_open(&s->builds.at[*row].binary, &paths, s->job->catalog);
    sm_pool_fini(&paths);
    return status;
}

static sm_status look_up(symbolizer *s, const sm_frame *frame, uint32_t *build_id)
{
    const sm_mapping *mapping = &s->profile->mappings.at[frame->mapping.row];
    SM_TRY(find_build(s, mapping->build_id, build_id));
    build *b = &s->builds.at[*build_id];
    SM_TRY(find_sites(s, &b->binary, frame, mapping));
    b->has_named |= s->sites.count > 0;
    sm_unnamed_module module = {mapping->path, mapping->build_id, b->binary.files.count > 0};
    return s->sites.count ? SM_OK : SM_DICT_INTERN(&s->missed, &module, &(uint32_t){0});
}

static sm_status intern_path(symbolizer *s, const char *folder, const char *path, sm_string_id *id)
{
    SM_TRY(sm_site_path(&s->path, folder, path));
    return sm_profile_string(s->profile, sm_buffer_slice(&s->path), id);
}

static sm_status intern_basename(sm_profile *profile, sm_string_id path, sm_string_id *id)
{
    return sm_profile_string(profile, sm_slice_basename(sm_profile_text(profile, path)), id);
}

/* Inputs were matched before these functions had names, so that is made up for here. */
static sm_status match_earlier_build(symbolizer *s, sm_function_id id, uint32_t build_id)
{
    sm_profile *profile = s->profile;
    const sm_function *function = &profile->functions.at[id.row];
    likeness key = {.name = function->name};
    uint32_t row;
    SM_TRY(intern_basename(profile, function->file, &key.file));
    SM_TRY(intern_basename(profile, function->module, &key.module));
    SM_TRY(SM_DICT_INTERN(&s->likenesses, &key, &row));
    if (row == s->first_seen.count)
        return SM_VEC_PUSH(&s->first_seen, (first_seen){id, build_id});
    first_seen first = s->first_seen.at[row];
    const sm_function *earlier = &profile->functions.at[first.function.row];
    bool has_only_moved = earlier->file.row == function->file.row && earlier->line == function->line;
    if (id.row > first.function.row && (first.build_id != build_id || has_only_moved)) {
        SM_TRY(SM_VEC_COVER(&profile->same_as, profile->functions.count));
        profile->same_as.at[id.row] = sm_profile_identity(profile, first.function).row;
    }
    return SM_OK;
}

static sm_status name_frame(symbolizer *s, const sm_site *site, uint32_t build_id, sm_frame *frame)
{
    sm_profile *profile = s->profile;
    sm_function function = {.module = profile->mappings.at[frame->mapping.row].path,
                            .line = site->function_line};
    SM_TRY(sm_profile_string(profile, sm_slice_of(site->name ? site->name : "[unknown]"), &function.name));
    SM_TRY(
        intern_path(s, site->folder, site->function_file ? site->function_file : site->file, &function.file));
    uint32_t known = profile->functions.count;
    SM_TRY(sm_profile_function(profile, &function, &frame->function));
    if (frame->function.row >= known && profile->sources.count > 1)
        SM_TRY(match_earlier_build(s, frame->function, build_id));
    if (!s->job->keep_lines)
        return SM_OK;
    frame->line = site->line;
    frame->column = site->column;
    SM_TRY(intern_path(s, site->folder, site->file, &frame->file));
    if (frame->file.row == function.file.row)
        frame->file.row = 0;
    return SM_OK;
}

static sm_status push_frame(symbolizer *s, sm_frame frame, sm_u32_vec *frames)
{
    if (!s->job->keep_addresses) {
        frame.mapping.row = 0;
        frame.address = 0;
    }
    sm_frame_id id;
    SM_TRY(sm_profile_frame(s->profile, &frame, &id));
    return SM_VEC_PUSH(frames, id.row);
}

static sm_status replace(void *context, sm_profile *profile, sm_frame_id id, sm_u32_vec *frames)
{
    symbolizer *s = context;
    sm_frame bare = profile->frames.at[id.row];
    uint32_t build_id = 0;
    s->sites.count = 0;
    if (bare.mapping.row && is_bare(profile, &bare))
        SM_TRY(look_up(s, &bare, &build_id));
    if (!s->sites.count)
        return push_frame(s, bare, frames);
    for (size_t i = 0; i < s->sites.count; i++) {
        sm_frame frame = bare;
        frame.inlined = i > 0;
        SM_TRY(name_frame(s, &s->sites.at[i], build_id, &frame));
        SM_TRY(push_frame(s, frame, frames));
    }
    return SM_OK;
}

/* A few addresses without a symbol are normal, in stubs for one, so a file that named any is not reported. */
static sm_status list_unnamed(symbolizer *s)
{
    for (uint32_t i = 0; i < s->missed.count; i++) {
        uint32_t row;
        const sm_unnamed_module *module = &s->missed.at[i];
        SM_TRY(find_build(s, module->build_id, &row));
        if (!s->builds.at[row].has_named)
            SM_TRY(SM_DICT_INTERN(&s->job->unnamed, module, &row));
    }
    return SM_OK;
}

sm_status sm_profile_symbolize(sm_profile *profile, sm_symbolize_job *job)
{
    symbolizer s = {.job = job, .profile = profile, .only_perfetto = true};
    for (size_t i = 0; i < profile->sources.count; i++) {
        const sm_source *source = &profile->sources.at[i];
        s.only_perfetto &= !source->runs || sm_slice_is(sm_profile_text(profile, source->format), "perfetto");
    }
    sm_status status = sm_profile_replace_frames(profile, replace, &s);
    if (!status)
        status = list_unnamed(&s);
    for (size_t i = 0; i < s.builds.count; i++)
        sm_binary_fini(&s.builds.at[i].binary);
    SM_VEC_FINI(&s.builds);
    sm_pool_fini(&s.build_ids);
    SM_DICT_FINI(&s.missed);
    SM_DICT_FINI(&s.likenesses);
    SM_VEC_FINI(&s.first_seen);
    SM_VEC_FINI(&s.sites);
    sm_buffer_fini(&s.path);
    return status;
}
