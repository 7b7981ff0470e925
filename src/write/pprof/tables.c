/* Frames become locations: one for each real function, with a line for each function inlined into it. */
#include "write/pprof/tables.h"

#include "codec/proto/pprof_schema.h"
#include "codec/proto/writer.h"

uint32_t sm_pprof_tables_text(sm_pprof_tables *tables, sm_slice text)
{
    uint32_t row = 0;
    if (!tables->status)
        tables->status = sm_pool_intern(&tables->strings, text, &row);
    return row;
}

uint32_t sm_pprof_tables_string(sm_pprof_tables *tables, sm_string_id id)
{
    return id.row ? sm_pprof_tables_text(tables, sm_profile_text(tables->profile, id)) : 0;
}

/* Row 0 of each dictionary is empty, so a row is also an id. */
sm_status sm_pprof_tables_start(sm_pprof_tables *t)
{
    const sm_profile *profile = t->profile;
    uint32_t row;
    sm_pprof_tables_text(t, SM_SLICE(""));
    SM_TRY(SM_DICT_INTERN(&t->mappings, &(sm_mapping){0}, &row));
    /* pprof takes the first mapping for the program, even if no sample fell in it. */
    if (profile->mappings.count > 1 &&
        sm_slice_is(sm_profile_text(profile, profile->sources.at[0].format), "pprof"))
        SM_TRY(SM_DICT_INTERN(&t->mappings, &profile->mappings.at[1], &row));
    t->steps = SM_NEW_ARRAY(sm_pprof_step, profile->stacks.count);
    return t->steps ? t->status : SM_ERR_MEMORY;
}

void sm_pprof_tables_fini(sm_pprof_tables *t)
{
    sm_pool_fini(&t->strings);
    SM_DICT_FINI(&t->mappings);
    SM_VEC_FINI(&t->mapping_flags);
    SM_DICT_FINI(&t->functions);
    SM_DICT_FINI(&t->chains);
    SM_VEC_FINI(&t->location_of_chain);
    SM_VEC_FINI(&t->chain_of_location);
    free(t->steps);
    SM_VEC_FINI(&t->pending);
}

/* A format without mappings may still know the module. */
static sm_mapping mapping_of(const sm_profile *profile, const sm_frame *frame)
{
    sm_mapping mapping = profile->mappings.at[frame->mapping.row];
    if (!mapping.path.row)
        mapping.path = profile->functions.at[frame->function.row].module;
    return mapping;
}

/* Hiding a function can leave those that were inlined into it under another, at another address. */
static bool joins_caller(const sm_profile *profile, uint32_t row)
{
    sm_stack stack = profile->stacks.at[row];
    const sm_frame *frame = &profile->frames.at[stack.frame.row];
    if (!frame->inlined || !stack.parent.row)
        return false;
    const sm_frame *caller = &profile->frames.at[profile->stacks.at[stack.parent.row].frame.row];
    return frame->address == caller->address && frame->mapping.row == caller->mapping.row &&
           mapping_of(profile, frame).path.row == mapping_of(profile, caller).path.row;
}

static sm_status set_step(sm_pprof_tables *t, uint32_t row, bool joins)
{
    sm_stack stack = t->profile->stacks.at[row];
    sm_pprof_step step = joins ? t->steps[stack.parent.row] : (sm_pprof_step){0, stack.parent.row};
    sm_pprof_chain chain = {step.chain, stack.frame};
    SM_TRY(SM_DICT_INTERN(&t->chains, &chain, &step.chain));
    step.chain++;
    t->steps[row] = step;
    return SM_VEC_COVER(&t->location_of_chain, t->chains.count);
}

static sm_status find_step(sm_pprof_tables *t, uint32_t row)
{
    for (; !t->steps[row].chain && joins_caller(t->profile, row); row = t->profile->stacks.at[row].parent.row)
        SM_TRY(SM_VEC_PUSH(&t->pending, row));
    if (!t->steps[row].chain)
        SM_TRY(set_step(t, row, false));
    while (t->pending.count)
        SM_TRY(set_step(t, t->pending.at[--t->pending.count], true));
    return SM_OK;
}

sm_status sm_pprof_tables_pop(sm_pprof_tables *t, sm_stack_id *stack, uint32_t *location)
{
    if (!t->steps[stack->row].chain)
        SM_TRY(find_step(t, stack->row));
    sm_pprof_step step = t->steps[stack->row];
    uint32_t *id = &t->location_of_chain.at[step.chain - 1];
    if (!*id) {
        SM_TRY(SM_VEC_PUSH(&t->chain_of_location, step.chain));
        *id = (uint32_t)t->chain_of_location.count;
    }
    *location = *id;
    stack->row = step.above;
    return SM_OK;
}

/* Readers call a frame without a name "[module]" or "[unknown]". */
static bool is_nameless(const sm_profile *profile, const sm_frame *frame)
{
    sm_slice name = sm_profile_text(profile, profile->functions.at[frame->function.row].name);
    sm_slice base = sm_slice_basename(sm_profile_text(profile, mapping_of(profile, frame).path));
    if (!sm_slice_ends(name, "]") || !sm_slice_skip(&name, "["))
        return false;
    return sm_slice_equal(sm_slice_head(name, name.size - 1), base.size ? base : SM_SLICE("unknown"));
}

/* Also adds to `flags` what the line tells. */
static sm_status write_line(sm_pprof_tables *t, sm_buffer *out, const sm_frame *frame, bool is_alone,
                            uint32_t *flags)
{
    const sm_profile *profile = t->profile;
    sm_function known = profile->functions.at[sm_profile_identity(profile, frame->function).row];
    sm_function function = {.name = is_nameless(profile, frame) ? (sm_string_id){0} : known.name,
                            .file = frame->file.row ? frame->file : known.file,
                            .link_name = known.link_name,
                            .line = known.line};
    if (is_alone && !function.name.row && !function.file.row && !frame->line)
        return SM_OK;
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&t->functions, &function, &row));
    size_t start = sm_proto_begin(out, SM_PPROF_LOCATION_LINE);
    sm_proto_put_number(out, SM_PPROF_LINE_FUNCTION, row + 1);
    sm_proto_put_number(out, SM_PPROF_LINE_NUMBER, frame->line);
    sm_proto_put_number(out, SM_PPROF_LINE_COLUMN, frame->column);
    sm_proto_end(out, start);
    t->has_names |= function.name.row != 0;
    *flags |= (function.name.row ? 1U << SM_PPROF_MAPPING_HAS_FUNCTIONS : 0) |
              (function.file.row ? 1U << SM_PPROF_MAPPING_HAS_FILES : 0) |
              (frame->line ? 1U << SM_PPROF_MAPPING_HAS_LINES : 0) |
              (is_alone ? 0 : 1U << SM_PPROF_MAPPING_HAS_INLINING);
    return SM_OK;
}

static sm_status write_location(sm_pprof_tables *t, sm_buffer *out, uint32_t row)
{
    const sm_profile *profile = t->profile;
    uint32_t link = t->chain_of_location.at[row], mapping_row;
    sm_pprof_chain innermost = t->chains.at[link - 1];
    const sm_frame *frame = &profile->frames.at[innermost.frame.row];
    sm_mapping mapping = mapping_of(profile, frame);
    SM_TRY(SM_DICT_INTERN(&t->mappings, &mapping, &mapping_row));
    SM_TRY(SM_VEC_COVER(&t->mapping_flags, t->mappings.count));

    size_t start = sm_proto_begin(out, SM_PPROF_LOCATION);
    sm_proto_put_number(out, SM_PPROF_ID, row + 1);
    sm_proto_put_number(out, SM_PPROF_LOCATION_MAPPING, mapping_row);
    sm_proto_put_number(out, SM_PPROF_LOCATION_ADDRESS, frame->address);
    for (; link; link = t->chains.at[link - 1].outer)
        SM_TRY(write_line(t, out, &profile->frames.at[t->chains.at[link - 1].frame.row], !innermost.outer,
                          &t->mapping_flags.at[mapping_row]));
    sm_proto_put_number(out, SM_PPROF_LOCATION_FOLDED, frame->folded);
    sm_proto_end(out, start);
    return SM_OK;
}

static void write_mapping(sm_pprof_tables *t, sm_buffer *out, uint32_t row)
{
    const sm_mapping *mapping = &t->mappings.at[row];
    size_t start = sm_proto_begin(out, SM_PPROF_MAPPING);
    sm_proto_put_number(out, SM_PPROF_ID, row);
    sm_proto_put_number(out, SM_PPROF_MAPPING_START, mapping->start);
    sm_proto_put_number(out, SM_PPROF_MAPPING_END, mapping->end);
    sm_proto_put_number(out, SM_PPROF_MAPPING_OFFSET, mapping->file_offset);
    sm_proto_put_number(out, SM_PPROF_MAPPING_PATH, sm_pprof_tables_string(t, mapping->path));
    sm_proto_put_number(out, SM_PPROF_MAPPING_BUILD_ID, sm_pprof_tables_string(t, mapping->build_id));
    for (unsigned field = SM_PPROF_MAPPING_HAS_FUNCTIONS; field <= SM_PPROF_MAPPING_HAS_INLINING; field++)
        sm_proto_put_number(out, field, t->mapping_flags.at[row] >> field & 1);
    sm_proto_end(out, start);
}

static void write_function(sm_pprof_tables *t, sm_buffer *out, uint32_t row)
{
    const sm_function *function = &t->functions.at[row];
    size_t start = sm_proto_begin(out, SM_PPROF_FUNCTION);
    sm_proto_put_number(out, SM_PPROF_ID, row + 1);
    sm_proto_put_number(out, SM_PPROF_FUNCTION_NAME, sm_pprof_tables_string(t, function->name));
    sm_proto_put_number(out, SM_PPROF_FUNCTION_LINK_NAME, sm_pprof_tables_string(t, function->link_name));
    sm_proto_put_number(out, SM_PPROF_FUNCTION_FILE, sm_pprof_tables_string(t, function->file));
    sm_proto_put_number(out, SM_PPROF_FUNCTION_LINE, function->line);
    sm_proto_end(out, start);
}

sm_status sm_pprof_tables_write(sm_pprof_tables *t, sm_gzip_output *out, sm_error *error)
{
    for (uint32_t row = 0; row < t->chain_of_location.count; row++) {
        SM_TRY(write_location(t, &out->plain, row));
        SM_TRY(sm_gzip_output_spill(out, error));
    }
    SM_TRY(SM_VEC_COVER(&t->mapping_flags, t->mappings.count));
    for (uint32_t row = 1; row < t->mappings.count; row++)
        write_mapping(t, &out->plain, row);
    for (uint32_t row = 0; row < t->functions.count; row++) {
        write_function(t, &out->plain, row);
        SM_TRY(sm_gzip_output_spill(out, error));
    }
    return t->status;
}

sm_status sm_pprof_tables_write_strings(const sm_pprof_tables *t, sm_gzip_output *out, sm_error *error)
{
    SM_TRY(t->status);
    for (uint32_t row = 0; row < t->strings.count; row++) {
        sm_proto_put_bytes(&out->plain, SM_PPROF_STRING, t->strings.at[row]);
        SM_TRY(sm_gzip_output_spill(out, error));
    }
    return SM_OK;
}
