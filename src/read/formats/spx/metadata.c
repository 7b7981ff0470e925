/* Of the request only a route is kept, and of a command line the script: the rest can hold secrets. */
#include "read/formats/spx/metadata.h"

#include "base/dates.h"
#include "base/secrets.h"
#include "io/input.h"
#include "model/identity.h"
#include "model/labels.h"
#include "read/common/json_sink.h"

/* SPX writes at most eight texts of 8 KiB. */
enum { MAX_BYTES = 128 * 1024 };

/* clang-format off */
enum { DOCUMENT = 1, START, PID, TID, IS_CLI, COMMAND, URI, METHOD, CALL_COUNT, METRICS, METRIC };

static const sm_json_rule rules[] = {
    {SM_JSON_TOP, NULL,                  SM_JSON_OBJECT, DOCUMENT},
    {DOCUMENT,    "exec_ts",             SM_JSON_NUMBER, START},
    {DOCUMENT,    "process_pid",         SM_JSON_NUMBER, PID},
    {DOCUMENT,    "process_tid",         SM_JSON_NUMBER, TID},
    {DOCUMENT,    "cli",                 SM_JSON_NUMBER, IS_CLI},
    {DOCUMENT,    "cli_command_line",    SM_JSON_STRING, COMMAND},
    {DOCUMENT,    "http_request_uri",    SM_JSON_STRING, URI},
    {DOCUMENT,    "http_method",         SM_JSON_STRING, METHOD},
    {DOCUMENT,    "recorded_call_count", SM_JSON_NUMBER, CALL_COUNT},
    {DOCUMENT,    "enabled_metrics",     SM_JSON_ARRAY,  METRICS},
    {METRICS,     NULL,                  SM_JSON_STRING, METRIC},
    {0}};
/* clang-format on */

typedef struct metadata {
    int64_t numbers[METRICS + 1]; /* by node */
    sm_buffer texts[METRICS + 1]; /* by node; each metric is followed by a NUL */
    unsigned seen;                /* a bit for each node */
} metadata;

static bool is_enough(unsigned seen)
{
    return seen >> CALL_COUNT & seen >> METRICS & 1;
}

static sm_evidence weigh(void *seen, const sm_json_event *e)
{
    return is_enough(*(unsigned *)seen |= 1U << e->node) ? SM_YES : SM_NO;
}

/* Less any title. */
static sm_slice json_of(sm_slice text)
{
    const char *start = memchr(text.at, '{', text.size);
    return sm_slice_between(start ? start : sm_slice_end(text), sm_slice_end(text));
}

bool sm_spx_is_metadata(sm_slice head)
{
    head = json_of(sm_slice_head(head, MAX_BYTES));
    return sm_slice_find(head, "\"recorded_call_count\"") &&
           sm_json_evidence(head, rules, weigh, &(unsigned){0}) == SM_YES;
}

/* Puts into `other` the first file there is whose name has one of `endings` in place of `extension` and any
 * compression's. Leaves it empty if there is none. */
static void find_beside(const char *path, const char *extension, const char *const *endings, sm_buffer *other)
{
    sm_slice stem = sm_slice_of(path), tail;
    if (!sm_slice_ends(stem, extension))
        sm_slice_cut_last(&stem, '.', &tail);
    for (; *endings && sm_slice_ends(stem, extension); endings++) {
        sm_buffer_add(other, sm_slice_head(stem, stem.size - strlen(extension)));
        sm_buffer_text(other, *endings);
        if (sm_file_is_regular(sm_buffer_string(other)))
            return;
        other->count = 0;
    }
}

void sm_spx_find_events(const char *path, sm_slice head, sm_buffer *events_path)
{
    static const char *const endings[] = {".txt.gz", ".txt.zst", ".txt", ".txt.xz", NULL};
    if (sm_spx_is_metadata(head))
        find_beside(path, ".json", endings, events_path);
}

static sm_evidence collect(void *context, const sm_json_event *e)
{
    metadata *m = context;
    m->seen |= 1U << e->node;
    if (e->node == METRIC) {
        sm_buffer_add(&m->texts[METRICS], e->text);
        sm_buffer_char(&m->texts[METRICS], '\0');
    } else if (e->type == SM_JSON_NUMBER && !sm_parse_i64(e->text, &m->numbers[e->node])) {
        m->numbers[e->node] = 0;
    } else if (e->type == SM_JSON_STRING && !sm_slice_is(e->text, "n/a")) {
        sm_buffer_add(&m->texts[e->node], e->text);
    }
    return e->node == DOCUMENT && e->type == SM_JSON_END && is_enough(m->seen) ? SM_YES : SM_NO;
}

static sm_status declare_metric(sm_call_type *type, sm_slice key)
{
    static const struct {
        const char *key, *unit;
        unsigned roles, uses;
    } known[] = {{"wt", "ns", SM_ROLE_TIME, SM_TOTAL_CLOCK},
                 {"ct", "ns", SM_ROLE_CPU, 0},
                 {"it", "ns", 0, 0},
                 {"zm", "bytes", SM_ROLE_MEMORY, SM_TOTAL_MEMORY},
                 {"zmab", "bytes", SM_ROLE_ALLOC_SPACE, 0},
                 {"zmfb", "bytes", 0, 0},
                 {"mor", "bytes", 0, 0},
                 {"io", "bytes", 0, 0},
                 {"ior", "bytes", 0, 0},
                 {"iow", "bytes", 0, 0},
                 {NULL, "count", 0, 0}};
    size_t i = 0;
    while (known[i].key && !sm_slice_is(key, known[i].key))
        i++;
    sm_profile *profile = type->sink->profile;
    if (known[i].uses == SM_TOTAL_CLOCK)
        profile->default_metric.row = type->total_count;
    SM_TRY(sm_call_type_total(type, key, sm_slice_of(known[i].unit), known[i].roles,
                              known[i].uses | SM_TOTAL_FRACTIONS));
    if (profile->metrics.count != type->total_count || !key.size || sm_slice_is(key, "calls"))
        return sm_sink_fail(type->sink, SM_ERR_FORMAT, "its JSON has the metric '%.*s' twice, or by mistake",
                            SM_SLICE_ARGS(sm_slice_head(key, 40)));
    return SM_OK;
}

static sm_status describe_request(metadata *m, sm_sink *sink, sm_event *thread)
{
    int64_t start_ns;
    if (!__builtin_mul_overflow(m->numbers[START], SM_NS_PER_S, &start_ns) && sm_is_time(start_ns))
        sm_sink_source(sink)->start_ns = start_ns;
    thread->pid = m->numbers[PID] > 0 ? m->numbers[PID] : SM_NULL;
    thread->tid = m->numbers[TID] > 0 ? m->numbers[TID] : SM_NULL;
    sm_buffer *path = &m->texts[DOCUMENT];
    if (m->texts[URI].count)
        sm_add_route(path, sm_buffer_slice(&m->texts[URI]));
    else if (m->numbers[IS_CLI] && m->texts[COMMAND].count)
        sm_add_program(path, sm_buffer_slice(&m->texts[COMMAND]));
    for (size_t i = 0; i < SM_COUNT(m->texts); i++)
        SM_TRY(m->texts[i].status);
    sm_sink_source(sink)->detail |= SM_DETAIL_LABELS;
    return SM_SINK_LABELS(sink, &thread->labels, SM_TEXT_LABEL(SM_LABEL_PATH, sm_buffer_slice(path)),
                          SM_TEXT_LABEL("method", sm_buffer_slice(&m->texts[METHOD])));
}

static sm_status read_file(const char *path, metadata *m, sm_error *error)
{
    sm_input input = {0};
    sm_slice text;
    sm_status status = sm_input_open(&input, &(sm_path){.name = path}, error);
    status = status ? status : sm_input_peek(&input, MAX_BYTES, &text, error);
    if (!status && sm_json_evidence(json_of(text), rules, collect, m) != SM_YES)
        status = sm_fail(error, SM_ERR_FORMAT,
                         "%s: this should describe the SPX report beside it, but is cut short or of another "
                         "kind; without it the calls can still be counted",
                         path);
    sm_input_fini(&input);
    return status;
}

static sm_status apply(metadata *m, sm_call_type *type, sm_event *thread)
{
    SM_TRY(describe_request(m, type->sink, thread));
    sm_slice keys = sm_buffer_slice(&m->texts[METRICS]);
    for (sm_slice key; keys.size && sm_slice_next(&keys, '\0', &key);)
        SM_TRY(declare_metric(type, key));
    return SM_OK;
}

sm_status sm_spx_read_metadata(sm_call_type *type, sm_event *thread, bool *is_found)
{
    static const char *const endings[] = {".json", ".json.gz", ".json.zst", ".json.xz", NULL};
    sm_buffer path = {0};
    metadata m = {0};
    find_beside(type->sink->name, ".txt", endings, &path);
    *is_found = path.count > 0;
    sm_status status = path.status;
    if (!status && *is_found && !(status = read_file(sm_buffer_string(&path), &m, type->sink->error)))
        status = apply(&m, type, thread);
    for (size_t i = 0; i < SM_COUNT(m.texts); i++)
        sm_buffer_fini(&m.texts[i]);
    sm_buffer_fini(&path);
    return status;
}
