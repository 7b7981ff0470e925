/* The profiles that filters and the viewer's queries are tried on, and the binaries of recordings. */
#include "fuzz.h"
#include "symbols/catalog.h"

static const char *const paths[FUZZ_FIXTURES] = {
    FIXTURES "/xdebug-trace/fibers.xt",            /* calls */
    FIXTURES "/perf-script/tracepoint.txt.zst",    /* samples */
    FIXTURES "/trace-event/shop.json.zst",         /* two tables */
    FIXTURES "/pprof/allocs.pb.gz",                /* labelled sums */
    FIXTURES "/xhprof/flags.xhprof",               /* a call graph */
    FIXTURES "/callgrind/appended.cachegrind.zst", /* two runs */
};

sm_profile *fuzz_fixture(unsigned number)
{
    static const sm_read_options options = {
        .lines = true, .labels = true, .runs = true, .events = SM_EVENTS_KEEP, .threads = 1};
    static sm_profile *profiles[FUZZ_FIXTURES];
    number %= FUZZ_FIXTURES;
    if (!profiles[number]) {
        sm_error error;
        profiles[number] = fuzz_read_path((sm_path){.name = paths[number]}, &options, &error);
        FUZZ_CHECK(profiles[number], "%s", error.message);
    }
    return profiles[number];
}

const sm_catalog *fuzz_symbols(void)
{
    static sm_catalog catalog;
    sm_error error;
    if (!catalog.entries.count)
        FUZZ_CHECK(!sm_catalog_add(&catalog, FIXTURES "/perf-data/symbols", &error), "%s", error.message);
    return &catalog;
}
