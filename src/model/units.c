/* The table of units. */
#include "model/units.h"

#define SECOND INT64_C(1000000000)

/* pprof's kilobytes are of 1,024 bytes. */
const sm_unit sm_units[] = {{"ns", "ns", "nanoseconds", SM_TIME, 1, true},
                            {"us", "\xc2\xb5s", "microseconds", SM_TIME, 1000, true},
                            {"ms", "ms", "milliseconds", SM_TIME, 1000000, true},
                            {"s", "s", "seconds", SM_TIME, SECOND, true},
                            {"10ns", "10ns", NULL, SM_TIME, 10, false},
                            {"min", "min", "minutes", SM_TIME, 60 * SECOND, false},
                            {"h", "h", "hours", SM_TIME, 3600 * SECOND, false},
                            {"bytes", "B", "bytes", SM_SIZE, 1, true},
                            {"KiB", "KiB", "kilobytes", SM_SIZE, INT64_C(1) << 10, true},
                            {"MiB", "MiB", "megabytes", SM_SIZE, INT64_C(1) << 20, true},
                            {"GiB", "GiB", "gigabytes", SM_SIZE, INT64_C(1) << 30, true},
                            {"TiB", "TiB", "terabytes", SM_SIZE, INT64_C(1) << 40, true},
                            {"PiB", "PiB", "petabytes", SM_SIZE, INT64_C(1) << 50, true},
                            {"kB", "kB", NULL, SM_SIZE, 1000, false},
                            {"MB", "MB", NULL, SM_SIZE, 1000000, false},
                            {"GB", "GB", NULL, SM_SIZE, 1000000000, false},
                            {0}};

static bool is_word(const char *word, sm_slice spelling)
{
    return word &&
           (sm_slice_is(spelling, word) || sm_slice_equal(spelling, (sm_slice){word, strlen(word) - 1}));
}

const sm_unit *sm_unit_find(sm_slice spelling)
{
    const sm_unit *unit = sm_units;
    while (unit->name && !sm_slice_is(spelling, unit->name) && !sm_slice_is(spelling, unit->symbol) &&
           !is_word(unit->word, spelling))
        unit++;
    return unit;
}

int64_t sm_unit_ns(sm_slice spelling)
{
    const sm_unit *unit = sm_unit_find(spelling);
    return unit->dimension == SM_TIME ? unit->size : 0;
}
