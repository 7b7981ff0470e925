/* Writing a profile in any format: fitting it to the format's shape, and saying what is lost. */
#ifndef SM_WRITE_EXPORT_H
#define SM_WRITE_EXPORT_H

#include "read/options.h"
#include "write/writer.h"

/* Steps through sm_writers and then `extra`, a front end's own, which may be NULL. NULL after the last. */
const sm_writer *sm_writer_at(size_t index, const sm_writer *extra);

/* Finds the format called `name`, or if that is NULL the one that `path` suggests. */
sm_status sm_writer_choose_with(const sm_writer *extra, const char *name, const char *path,
                                const sm_writer **writer, sm_error *error);

static inline sm_status sm_writer_choose(const char *name, const char *path, const sm_writer **writer,
                                         sm_error *error)
{
    return sm_writer_choose_with(NULL, name, path, writer, error);
}

/* Asks for the detail that the format can hold. */
void sm_writer_read_options(const sm_writer *writer, sm_read_options *options);

/* Changes `profile`, and sets the job's to it. The job keeps the order only if the events allow it. */
sm_status sm_export(const sm_writer *writer, sm_profile *profile, sm_write_job job);

#endif
