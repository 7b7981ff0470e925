/* Writes profiles like those of the PHP sampler at 100 Hz, each a request whose samples are drawn at random
 * from a recording. They are spread evenly over one day, and `version` changes at noon. One host waits for a
 * slow cache in most of its requests, which gives the slowest requests a cause. See ./fleet. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/hash.h"
#include "mill/mill.h"
#include "model/event_tables.h"
#include "model/import.h"
#include "read/part_list.h"
#include "read/read.h"

enum { SLOW_HOST = 7, SLOW_PERCENT = 80, WAIT_SAMPLES = 60 };
enum { HOSTS = 50, FEWEST_SAMPLES = 10, MOST_SAMPLES = 50, FAILS_ONE_IN = 50 };
enum { PERIOD_NS = 10000000, NS_PER_S = 1000000000, METRICS = 3 };
#define FIRST_NS (INT64_C(1772323200) * NS_PER_S) /* 2026-03-01 */
#define DAY_NS (INT64_C(86400) * NS_PER_S)

typedef struct request {
    sm_importer importer; /* from the recording to the request's profile */
    uint64_t draws;
    int64_t start_ns;
    uint64_t pages, host;
    uint32_t samples, waits; /* the last `waits` samples are of the slow call */
    char run_id[33];
    sm_u32_vec frames;
} request;

static uint64_t draw(request *made)
{
    made->draws++;
    return sm_hash_bytes(&made->draws, sizeof made->draws);
}

static sm_status intern(sm_profile *profile, const char *text, sm_string_id *id)
{
    return sm_profile_string(profile, sm_slice_of(text), id);
}

static sm_status describe(request *made)
{
    sm_profile *profile = made->importer.to;
    const sm_profile *pool = made->importer.from;
    sm_source source = pool->sources.at[0];
    sm_string_id *texts[] = {&source.format, &source.producer, &source.hint, &source.period_name,
                             &source.period_unit};
    for (size_t i = 0; i < SM_COUNT(texts); i++)
        SM_TRY(sm_import_string(&made->importer, texts[i]));
    SM_TRY(intern(profile, made->run_id, &source.path));
    source.period = PERIOD_NS;
    source.start_ns = made->start_ns;
    source.duration_ns = (int64_t)made->samples * PERIOD_NS;
    source.is_stored = false;
    sm_property id = {.text = source.path};
    SM_TRY(intern(profile, "run_id", &id.key));
    SM_TRY(SM_VEC_PUSH(&profile->properties, id));
    profile->run_count = 1;
    return SM_VEC_PUSH(&profile->sources, source);
}

static sm_status add_metrics(request *made, uint32_t table, uint32_t *cells)
{
    sm_profile *profile = made->importer.to;
    for (uint32_t m = 0; m < METRICS; m++) {
        sm_metric metric = made->importer.from->metrics.at[m];
        sm_offer offer = {.metric = {m}};
        metric.magnitude = 0;
        SM_TRY(sm_import_string(&made->importer, &metric.name));
        SM_TRY(sm_import_string(&made->importer, &metric.unit));
        SM_TRY(sm_import_string(&made->importer, &metric.quantity));
        SM_TRY(SM_VEC_PUSH(&profile->metrics, metric));
        SM_TRY(SM_VEC_PUSH(&profile->offers, offer));
        SM_TRY(sm_events_add_metric(profile, table, offer.metric, &cells[m]));
    }
    return SM_OK;
}

static sm_status add_labels(request *made, sm_labels_id *id)
{
    char host[32], path[48];
    snprintf(host, sizeof host, "web%02" PRIu64, made->host);
    uint64_t popular = 1 + draw(made) % made->pages; /* low numbers are asked for most often */
    snprintf(path, sizeof path, "/wiki/Article_%" PRIu64, draw(made) % popular);
    const char *texts[][2] = {
        {"service", "wiki"}, {"host", host}, {"script", "/srv/wiki/index.php"},
        {"method", "GET"},   {"path", path}, {"version", made->start_ns < FIRST_NS + DAY_NS / 2 ? "1" : "2"}};
    sm_label labels[SM_COUNT(texts) + 1] = {{.number = draw(made) % FAILS_ONE_IN ? 200 : 404}};
    SM_TRY(intern(made->importer.to, "status", &labels[0].key));
    for (size_t i = 0; i < SM_COUNT(texts); i++) {
        SM_TRY(intern(made->importer.to, texts[i][0], &labels[i + 1].key));
        SM_TRY(intern(made->importer.to, texts[i][1], &labels[i + 1].text));
    }
    return sm_profile_labels(made->importer.to, labels, SM_COUNT(labels), id);
}

/* sm_import_stack() would clear a table as long as the recording's stacks for each request. */
static sm_status draw_stack(request *made, sm_stack_id *stack)
{
    const sm_profile *pool = made->importer.from;
    const sm_events *samples = &pool->tables.at[0];
    sm_stack_id drawn = sm_events_stack(samples, (uint32_t)(draw(made) % samples->count));
    for (; drawn.row; drawn = pool->stacks.at[drawn.row].parent)
        SM_TRY(SM_VEC_PUSH(&made->frames, pool->stacks.at[drawn.row].frame.row));
    for (*stack = SM_STACK_ROOT; made->frames.count;) {
        sm_frame_id frame = {made->frames.at[--made->frames.count]};
        SM_TRY(sm_import_frame(&made->importer, &frame));
        SM_TRY(sm_profile_stack(made->importer.to, *stack, frame, stack));
    }
    return SM_OK;
}

static sm_status slow_stack(request *made, sm_stack_id *stack)
{
    const sm_profile *pool = made->importer.from;
    sm_stack_id outermost = sm_events_stack(&pool->tables.at[0], 0);
    while (pool->stacks.at[outermost.row].parent.row)
        outermost = pool->stacks.at[outermost.row].parent;
    sm_frame_id frame = pool->stacks.at[outermost.row].frame;
    SM_TRY(sm_import_frame(&made->importer, &frame));
    SM_TRY(sm_profile_stack(made->importer.to, SM_STACK_ROOT, frame, stack));
    SM_TRY(sm_profile_frame_named(made->importer.to, SM_SLICE("RemoteCache::fetch"), &frame));
    return sm_profile_stack(made->importer.to, *stack, frame, stack);
}

static sm_status add_samples(request *made)
{
    sm_profile *profile = made->importer.to;
    sm_sum_key key = {0};
    uint32_t table, cell_of[METRICS], row;
    SM_TRY(add_labels(made, &key.labels));
    SM_TRY(sm_events_declare(profile, SM_TABLE_SAMPLES, &table));
    SM_TRY(add_metrics(made, table, cell_of));
    int64_t pid = (int64_t)(1000 + draw(made) % 30000);
    int64_t cells[SM_EVENT_COMMON + SM_SAMPLE_CELLS + METRICS] = {
        [SM_EVENT_PID] = pid,        [SM_EVENT_TID] = pid,
        [SM_EVENT_THREAD_INDEX] = 1, [SM_EVENT_LABELS] = key.labels.row,
        [SM_EVENT_RUN] = 1,          [SM_EVENT_COMMON + SM_SAMPLE_CPU_ID] = SM_NULL};
    for (uint32_t i = 0; i < made->samples; i++) {
        bool is_waiting = i >= made->samples - made->waits;
        const int64_t values[METRICS] = {PERIOD_NS, is_waiting ? 0 : PERIOD_NS, 1}; /* wall, cpu, samples */
        SM_TRY((is_waiting ? slow_stack : draw_stack)(made, &key.stack));
        SM_TRY(sm_profile_row(profile, SM_PART_SAMPLES, key, &row));
        cells[SM_EVENT_TS] = (int64_t)i * PERIOD_NS + (int64_t)(draw(made) % PERIOD_NS);
        cells[SM_EVENT_STACK] = key.stack.row;
        for (uint32_t m = 0; m < METRICS; m++) {
            cells[SM_EVENT_COMMON + cell_of[m]] = values[m];
            SM_TRY(sm_profile_add(profile, SM_PART_SAMPLES, row, (sm_metric_id){m}, values[m]));
        }
        SM_TRY(sm_events_append(&profile->tables.at[table], cells));
    }
    return SM_OK;
}

static sm_status save(const request *made, const char *folder, sm_error *error)
{
    char date[sizeof "20260301T235959"] = "";
    struct tm fields;
    strftime(date, sizeof date, "%Y%m%dT%H%M%S", gmtime_r(&(time_t){made->start_ns / NS_PER_S}, &fields));
    sm_buffer path = {0}, bytes = {0};
    sm_buffer_printf(&path, "%s/php-%s.%06" PRId64 "Z-%s.mill", folder, date,
                     made->start_ns % NS_PER_S / 1000, made->run_id);
    sm_status status = path.status ? path.status : sm_mill_encode(made->importer.to, NULL, &bytes);
    if (!status) {
        FILE *file = fopen(path.at, "wb");
        bool is_written = file && fwrite(bytes.at, bytes.count, 1, file) == 1;
        if (!file || fclose(file) != 0 || !is_written)
            status = sm_fail(error, SM_ERR_IO, "cannot write %s: %s", path.at, strerror(errno));
    }
    sm_buffer_fini(&path);
    sm_buffer_fini(&bytes);
    return status;
}

static sm_status write_request(const sm_profile *pool, int64_t number, int64_t count, uint64_t pages,
                               const char *folder, sm_error *error)
{
    request made = {
        .importer = {.from = pool, .to = sm_profile_new()}, .draws = (uint64_t)number << 32, .pages = pages};
    made.start_ns = FIRST_NS + DAY_NS / count * number + (int64_t)(draw(&made) % (uint64_t)(DAY_NS / count));
    made.samples = FEWEST_SAMPLES + (uint32_t)(draw(&made) % (MOST_SAMPLES - FEWEST_SAMPLES + 1));
    made.host = draw(&made) % HOSTS;
    made.waits = made.host == SLOW_HOST && draw(&made) % 100 < SLOW_PERCENT ? WAIT_SAMPLES : 0;
    made.samples += made.waits;
    uint64_t high = draw(&made), low = draw(&made);
    snprintf(made.run_id, sizeof made.run_id, "%016" PRIx64 "%016" PRIx64, high, low);
    sm_status status = made.importer.to ? describe(&made) : SM_ERR_MEMORY;
    if (!status)
        status = add_samples(&made);
    if (!status)
        status = save(&made, folder, error);
    sm_profile_free(made.importer.to);
    sm_importer_fini(&made.importer);
    SM_VEC_FINI(&made.frames);
    return status;
}

static sm_status write_all(const sm_profile *pool, const char *folder, int64_t count, uint64_t pages,
                           sm_error *error)
{
    if (pool->metrics.count != METRICS || pool->tables.count != 1 || !pool->tables.at[0].count)
        return sm_fail(error, SM_ERR_FORMAT, "the recording must be the PHP sampler's, without allocations");
    for (int64_t number = 0; number < count; number++)
        SM_TRY(write_request(pool, number, count, pages, folder, error));
    return SM_OK;
}

int main(int argc, char **argv)
{
    sm_paths paths = {0};
    sm_profile *pool = NULL;
    sm_error error = {"usage: bench-fleet-files RECORDING FOLDER COUNT PAGES"};
    int64_t count = 0;
    uint64_t pages = 0;
    bool is_usable = argc == 5 && sm_parse_i64(sm_slice_of(argv[3]), &count) &&
                     sm_parse_u64(sm_slice_of(argv[4]), &pages) && pages;
    sm_status status = is_usable ? sm_paths_add(&paths, argv[1], &error) : SM_ERR_ARGUMENT;
    status = status ? status : sm_paths_group_parts(&paths, 0, &error);
    if (!status)
        status = sm_read(&paths, &(sm_read_options){.lines = true, .events = SM_EVENTS_KEEP}, &pool, &error);
    if (!status)
        status = write_all(pool, argv[2], count, pages, &error);
    if (status)
        fprintf(stderr, "%s\n", sm_error_text(&error, status));
    sm_profile_free(pool);
    sm_paths_fini(&paths);
    return status != SM_OK;
}
