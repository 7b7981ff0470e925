/* The table of units. */
#include "model/units.h"

#include <strings.h>

#include "base/error.h"

#define SECOND INT64_C(1000000000)

/* pprof's kilobytes are of 1,024 bytes. The decimal sizes at the end are only for what a user types. */
const sm_unit sm_units[] = {{"ns", "ns", "nanoseconds", SM_TIME, 1, true, NULL},
                            {"us", "\xc2\xb5s", "microseconds", SM_TIME, 1000, true, "\xce\xbcs"},
                            {"ms", "ms", "milliseconds", SM_TIME, 1000000, true, NULL},
                            {"s", "s", "seconds", SM_TIME, SECOND, true, "sec"},
                            {"10ns", "10ns", NULL, SM_TIME, 10, false, NULL},
                            {"min", "min", "minutes", SM_TIME, 60 * SECOND, false, NULL},
                            {"h", "h", "hours", SM_TIME, 3600 * SECOND, false, "hr"},
                            {"d", "d", "days", SM_TIME, 86400 * SECOND, false, NULL},
                            {"w", "w", "weeks", SM_TIME, 604800 * SECOND, false, NULL},
                            {"bytes", "B", "bytes", SM_SIZE, 1, true, "b"},
                            {"KiB", "KiB", "kilobytes", SM_SIZE, INT64_C(1) << 10, true, "kb kbyte"},
                            {"MiB", "MiB", "megabytes", SM_SIZE, INT64_C(1) << 20, true, "mb mbyte"},
                            {"GiB", "GiB", "gigabytes", SM_SIZE, INT64_C(1) << 30, true, "gb gbyte"},
                            {"TiB", "TiB", "terabytes", SM_SIZE, INT64_C(1) << 40, true, "tb tbyte"},
                            {"PiB", "PiB", "petabytes", SM_SIZE, INT64_C(1) << 50, true, "pb pbyte"},
                            {"kB", "kB", NULL, SM_SIZE, 1000, false, NULL},
                            {"MB", "MB", NULL, SM_SIZE, 1000000, false, NULL},
                            {"GB", "GB", NULL, SM_SIZE, 1000000000, false, NULL},
                            {0}};

static sm_slice singular(sm_slice word)
{
    word.size -= word.size > 2 && (word.at[word.size - 1] | 0x20) == 's';
    return word;
}

static bool is_among(const char *words, sm_slice spelling)
{
    for (sm_slice rest = {words, words ? strlen(words) : 0}, word; sm_slice_next(&rest, ' ', &word);) {
        if (singular(word).size == spelling.size && strncasecmp(word.at, spelling.at, spelling.size) == 0)
            return true;
    }
    return false;
}

const sm_unit *sm_unit_find(sm_slice spelling)
{
    /* Pictures ask for each box, and most often about counts. */
    const sm_unit *unit = sm_slice_is(spelling, "count") ? &sm_units[SM_COUNT(sm_units) - 1] : sm_units;
    while (unit->name && !sm_slice_is(spelling, unit->name) && !sm_slice_is(spelling, unit->symbol) &&
           !is_among(unit->word, singular(spelling)) && !is_among(unit->aliases, singular(spelling)))
        unit++;
    return unit;
}

const sm_unit *sm_unit_common(const sm_unit *a, const sm_unit *b)
{
    if (b->size % a->size == 0 || a->size % b->size == 0)
        return a->size <= b->size ? a : b;
    return sm_unit_find(a->dimension == SM_TIME ? SM_SLICE("ns") : SM_SLICE("bytes"));
}

int64_t sm_unit_ns(sm_slice spelling)
{
    const sm_unit *unit = sm_unit_find(spelling);
    return unit->dimension == SM_TIME ? unit->size : 0;
}

int64_t sm_unit_typed_ns(sm_slice spelling)
{
    return sm_unit_ns(sm_slice_is(spelling, "m") ? SM_SLICE("min") : spelling);
}
