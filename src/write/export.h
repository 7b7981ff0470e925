/* Writing a profile in any format: fitting it to the format's shape, and saying what is lost. */
#ifndef SM_WRITE_EXPORT_H
#define SM_WRITE_EXPORT_H

#include "read/options.h"
#include "write/writer.h"

/* Finds the format called `name`, or if that is NULL the one that `path` suggests. */
sm_status sm_writer_choose(const char *name, const char *path, const sm_writer **writer, sm_error *error);

/* Asks for the detail that the format can hold. */
void sm_writer_read_options(const sm_writer *writer, sm_read_options *options);

/* Changes `profile`, and sets the job's to it. The job keeps the order only if the events allow it. */
sm_status sm_export(const sm_writer *writer, sm_profile *profile, sm_write_job job);

#endif
