/* The target for every format that is one file, and the reading that the other readers' targets end in. */
#include "fuzz.h"

/* The bits of the options' `detail`. */
enum { LINES = 1, ADDRESSES = 2, LABELS = 4, RUNS = 8, EVENTS = 16, DETECT = 32, UNUSUAL = 64 };

/* The options' `check`. Any other value only reads, which keeps most executions short. */
enum { CHUNKS = 1, TOTALS, MILL, EXPORT, MERGE, FILTER, CHECK_VALUES = 16 };

static void make_unusual(sm_read_options *reading, unsigned variant)
{
    static const char *const filters[] = {"true", "ts > 100us", "tid != 8", "stack ~ 'a'"};
    unsigned bits = variant >> 2;
    if (variant % 4 == 0)
        reading->strict = true;
    else if (variant % 4 == 1)
        reading->where = filters[bits % SM_COUNT(filters)];
    else if (variant % 4 == 2)
        reading->events = SM_EVENTS_COUNT;
    else
        reading->perf = (sm_perf_naming){bits & 1, bits & 2,  bits & 4,
                                         bits & 8, bits & 16, bits & 32 ? "page-faults" : NULL};
}

static sm_read_options reading_of(const char *format, const sm_path *path, fuzz_options options)
{
    sm_read_options reading = {.lines = options.detail & LINES,
                               .addresses = options.detail & ADDRESSES,
                               .labels = options.detail & (LABELS | EVENTS),
                               .runs = options.detail & (RUNS | EVENTS),
                               .events = options.detail & EVENTS ? SM_EVENTS_KEEP : SM_EVENTS_NONE,
                               .format = options.detail & DETECT ? NULL : format,
                               .symbols = fuzz_symbols(),
                               .threads = 1,
                               .chunk_bytes = path->size_bytes + 1};
    if (options.detail & UNUSUAL)
        make_unusual(&reading, options.variant);
    return reading;
}

static sm_profile *read_all(sm_path *list, size_t count, const sm_read_options *reading, sm_error *error)
{
    sm_paths paths = {{list, count, count}, .operand_count = count};
    sm_profile *profile;
    error->message[0] = '\0';
    fuzz_succeeded(sm_read(&paths, reading, &profile, error), error, "reading");
    return profile;
}

sm_profile *fuzz_read_path(sm_path path, const sm_read_options *reading, sm_error *error)
{
    return read_all(&path, 1, reading, error);
}

/* `whole` is NULL if reading in one chunk failed. */
static void check_chunks(sm_path path, sm_read_options reading, sm_profile *whole,
                         const sm_error *whole_error)
{
    sm_error error;
    sm_profile *pieces = fuzz_read_path(path, &reading, &error);
    FUZZ_CHECK(!whole == !pieces && (whole || strcmp(whole_error->message, error.message) == 0),
               "chunks of %zu change the outcome\n  whole:  %s\n  pieces: %s", reading.chunk_bytes,
               whole ? "read" : whole_error->message, pieces ? "read" : error.message);
    if (whole && reading.events != SM_EVENTS_COUNT) {
        sm_buffer expected = fuzz_encode(whole), actual = fuzz_encode(pieces);
        FUZZ_CHECK(sm_slice_equal(sm_buffer_slice(&expected), sm_buffer_slice(&actual)),
                   "chunks of %zu change the profile", reading.chunk_bytes);
        sm_buffer_fini(&expected);
        sm_buffer_fini(&actual);
    }
    sm_profile_free(pieces);
}

/* The second reading goes through the scratch profile and the caches that the first has left. */
static void check_merge(sm_path path, const sm_read_options *reading, const sm_profile *once)
{
    sm_error error;
    sm_profile *twice = read_all((sm_path[]){path, path}, 2, reading, &error);
    sm_metric_id one, two;
    if (twice && !sm_metric_choose(once, NULL, &one, &error) && !sm_metric_choose(twice, NULL, &two, &error))
        FUZZ_CHECK((__int128_t)sm_metric_total(once, one) * 2 * sm_metric_measure(twice, two).divisor ==
                       (__int128_t)sm_metric_total(twice, two) * sm_metric_measure(once, one).divisor,
                   "two copies do not have twice the total");
    sm_profile_free(twice);
}

/* A filter makes the sums again from the events, by other code than the reader's. */
static void check_filter(sm_path path, sm_read_options reading, const sm_profile *all)
{
    sm_error error;
    reading.where = "true";
    sm_profile *passed = fuzz_read_path(path, &reading, &error);
    FUZZ_CHECK(!passed || passed->metrics.count == all->metrics.count, "a filter changes the metrics");
    for (sm_metric_id metric = {0}; passed && metric.row < all->metrics.count; metric.row++)
        FUZZ_CHECK(sm_metric_total(passed, metric) == sm_metric_total(all, metric),
                   "a filter that passes all changes the total of %s",
                   sm_profile_text(all, all->metrics.at[metric.row].name).at);
    sm_profile_free(passed);
}

void fuzz_read(const char *format, sm_path path, fuzz_options options)
{
    sm_read_options reading = reading_of(format, &path, options);
    sm_error error;
    sm_profile *profile = fuzz_read_path(path, &reading, &error);
    unsigned check = options.check % CHECK_VALUES;
    bool is_whole = profile && reading.events != SM_EVENTS_COUNT;
    if (check == CHUNKS) {
        reading.chunk_bytes = options.chunk + 1u;
        check_chunks(path, reading, profile, &error);
    } else if (is_whole && check == TOTALS) {
        fuzz_check_totals(profile, options.variant);
    } else if (is_whole && check == MILL) {
        fuzz_check_mill(profile);
    } else if (is_whole && check == EXPORT) {
        fuzz_check_export(profile, options.variant);
    } else if (is_whole && check == MERGE) {
        check_merge(path, &reading, profile);
    } else if (is_whole && check == FILTER && !reading.where && !profile->sources.at[0].is_stored) {
        /* Nothing binds the events of a .mill file to its sums. */
        check_filter(path, reading, profile);
    }
    sm_profile_free(profile);
}

void fuzz_file(const char *name, sm_slice input)
{
    fuzz_options options = fuzz_take_options(&input);
    fuzz_read(name, fuzz_path_of(input), options);
}
