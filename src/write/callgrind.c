/* Callgrind's format, for KCachegrind and callgrind_annotate: a block for each function, with its own costs
 * and its calls by line. Names are compressed and positions are not. */
#include <inttypes.h>

#include "codec/caveats.h"
#include "write/writer.h"

/* A row of the profile's costs or edges. */
typedef struct entry {
    const sm_frame *frame;
    const sm_frame *callee; /* NULL for a cost */
    uint32_t row;
} entry;

typedef struct column {
    sm_metric_id metric;
    int64_t divisor;
    int64_t total;
} column;

typedef struct writer {
    const sm_profile *profile;
    sm_buffer *out;
    SM_VEC(entry) entries;
    SM_VEC(column) columns;
    sm_metric_id calls;
    sm_pool objects, files, functions; /* the names given so far; an id is a row plus one */
    sm_buffer name;
    sm_string_id file; /* of the last position */
    bool has_addresses;
    bool rounded, made_up_calls;
} writer;

static const sm_function *function_of(const sm_profile *profile, const sm_frame *frame)
{
    return &profile->functions.at[sm_profile_identity(profile, frame->function).row];
}

static sm_string_id file_of(const sm_profile *profile, const sm_frame *frame)
{
    return frame->file.row ? frame->file : function_of(profile, frame)->file;
}

static int compare_functions(const sm_profile *profile, const sm_frame *a, const sm_frame *b)
{
    const sm_function *left = function_of(profile, a), *right = function_of(profile, b);
    int order = sm_profile_compare_texts(profile, left->module, right->module);
    order = order ? order : sm_profile_compare_texts(profile, left->file, right->file);
    order = order ? order : sm_profile_compare_texts(profile, left->name, right->name);
    return order ? order : SM_ORDER(sm_frame_recursion(profile, a), sm_frame_recursion(profile, b));
}

static int compare_entries(const void *left, const void *right, void *context)
{
    const entry *a = left, *b = right;
    const sm_profile *profile = ((const writer *)context)->profile;
    int order = compare_functions(profile, a->frame, b->frame);
    order = order ? order : sm_profile_compare_texts(profile, a->frame->file, b->frame->file);
    order = order ? order : SM_ORDER(a->callee != NULL, b->callee != NULL);
    order = order ? order : SM_ORDER(a->frame->line, b->frame->line);
    order = order ? order : SM_ORDER(a->frame->address, b->frame->address);
    order = order || !a->callee || !b->callee ? order : compare_functions(profile, a->callee, b->callee);
    return order ? order : SM_ORDER(a->row, b->row);
}

static bool has_cost(const writer *w, const sm_sums *sums, uint32_t row)
{
    for (size_t i = 0; i < w->columns.count; i++) {
        if (sm_sums_value(sums, w->columns.at[i].metric, row))
            return true;
    }
    return false;
}

/* The format has no root edges: a reader takes what nobody calls for a root. */
static sm_status collect(writer *w, sm_part part)
{
    const sm_profile *profile = w->profile;
    const sm_sums *sums = &profile->parts[part];
    for (uint32_t row = 0; row < sums->keys.count; row++) {
        sm_stack stack = profile->stacks.at[sums->keys.at[row].stack.row];
        entry found = {&profile->frames.at[stack.frame.row], NULL, row};
        if (part == SM_PART_EDGES) {
            if (!stack.parent.row)
                continue;
            found.callee = found.frame;
            found.frame = &profile->frames.at[profile->stacks.at[stack.parent.row].frame.row];
        }
        if (has_cost(w, sums, row) || (part == SM_PART_EDGES && sm_sums_value(sums, w->calls, row))) {
            w->has_addresses |= found.frame->address != 0;
            SM_TRY(SM_VEC_PUSH(&w->entries, found));
        }
    }
    return SM_OK;
}

static sm_status add_column(writer *w, sm_metric_id metric)
{
    return SM_VEC_PUSH(&w->columns, (column){metric, sm_metric_measure(w->profile, metric).divisor, 0});
}

static sm_status choose_columns(writer *w, sm_metric_id first)
{
    SM_TRY(add_column(w, first));
    for (uint32_t row = 0; row < w->profile->metrics.count; row++) {
        if (row != first.row && !(w->profile->metrics.at[row].roles & SM_ROLE_CALLS))
            SM_TRY(add_column(w, (sm_metric_id){row}));
    }
    return SM_OK;
}

/* A unit is spelled as Xdebug does it: "time_(us)". */
static void write_header(writer *w)
{
    sm_buffer_text(w->out, "# callgrind format\nversion: 1\ncreator: stackmill\n");
    if (sm_profile_marks_recursion(w->profile))
        sm_buffer_text(w->out, "desc: Recursion: marked\n");
    sm_caveats_spell(w->out, "desc: ", w->profile, SM_NO_METRIC);
    sm_buffer_printf(w->out, "positions: %sline\nevents:", w->has_addresses ? "instr " : "");
    for (size_t i = 0; i < w->columns.count; i++) {
        sm_measure measure = sm_metric_measure(w->profile, w->columns.at[i].metric);
        sm_buffer_char(w->out, ' ');
        sm_buffer_add_replacing(w->out, measure.name, " \t\r\n", '_');
        if (measure.unit.size && !sm_slice_is(measure.unit, "count")) {
            sm_buffer_text(w->out, "_(");
            sm_buffer_add_replacing(w->out, measure.unit, " \t\r\n", '_');
            sm_buffer_char(w->out, ')');
        }
    }
    sm_buffer_char(w->out, '\n');
}

static sm_status write_name(writer *w, const char *key, sm_pool *given, sm_string_id name, int64_t depth)
{
    sm_slice text = sm_slice_trim(sm_profile_text(w->profile, name));
    w->name.count = 0;
    sm_buffer_add_replacing(&w->name, text.size ? text : SM_SLICE("???"), "\n\r", ' ');
    if (depth)
        sm_buffer_printf(&w->name, "'%" PRId64, depth + 1); /* the outermost call is 1 */
    SM_TRY(w->name.status);
    uint32_t known = given->count, row;
    SM_TRY(sm_pool_intern(given, sm_buffer_slice(&w->name), &row));
    sm_buffer_printf(w->out, "%s=(%" PRIu32 ")", key, row + 1);
    if (row == known) {
        sm_buffer_char(w->out, ' ');
        sm_buffer_add(w->out, sm_buffer_slice(&w->name));
    }
    sm_buffer_char(w->out, '\n');
    return SM_OK;
}

static sm_status write_function(writer *w, const sm_frame *frame, bool is_called)
{
    const sm_function *function = function_of(w->profile, frame);
    SM_TRY(write_name(w, is_called ? "cob" : "ob", &w->objects, function->module, 0));
    SM_TRY(write_name(w, is_called ? "cfi" : "fl", &w->files, function->file, 0));
    return write_name(w, is_called ? "cfn" : "fn", &w->functions, function->name,
                      sm_frame_recursion(w->profile, frame));
}

static void write_position(writer *w, const sm_frame *frame)
{
    if (w->has_addresses)
        sm_buffer_printf(w->out, "0x%" PRIx64 " ", frame->address);
    sm_buffer_i64(w->out,
                  frame->line || frame->file.row ? frame->line : function_of(w->profile, frame)->line);
}

static int64_t whole(writer *w, int64_t value, int64_t divisor)
{
    w->rounded |= value % divisor != 0;
    return (int64_t)sm_divide_rounded(value, divisor);
}

/* callgrind_annotate takes the cost of 0 calls for the caller's own, so there is always at least one. */
static sm_status write_call(writer *w, const entry *call)
{
    int64_t calls = sm_sums_value(&w->profile->parts[SM_PART_EDGES], w->calls, call->row);
    if (calls)
        calls = whole(w, calls, sm_metric_measure(w->profile, w->calls).divisor);
    w->made_up_calls |= calls < 1;
    SM_TRY(write_function(w, call->callee, true));
    sm_buffer_printf(w->out, "calls=%" PRId64 " ", calls < 1 ? 1 : calls);
    write_position(w, &(sm_frame){.function = call->callee->function});
    sm_buffer_char(w->out, '\n');
    return SM_OK;
}

static sm_status write_entry(writer *w, const entry *e)
{
    const sm_profile *profile = w->profile;
    if (e == w->entries.at || compare_functions(profile, e[-1].frame, e->frame)) {
        sm_buffer_char(w->out, '\n');
        SM_TRY(write_function(w, e->frame, false));
        w->file = function_of(profile, e->frame)->file;
    }
    if (w->file.row != file_of(profile, e->frame).row) {
        w->file = file_of(profile, e->frame);
        SM_TRY(write_name(w, "fi", &w->files, w->file, 0));
    }
    if (e->callee)
        SM_TRY(write_call(w, e));
    write_position(w, e->frame);
    const sm_sums *sums = &profile->parts[e->callee ? SM_PART_EDGES : SM_PART_COSTS];
    for (column *c = w->columns.at; c < w->columns.at + w->columns.count; c++) {
        int64_t value = whole(w, sm_sums_value(sums, c->metric, e->row), c->divisor);
        c->total += e->callee ? 0 : value;
        sm_buffer_char(w->out, ' ');
        sm_buffer_i64(w->out, value);
    }
    sm_buffer_char(w->out, '\n');
    return SM_OK;
}

static sm_status write_all(writer *w, const sm_write_job *job)
{
    SM_TRY(choose_columns(w, job->metric));
    SM_TRY(collect(w, SM_PART_COSTS));
    SM_TRY(collect(w, SM_PART_EDGES));
    if (w->entries.count)
        qsort_r(w->entries.at, w->entries.count, sizeof(entry), compare_entries, w);
    write_header(w);
    for (size_t i = 0; i < w->entries.count; i++) {
        SM_TRY(write_entry(w, &w->entries.at[i]));
        SM_TRY(sm_output_spill(job->output, job->error));
    }
    sm_buffer_text(w->out, "\ntotals:");
    for (size_t i = 0; i < w->columns.count; i++)
        sm_buffer_printf(w->out, " %" PRId64, w->columns.at[i].total);
    sm_buffer_char(w->out, '\n');
    if (w->rounded)
        sm_write_note(job, "callgrind's format has whole numbers only, so fractions were rounded");
    if (w->made_up_calls)
        sm_write_note(job, "callgrind's format needs a count for every call; where there is none, it says 1");
    return w->out->status;
}

static sm_status write_callgrind(const sm_write_job *job)
{
    writer w = {.profile = job->profile, .out = &job->output->text, .calls = sm_metric_calls(job->profile)};
    sm_status status = write_all(&w, job);
    SM_VEC_FINI(&w.entries);
    SM_VEC_FINI(&w.columns);
    sm_pool_fini(&w.objects);
    sm_pool_fini(&w.files);
    sm_pool_fini(&w.functions);
    sm_buffer_fini(&w.name);
    return status;
}

const sm_writer sm_writer_callgrind = {
    .name = "callgrind",
    .patterns = SM_PATTERNS("*.callgrind", "*.cachegrind", "callgrind.out*", "cachegrind.out*"),
    .capacities = SM_HOLDS_METRICS | SM_HOLDS_FILES | SM_HOLDS_LINES | SM_HOLDS_ADDRESSES,
    .write = write_callgrind,
};
