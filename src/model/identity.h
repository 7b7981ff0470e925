/* The time and id of a run. They are the same for a file and for a store that it was pushed to. Ids are
 * stored, and so frozen; docs/formats/store-formats.md defines them. */
#ifndef SM_MODEL_IDENTITY_H
#define SM_MODEL_IDENTITY_H

#include "model/profile.h"

/* The start of the year 2100. A time that is not after 1970 and before this is taken for none. */
#define SM_TIME_END_NS INT64_C(4102444800000000000)

static inline bool sm_is_time(int64_t time_ns)
{
    return time_ns > 0 && time_ns < SM_TIME_END_NS;
}

static inline bool sm_run_has_id(const sm_run *run)
{
    return run->id.high || run->id.low;
}

/* Settles each run's `start_ns`, `labels` and `id`. A run that came with an id, as from a .mill file, keeps
 * it and its time.
 *
 * The profile is one input as it was just read, with lines, addresses, labels, and runs unless it has only
 * one. `file_time_ns` is when the file was last changed, to the nanosecond, or 0 if there is no file. */
sm_status sm_profile_identify_runs(sm_profile *profile, int64_t file_time_ns);

/* Of all that, only the times. It needs no detail. */
sm_status sm_profile_date_runs(sm_profile *profile, int64_t file_time_ns);

/* For a reader: the kind of the run that it has just added. Its id then does not depend on its neighbours. */
sm_status sm_profile_note_own_kind(sm_profile *profile, sm_own_kind kind);

/* What the first release made of an input, where today's reader differs. Empty for most formats. */
typedef struct sm_former_runs {
    SM_VEC(sm_labels_id) labels; /* by run, from 0: those of all its rows */
    int64_t start_ns;            /* the source's, if there are `labels` */
} sm_former_runs;

/* A store of the first release holds a run under this id and time. It gave all runs their source's time, and
 * told them apart by their places. */
typedef struct sm_former_id {
    sm_run_id id;
    int64_t time_ns;
} sm_former_id;

/* Fills `ids`, by run from 0, after sm_profile_identify_runs(). `given_ns` is the time that all runs were
 * given, or negative. */
sm_status sm_profile_find_former_ids(sm_profile *profile, const sm_former_runs *former, int64_t given_ns,
                                     int64_t file_time_ns, sm_former_id *ids);

/* Equal for runs that differ only in the time of their files, or in how many of their first parts they have.
 */
static inline uint64_t sm_run_id_timeless(sm_run_id id)
{
    return id.high ^ id.low;
}

#endif
