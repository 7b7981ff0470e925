/* The query `export`: what is in view, as a file. Of a comparison, only a picture holds both sides. */
#include "write/export.h"

#include "model/copy.h"
#include "render/flame/diff.h"
#include "viewer/boxes.h"
#include "write/folded.h"

enum { MAX_DOWNLOAD_BYTES = 2000000000 };

typedef enum format { AS_SVG, AS_PPROF, AS_FOLDED, AS_NOTHING } format;

typedef struct download {
    sm_request *request;
    size_t format;
    sm_box_query query;
    sm_profile *profile;
    sm_tree trees[SM_SIDES];
    sm_output output;
} download;

static sm_status copy_zoomed(download *d, const sm_profile *from)
{
    const sm_sums *samples = &from->parts[SM_PART_SAMPLES];
    uint32_t first_run = d->format == AS_SVG ? 0 : d->request->site->diff.sides[SM_AFTER].first;
    sm_selection zoomed;
    sm_selection_init(&zoomed, from);
    bool *stacks = SM_NEW_ARRAY(bool, from->stacks.count), *rows = SM_NEW_ARRAY(bool, samples->keys.count);
    sm_status status =
        stacks && rows ? sm_boxes_mark_zoomed(&d->query, stacks, &d->request->error) : SM_ERR_MEMORY;
    for (uint32_t row = 0; !status && row < samples->keys.count; row++)
        rows[row] = stacks[samples->keys.at[row].stack.row] && samples->keys.at[row].run >= first_run;
    if (!status)
        status = sm_selection_keep(&zoomed, SM_PART_SAMPLES, rows);
    if (!status)
        status = sm_profile_copy(&zoomed.profile, false, &d->profile);
    sm_selection_fini(&zoomed);
    free(stacks);
    free(rows);
    return status;
}

static void ignore_note(void *context, const char *text)
{
    (void)context;
    (void)text;
}

static sm_status write_pprof(download *d)
{
    const sm_scope *scope = &d->request->scope;
    const sm_writer *writer;
    SM_TRY(sm_writer_choose("pprof", NULL, &writer, &d->request->error));
    return sm_export(writer, d->profile,
                     (sm_write_job){NULL, scope->metric, &d->output, &d->request->error, ignore_note,
                                    .threads = scope->threads});
}

static sm_status build_tree(download *d, sm_side side, sm_flame_side *built)
{
    sm_run_range runs = d->request->site->diff.sides[side];
    *built = (sm_flame_side){&d->trees[side], (uint32_t)sm_diff_side_size(&d->request->site->diff, side)};
    sm_tree_options shape = {d->query.invert, d->format == AS_FOLDED, 0, runs.first,
                             runs.last,       &d->request->error};
    /* One level more than a picture has shows where it goes on. */
    if (shape.invert && d->format == AS_SVG)
        shape.max_depth = sm_flame_defaults().max_depth + 1;
    return sm_tree_build(&d->trees[side], d->profile, d->request->scope.metric, &shape);
}

static sm_status write_tree(download *d)
{
    sm_error *error = &d->request->error;
    sm_flame_diff sides = {0};
    SM_TRY(build_tree(d, SM_AFTER, &sides.after));
    if (d->format == AS_FOLDED)
        return sm_write_folded(sides.after.tree, &d->output, error);
    bool is_diff = d->request->site->describe_diff;
    sm_flame_options options = is_diff ? sm_flame_diff_defaults() : sm_flame_defaults();
    if (!is_diff)
        return sm_flame_write(sides.after.tree, &options, &d->output, error);
    SM_TRY(build_tree(d, SM_BEFORE, &sides.before));
    return sm_flame_diff_write(&sides, &options, &d->output, error);
}

static sm_status write_download(download *d)
{
    static const char *const formats[] = {"svg", "pprof", "folded", NULL};
    static const char *const names[] = {"flame.svg", "profile.pb.gz", "profile.folded"};
    static const char *const types[] = {"image/svg+xml", "application/gzip", "text/plain; charset=utf-8"};
    sm_request *request = d->request;
    const sm_selection *selection;
    SM_TRY(sm_request_choice(request, "as", formats, &d->format));
    if (d->format == AS_NOTHING)
        return sm_fail(&request->error, SM_ERR_ARGUMENT, "as must be one of svg, pprof, folded");
    SM_TRY(sm_box_query_read(&d->query, request));
    SM_TRY(sm_selection_get(request, SM_NEED_STACKS | (d->format == AS_PPROF ? SM_NEED_ALL_METRICS : 0),
                            &selection));
    SM_TRY(copy_zoomed(d, &selection->profile));
    request->file_name = names[d->format];
    request->content_type = types[d->format];
    return d->format == AS_PPROF ? write_pprof(d) : write_tree(d);
}

static sm_status answer(sm_request *request)
{
    download d = {request, .format = AS_NOTHING, .output.max_bytes = MAX_DOWNLOAD_BYTES};
    sm_status status = write_download(&d);
    request->reply = d.output.text;
    d.output.text = (sm_buffer){0};
    sm_output_fini(&d.output);
    sm_tree_fini(&d.trees[SM_BEFORE]);
    sm_tree_fini(&d.trees[SM_AFTER]);
    sm_profile_free(d.profile);
    SM_VEC_FINI(&d.query.path);
    return status;
}

const sm_endpoint sm_endpoint_export = {"export", false, answer};
