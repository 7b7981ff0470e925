/* The target for a folder store's segments. An input is the sections of the values, a part `STOR`, and the
 * sections of the index. They become the only segment of a temporary store. */
#include "fuzz.h"
#include "mill/mill.h"
#include "store/folder/layout.h"
#include "store/history.h"
#include "store/load.h"

#define INDEX_TAG "STOR"
#define SERVICE SM_SLICE("shop")

/* The day of the segments in tests/stores, and the options' `check`. */
enum { DAY_START_S = 1772323200 };
enum { LOAD, LABELS, HISTORY, DROP, CHECK_VALUES };

static sm_buffer frame_segment(sm_slice input, sm_buffer *index)
{
    const char *end = sm_slice_find(input, FUZZ_PART_END INDEX_TAG FUZZ_PART_END);
    sm_slice values = end ? sm_slice_between(input.at, end) : input;
    sm_slice rest = sm_slice_from(input, values.size);
    sm_slice_skip(&rest, FUZZ_PART_END INDEX_TAG FUZZ_PART_END);
    *index = fuzz_frame_sections(rest, NULL, SM_SLICE(""));
    return fuzz_frame_sections(values, INDEX_TAG, sm_buffer_slice(index));
}

/* A segment is refused unless its name has the kind of its index. */
static uint64_t kind_of(sm_slice index)
{
    uint64_t kind = 0;
    sm_error error;
    sm_profile *description;
    if (!sm_kind_decode(index, &description, &error))
        FUZZ_CHECK(!sm_kind_id(description, &kind), "no kind");
    sm_profile_free(description);
    return kind;
}

static void write_segment(const char *root, sm_slice input)
{
    sm_buffer index, file = frame_segment(input, &index);
    sm_segment_name name = {kind_of(sm_buffer_slice(&index)), .first_s = DAY_START_S,
                            .last_s = DAY_START_S + SM_DAY_S - 1};
    sm_error error = {""};
    sm_service_folder locked;
    FUZZ_CHECK(!sm_service_folder_open_to_write(&locked, root, SERVICE, (sm_access){0}, &error) &&
                   !sm_service_folder_write(&locked, &name, sm_buffer_slice(&file), (sm_access){0}),
               "%s", error.message);
    sm_service_folder_close(&locked);
    sm_buffer_fini(&index);
    sm_buffer_fini(&file);
}

static void try_load(sm_store *store, const sm_store_filter *filter, fuzz_options options)
{
    unsigned bits = options.detail;
    sm_read_options reading = {bits & 1, bits & 2, bits & 4, bits & 8, .threads = 1};
    sm_store_query query = {filter, 1, &reading, sm_slice_of(bits & 32 ? "version" : ""),
                            .is_for_one_metric = bits & 16};
    sm_error error = {""};
    sm_profile *profile;
    if (fuzz_succeeded(sm_store_load(store, &query, &profile, &error), &error, "loading"))
        fuzz_check_totals(profile, options.variant);
    sm_profile_free(profile);
}

static bool try_labels(sm_store *store, const sm_store_filter *filter, sm_error *error)
{
    sm_profile_counts labels = {0};
    bool is_read = fuzz_succeeded(sm_store_labels(store, filter, &labels, error), error, "listing labels");
    sm_profile_counts_fini(&labels);
    return is_read;
}

static void ask(sm_store *store, fuzz_options options)
{
    sm_store_filter filter = {SERVICE, .until_s = SM_STORE_END_S};
    sm_error error = {""};
    unsigned check = options.check % CHECK_VALUES;
    uint64_t dropped = 0;
    if (check == LOAD) {
        try_load(store, &filter, options);
    } else if (check == LABELS) {
        try_labels(store, &filter, &error);
    } else if (check == HISTORY) {
        sm_history history;
        fuzz_succeeded(sm_history_load(&history, store, &filter, &filter, NULL, options.variant + 2u, &error),
                       &error, "loading the history");
        sm_history_fini(&history);
    } else if (fuzz_succeeded(sm_store_drop(store, SERVICE, DAY_START_S + 1, &dropped, &error), &error,
                              "dropping")) {
        FUZZ_CHECK(try_labels(store, &filter, &error), "a rewritten segment is refused: %s", error.message);
    }
}

void fuzz_segment(const char *name, sm_slice input)
{
    (void)name;
    fuzz_options options = fuzz_take_options(&input);
    sm_buffer root = fuzz_folder_new();
    sm_error error;
    sm_store *store;
    FUZZ_CHECK(!sm_store_open(root.at, SM_STORE_WRITE, NULL, &store, &error), "%s", error.message);
    write_segment(root.at, input);
    ask(store, options);
    sm_store_close(store);
    fuzz_folder_free(&root);
}
