/* The target for the viewer's queries, without HTTP. An input is a byte that chooses the profile, the name of
 * a query, and a line `NAME=VALUE` for each parameter. */
#include <yajl/yajl_parse.h>

#include "fuzz.h"
#include "viewer/site.h"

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

static sm_status describe_nothing(const sm_diff *diff, const sm_profile *profile, sm_buffer *reply)
{
    (void)diff;
    (void)profile;
    return reply->status;
}

static void open_site(sm_site *site, sm_profile *profile)
{
    sm_error error;
    *site =
        (sm_site){.sums = profile, .title = SM_SLICE(""), .metric = profile->default_metric, .threads = 1};
    if (profile->run_count > 1) {
        site->describe_diff = describe_nothing;
        site->diff = (sm_diff_options){.sides = {{1, 1}, {2, profile->run_count}}};
    }
    FUZZ_CHECK(!sm_site_init(site, &error), "%s", error.message);
    if (!site->describe_diff)
        sm_site_set_events(site, profile);
}

static bool is_json(sm_slice text)
{
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    bool is_valid = yajl_parse(parser, (const unsigned char *)text.at, text.size) == yajl_status_ok &&
                    yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return is_valid;
}

static void ask(sm_site *site, sm_slice lines)
{
    sm_request request = {lookup, &lines, .site = site};
    unsigned code = sm_site_answer(&request, sm_slice_of(lines.at));
    sm_cache_release(&site->cache, &request.holds);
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
    sm_site site;
    open_site(&site, fuzz_fixture((unsigned char)(input.at[0] - '0')));
    ask(&site, (sm_slice){sm_buffer_string(&lines), lines.count});
    sm_site_fini(&site);
    sm_buffer_fini(&lines);
}
