/* Reading a segment's index as the records of its runs. */
#include "mill/store_index.h"

#include "model/identity.h"
#include "model/import.h"
#include "model/labels.h"

static sm_status describe(sm_importer *importer, const sm_events *sets)
{
    for (uint32_t row = 0, last = 0; row < sets->count; row++) {
        uint32_t number = (uint32_t)sm_events_get(sets, SM_EVENT_RUN, row);
        sm_run run = {.size = 1,
                      .start_ns = sm_events_get(sets, SM_EVENT_TS, row),
                      .id = sm_index_run_id(sets, row),
                      .labels = {(uint32_t)sm_events_get(sets, SM_EVENT_LABELS, row)}};
        if (run.start_ns < 0 || run.start_ns >= SM_TIME_END_NS)
            return SM_ERR_FORMAT;
        SM_TRY(sm_import_labels(importer, &run.labels));
        if (number == last)
            SM_TRY(sm_labels_intersect(importer->to, &run.labels, sm_profile_run(importer->to, last).labels));
        SM_TRY(sm_profile_set_run(importer->to, last = number, run));
    }
    return SM_OK;
}

sm_status sm_index_describe_runs(const sm_profile *index, sm_profile *profile)
{
    if (!index->tables.count || index->tables.at[SM_INDEX_SETS].columns.count < SM_INDEX_FIRST_TOTAL ||
        index->run_count != profile->run_count)
        return SM_ERR_FORMAT;
    sm_importer importer = {index, .to = profile};
    sm_status status = describe(&importer, &index->tables.at[SM_INDEX_SETS]);
    sm_importer_fini(&importer);
    return status;
}
