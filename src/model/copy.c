/* A compact copy. */
#include "model/copy.h"

#include "model/import_events.h"
#include "model/metric.h"

static sm_status unify_frame(sm_importer *importer, sm_frame_id id, sm_u32_vec *frames)
{
    sm_frame frame = importer->from->frames.at[id.row];
    sm_frame_move(importer->from, &frame, sm_profile_identity(importer->from, frame.function));
    SM_TRY(sm_import_function(importer, &frame.function));
    SM_TRY(sm_import_frame_fields(importer, &frame));
    SM_TRY(sm_profile_frame(importer->to, &frame, &id));
    return SM_VEC_PUSH(frames, id.row);
}

static sm_status copy_row(sm_importer *importer, sm_part part, uint32_t from_row, uint32_t runs_left_out)
{
    const sm_sums *sums = &importer->from->parts[part];
    sm_sum_key key = sums->keys.at[from_row];
    key.run -= runs_left_out;
    uint32_t row = SM_DICT_MISSING;
    for (sm_metric_id m = {0}; m.row < importer->from->metrics.count; m.row++) {
        int64_t value = sm_sums_value(sums, m, from_row);
        if (value && row == SM_DICT_MISSING) {
            SM_TRY(sm_import_stack(importer, &key.stack));
            SM_TRY(sm_import_labels(importer, &key.labels));
            SM_TRY(sm_profile_row(importer->to, part, key, &row));
        }
        SM_TRY(sm_profile_add(importer->to, part, row, m, value));
    }
    return SM_OK;
}

static sm_status copy_all(sm_importer *importer, bool with_events, const bool *wants_stack)
{
    SM_TRY(sm_import_description(importer));
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        for (uint32_t row = 0; row < importer->from->parts[part].keys.count; row++)
            SM_TRY(copy_row(importer, part, row, 0));
    }
    for (size_t i = 0; i < importer->to->sources.count; i++)
        importer->to->sources.at[i].has_events &= with_events;
    return with_events ? sm_import_events(importer, &(sm_event_import){.wants_stack = wants_stack}) : SM_OK;
}

static sm_status copy_run(sm_importer *importer, uint32_t source, uint32_t run)
{
    SM_TRY(sm_import_run_description(importer, source, run));
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        sm_row_range rows = sm_sums_of_runs(&importer->from->parts[part], run, run);
        for (uint32_t row = rows.begin; row < rows.end; row++)
            SM_TRY(copy_row(importer, part, row, run - 1));
    }
    return sm_import_events(importer, &(sm_event_import){.only_run = run, .only_source = source});
}

static sm_status finish(sm_importer *importer, sm_status status, sm_profile **copy)
{
    if (status)
        sm_profile_free(importer->to);
    *copy = status ? NULL : importer->to;
    sm_importer_fini(importer);
    return status;
}

sm_status sm_profile_copy_run(const sm_profile *profile, uint32_t source, uint32_t run, sm_profile **copy)
{
    sm_importer importer = {profile, sm_profile_new(), .rewrite = unify_frame};
    return finish(&importer, importer.to ? copy_run(&importer, source, run) : SM_ERR_MEMORY, copy);
}

sm_status sm_profile_copy_with(sm_importer importer, bool with_events, const bool *wants_stack,
                               sm_profile **copy)
{
    importer.to = sm_profile_new();
    importer.rewrite = importer.rewrite ? importer.rewrite : unify_frame;
    return finish(&importer, importer.to ? copy_all(&importer, with_events, wants_stack) : SM_ERR_MEMORY,
                  copy);
}

sm_status sm_profile_copy(const sm_profile *profile, bool with_events, sm_profile **copy)
{
    return sm_profile_copy_with((sm_importer){.from = profile}, with_events, NULL, copy);
}
