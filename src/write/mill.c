/* Writing our own format. */
#include "io/mill_zstd.h"
#include "write/writer.h"

static sm_status write_mill(const sm_write_job *job)
{
    const sm_profile *profile = job->profile;
    if (profile->metrics.count > SM_MILL_MAX_METRICS || profile->tables.count > SM_MILL_MAX_TABLES)
        return sm_fail(job->error, SM_ERR_FORMAT,
                       "a .mill file holds at most %d metrics and %d event tables; merge fewer inputs",
                       SM_MILL_MAX_METRICS, SM_MILL_MAX_TABLES);
    return sm_mill_encode(profile, &sm_mill_zstd, &job->output->text);
}

const sm_writer sm_writer_mill = {"mill", SM_PATTERNS("*.mill"), SM_HOLDS_ALL, write_mill};
