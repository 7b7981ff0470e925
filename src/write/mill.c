/* Writing our own format. */
#include "io/mill_codec.h"
#include "write/writer.h"

static sm_status write_mill(const sm_write_job *job)
{
    return sm_mill_encode(job->profile, &sm_mill_zstd, &job->output->text);
}

const sm_writer sm_writer_mill = {"mill", SM_PATTERNS("*.mill"), SM_HOLDS_ALL, write_mill};
