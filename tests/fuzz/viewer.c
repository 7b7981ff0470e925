/* The target for the viewer's queries, without HTTP. An input is a byte that chooses the profile, the name of
 * a query, and a line `NAME=VALUE` for each parameter. */
#include <yajl/yajl_parse.h>

#include "fuzz.h"
#include "model/copy.h"
#include "viewer/routes.h"

enum { OK = 200, BAD_REQUEST = 400, NOT_FOUND = 404 };

/* `connection` is the lines, with a NUL in place of each newline. */
static bool lookup(void *connection, const char *name, size_t nth, sm_slice *value)
{
    for (sm_slice rest = *(sm_slice *)connection; sm_slice_next(&rest, '\0', value);) {
        if (sm_slice_skip(value, name) && sm_slice_skip(value, "=") && value->size && !nth--)
            return true;
    }
    return false;
}

/* One of several inputs is a comparison of the first with the rest. */
static void open_dataset(sm_dataset *dataset, const sm_profile *profile)
{
    bool is_diff = profile->sources.count > 1;
    sm_load_options options = {.read = {.events = is_diff ? SM_EVENTS_NONE : SM_EVENTS_KEEP, .threads = 1},
                               .is_diff = is_diff,
                               .earlier_inputs = 1,
                               .any_metric = true,
                               .is_for_viewer = true};
    sm_error error = {""};
    sm_profile *copy;
    FUZZ_CHECK(!sm_profile_copy(profile, !is_diff, &copy) &&
                   !sm_dataset_adopt(dataset, &options, copy, &error),
               "%s", error.message);
}

static bool is_json(sm_slice text)
{
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    bool is_valid = yajl_parse(parser, (const unsigned char *)text.at, text.size) == yajl_status_ok &&
                    yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return is_valid;
}

static void ask(sm_dataset *dataset, sm_slice lines)
{
    sm_request request = {lookup, &lines, .viewer = &(sm_viewer){.dataset = dataset}};
    unsigned code = sm_viewer_answer(&request, sm_slice_of(lines.at));
    sm_slice reply = sm_buffer_slice(&request.reply);
    FUZZ_CHECK(code == OK || code == BAD_REQUEST || code == NOT_FOUND, "status %u: %.*s", code,
               SM_SLICE_ARGS(reply));
    FUZZ_CHECK(request.content_type || is_json(reply), "the reply is not JSON: %.*s", SM_SLICE_ARGS(reply));
    FUZZ_CHECK(!sm_slice_is(reply, "{\"error\":\"\"}"), "an error has no reason");
    sm_buffer_fini(&request.reply);
}

void fuzz_viewer(const char *name, sm_slice input)
{
    (void)name;
    if (!input.size)
        return;
    sm_buffer lines = {0};
    sm_buffer_add(&lines, sm_slice_from(input, 1));
    sm_buffer_replace(&lines, 0, '\n', '\0');
    sm_dataset dataset;
    open_dataset(&dataset, fuzz_fixture((unsigned char)(input.at[0] - '0')));
    ask(&dataset, (sm_slice){sm_buffer_string(&lines), lines.count});
    sm_dataset_fini(&dataset);
    sm_buffer_fini(&lines);
}
